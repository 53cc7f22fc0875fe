//! The result of a check, and its forms: text, JSON lines and JUnit XML.
//!
//! A reader that has gone away is no reason to leave the program half checked, so a failure to
//! print is passed over. The exit status still tells.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use serde_json::json;

use super::Check;
use super::replay::{Trail, Witness};
use super::rules::{Rule, Violation};
use crate::{Process, Status};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
const SHOWN_FRAMES: usize = 8;
/// Enough of the end of standard error to hold a VM's last words.
const STDERR_TAIL_BYTES: usize = 64 << 10;

/// How many stops the moves led to, and how many of them had frames of each kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stops {
    pub all: usize,
    pub compiled: usize,
    pub inlined: usize,
}

#[derive(Debug, Default)]
pub struct Report {
    pub seed: u64,
    pub moves: usize,
    /// How many of the moves were untraced runs.
    pub stretches: usize,
    /// Absent on other JVMs than Fathom.
    pub stops: Option<Stops>,
    pub violations: Vec<Violation>,
    /// What else went wrong.
    pub errors: Vec<String>,
    /// How a launched program ended.
    pub exit: Option<ExitStatus>,
    /// The time that the moves took.
    pub walk_time: Duration,
    pub(super) trail: Option<Trail>,
    /// Whether the last move was never completed.
    pub(super) was_cut_short: bool,
    error_status: Status,
}

impl Report {
    pub fn new(check: &Check) -> Self {
        Self { seed: check.seed, ..Self::default() }
    }

    pub fn fail(&mut self, status: Status, error: impl Display) {
        self.error_status = self.error_status.max(status);
        self.errors.push(error.to_string());
    }

    pub fn status(&self) -> Status {
        let statuses = self.violations.iter().map(|violation| match violation.rule {
            Rule::Counter => Status::DepthMismatch,
            _ => Status::Failed,
        });
        statuses.fold(self.error_status, Status::max)
    }

    /// A script for `fathom debug` that shows the first violation.
    pub fn replay_script(&self) -> Option<String> {
        self.trail.as_ref()?.script(self.seed)
    }

    pub(super) fn program_ended(&mut self, exit: ExitStatus, stderr: &str) {
        self.exit = Some(exit);
        if Status::is_depth_mismatch(exit, stderr) {
            let when = if self.was_cut_short { "during this move" } else { "after the last move" };
            let message = format!("the VM ended with `stack depth out of sync` {when}");
            self.trail.iter_mut().for_each(|trail| trail.end(&message, Witness::Depth));
            let (before, after, at_move) = (Vec::new(), Vec::new(), self.moves);
            self.violations.push(Violation {
                rule: Rule::Counter,
                at_move,
                message,
                before,
                after,
            });
        } else if !exit.success() {
            self.fail(Status::Target, format!("the program ended with {exit}"));
        }
    }

    /// What the walk has covered, by the names that JSON and JUnit give the figures.
    fn coverage(&self) -> Vec<(&'static str, usize)> {
        let mut figures = vec![("stretches", self.stretches)];
        if let Some(Stops { all, compiled, inlined }) = self.stops {
            figures.extend([
                ("stops", all),
                ("compiled_stops", compiled),
                ("inlined_stops", inlined),
            ]);
        }
        figures
    }

    /// One test case for each rule, and one for the run itself.
    pub fn junit(&self) -> String {
        let case = |name: &str, element: &str, faults: Vec<(&str, String)>| {
            let open = format!("  <testcase classname=\"fathom.check\" name=\"{name}\"");
            let Some((message, _)) = faults.first() else { return format!("{open}/>\n") };
            let details: Vec<_> =
                faults.iter().flat_map(|(_, detail)| detail.lines().map(xml)).collect();
            let (message, details) = (xml(message), details.join("\n"));
            format!(
                "{open}>\n    <{element} message=\"{message}\">{details}</{element}>\n  </testcase>\n"
            )
        };
        let mut cases = String::new();
        let mut failures = 0;
        for rule in Rule::ALL {
            let broken = self.violations.iter().filter(|violation| violation.rule == rule);
            let faults: Vec<_> = broken.map(|it| (it.message.as_str(), describe(it))).collect();
            failures += usize::from(!faults.is_empty());
            cases += &case(rule.name(), "failure", faults);
        }
        let errors = self.errors.iter().map(|error| (error.as_str(), error.clone()));
        cases += &case("run", "error", errors.collect());
        let property =
            |(name, value)| format!("    <property name=\"{name}\" value=\"{value}\"/>\n");
        let coverage: String = self.coverage().into_iter().map(property).collect();
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
             <testsuite name=\"fathom check\" tests=\"{}\" failures=\"{failures}\" errors=\"{}\" \
             time=\"{:.3}\">\n  <properties>\n    <property name=\"seed\" value=\"{}\"/>\n    \
             <property name=\"moves\" value=\"{}\"/>\n{coverage}  </properties>\n{cases}</testsuite>\n",
            Rule::ALL.len() + 1,
            usize::from(!self.errors.is_empty()),
            self.walk_time.as_secs_f64(),
            self.seed,
            self.moves,
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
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
        let (moves, violations) = (report.moves, report.violations.len());
        let mut summary = json!({
            "event": "summary",
            "seed": report.seed,
            "moves": moves,
            "violations": violations,
            "seconds": report.walk_time.as_secs_f64(),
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
        self.print(&describe(violation), event);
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

const STREAMS: [&str; 2] = ["stdout", "stderr"];

fn describe(violation: &Violation) -> String {
    let Violation { rule, at_move, message, before, after } = violation;
    let mut lines = vec![format!("violation ({}) at move {at_move}: {message}", rule.name())];
    for (title, stack) in [("before", before), ("after", after)] {
        for (index, frame) in stack.iter().take(SHOWN_FRAMES).enumerate() {
            let title = if index == 0 { title } else { "" };
            lines.push(format!("  {title:6} {:3}  {frame}", stack.len() - index));
        }
    }
    lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")
}

/// Spells out the characters that a terminal would obey, or that XML cannot hold.
pub(super) fn printable(text: &str) -> String {
    let mut shown = String::new();
    for character in text.chars() {
        if character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}') {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

fn xml(text: &str) -> String {
    let text = printable(text).replace('&', "&amp;");
    text.replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_from_the_program_stay_text_in_xml() {
        let (message, before) = ("A.<init> \"&\x1b".into(), vec!["]]>\0".into()]);
        let violation = Violation { rule: Rule::Step, at_move: 1, message, before, after: vec![] };
        let junit = Report { violations: vec![violation], ..Report::default() }.junit();
        assert!(
            junit.contains(r#"<failure message="A.&lt;init&gt; &quot;&amp;\u{1b}">"#),
            "{junit}"
        );
        assert!(junit.contains(r"]]&gt;\u{0}") && junit.contains(r#"failures="1""#), "{junit}");
    }
}
