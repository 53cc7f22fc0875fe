//! Prints a check's progress and results, as text or as JSON lines.
//!
//! Write errors are ignored, so that a closed pipe does not leave the program half checked. The exit
//! status still gives the result.

use std::io::{self, IsTerminal, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::json;

use super::printable::printable;
use super::report::{Report, Stops};
use super::rules::Violation;
use crate::Process;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// Enough of the end of standard error to hold a VM's fatal error.
const STDERR_TAIL_BYTES: usize = 64 << 10;

const STREAMS: [&str; 2] = ["stdout", "stderr"];

/// How a [`Printer`] writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// For people, with the program's output as it is.
    Text,
    /// One object a line.
    Json,
}

/// Prints a check as it goes, with the program's own output.
pub struct Printer {
    format: Format,
    /// Absent unless standard error is a terminal.
    next_progress: Option<Instant>,
    shows_progress: bool,
    /// Whether the program has left a line open, on standard output and on standard error.
    in_line: [bool; 2],
    /// For each stream, the start of a character whose end is still to come.
    partial: [Vec<u8>; 2],
    stderr_tail: Vec<u8>,
    violations: usize,
}

impl Printer {
    /// Shows progress too, if the format is text and standard error is a terminal.
    pub fn new(format: Format) -> Self {
        Self {
            format,
            next_progress: (format == Format::Text && io::stderr().is_terminal())
                .then(Instant::now),
            shows_progress: false,
            in_line: [false; 2],
            partial: Default::default(),
            stderr_tail: Vec::new(),
            violations: 0,
        }
    }

    /// Shows a line on a terminal until anything else is printed.
    pub fn status_line(&mut self, text: &str) {
        if self.next_progress.is_some() && self.in_line == [false; 2] {
            let _ = write!(io::stderr(), "\r{text}\x1b[K");
            self.shows_progress = true;
        }
    }

    /// Tells where the replay script has been written.
    pub fn replay(&mut self, path: &Path) {
        let path = path.to_string_lossy();
        let text = format!("Replay it with `fathom debug --script {}`.", printable(&path));
        self.print(&text, json!({"event": "replay", "path": path}));
    }

    /// Ends the output.
    pub fn summary(&mut self, report: &Report) {
        report.violations.iter().skip(self.violations).for_each(|it| self.violation(it));
        if self.format == Format::Json {
            for (stream, rest) in STREAMS.into_iter().zip(std::mem::take(&mut self.partial)) {
                self.json_output(stream, &rest);
            }
            if let Some(exit) = report.exit {
                let status = exit.code().or(exit.signal().map(|signal| 128 + signal));
                self.print("", json!({"event": "exit", "status": status}));
            }
        }
        self.hide_progress();
        for error in &report.errors {
            if self.format == Format::Json {
                self.print("", json!({"event": "error", "message": error}));
            } else {
                let lines: Vec<_> = error.lines().map(printable).collect();
                let _ = writeln!(io::stderr(), "fathom check: {}", lines.join("\n"));
            }
        }
        let moves = report.moves;
        let violations = report.violations.len();
        let mut summary = json!({
            "event": "summary",
            "seed": report.seed,
            "moves": moves,
            "violations": violations,
            "seconds": report.duration.as_secs_f64(),
            "status": report.status().code(),
        });
        for (name, value) in report.coverage() {
            summary[name] = value.into();
        }
        let stops = report.stops.map(|Stops { all, compiled, inlined }| {
            format!("{all} stops, {compiled} with compiled frames, {inlined} with inlined frames\n")
        });
        let text = format!("{}{moves} moves, {violations} violations", stops.unwrap_or_default());
        self.print(&text, summary);
    }

    pub(super) fn progress(&mut self, moves: usize, of: usize) {
        if self.next_progress.is_some_and(|due| Instant::now() >= due) {
            self.next_progress = Some(Instant::now() + PROGRESS_INTERVAL);
            self.status_line(&format!("{moves} of {of} moves, {} violations", self.violations));
        }
    }

    pub(super) fn violation(&mut self, violation: &Violation) {
        self.violations += 1;
        let Violation { rule, at_move, message, before, after } = violation;
        let event = json!({
            "event": "violation",
            "rule": rule.name(),
            "move": at_move,
            "message": message,
            "before": before,
            "after": after,
        });
        self.print(&violation.describe(), event);
    }

    /// Passes on what the program has written since the last call.
    pub(super) fn program_output(&mut self, process: Option<&Process>) {
        let Some(output) = process.map(Process::take_output) else { return };
        self.stderr_tail.extend(&output.stderr);
        self.stderr_tail.drain(..self.stderr_tail.len().saturating_sub(STDERR_TAIL_BYTES));

        let sinks: [&mut dyn Write; 2] = [&mut io::stdout(), &mut io::stderr()];
        for (index, (bytes, sink)) in [output.stdout, output.stderr].iter().zip(sinks).enumerate() {
            let Some(&last) = bytes.last() else { continue };
            if self.format == Format::Text {
                self.hide_progress();
                self.in_line[index] = last != b'\n';
                let _ = sink.write_all(bytes).and_then(|()| sink.flush());
                continue;
            }
            let mut whole = [&self.partial[index][..], bytes].concat();
            let unfinished = whole.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
            self.partial[index] = whole.split_off(whole.len() - unfinished);
            self.json_output(STREAMS[index], &whole);
        }
    }

    pub(super) fn stderr_tail(&self) -> String {
        String::from_utf8_lossy(&self.stderr_tail).into_owned()
    }

    fn json_output(&mut self, stream: &str, bytes: &[u8]) {
        if !bytes.is_empty() {
            let text = String::from_utf8_lossy(bytes);
            self.print("", json!({"event": "output", "stream": stream, "text": text}));
        }
    }

    fn print(&mut self, text: &str, event: serde_json::Value) {
        self.hide_progress();
        let _ = match self.format {
            Format::Json => writeln!(io::stdout(), "{event}"),
            Format::Text if std::mem::take(&mut self.in_line[0]) => {
                writeln!(io::stdout(), "\n{text}")
            }
            Format::Text => writeln!(io::stdout(), "{text}"),
        };
    }

    fn hide_progress(&mut self) {
        if std::mem::take(&mut self.shows_progress) {
            let _ = write!(io::stderr(), "\r\x1b[K");
        }
    }
}
