//! Tells how a hunt goes and what it has found, as text, as JSON lines and as JUnit XML.
//!
//! Write errors are ignored, so that a closed pipe does not lose the recording. The exit status still gives the result.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::Instant;

use fathom_debugger::Status;
use fathom_debugger::check::Format;
use fathom_debugger::script::harmless;
use fathom_vm::tool::replay::Place;
use quick_junit::{NonSuccessKind, Property, TestCase, TestCaseStatus, TestSuite};
use serde_json::{Value, json};

use super::run::{Run, Switch};

const BAR_WIDTH: usize = 30;
/// The most switches that are shown to a person.
const MOST_SWITCHES: usize = 12;

pub struct Reporter {
    format: Format,
    seed: u64,
    began: Instant,
    runs: usize,
    /// The failed run's reason, and its explanation.
    failure: Option<(String, String)>,
    error: Option<String>,
}

impl Reporter {
    pub fn new(format: Format, seed: u64) -> Self {
        Self { format, seed, began: Instant::now(), runs: 0, failure: None, error: None }
    }

    pub fn progress(&mut self, runs: usize, of: usize) {
        self.runs = runs;
        let bar = "#".repeat(runs * BAR_WIDTH / of);
        self.status_line(&format!("[{bar:BAR_WIDTH$}] {runs} of {of} runs"));
    }

    pub fn shrinking(&self, switches: usize) {
        self.status_line(&format!(
            "run {} has failed; shrinking its {switches} switches",
            self.runs
        ));
    }

    pub fn warn(&self, message: &str) {
        self.aside(message, json!({"event": "warning", "message": message}));
    }

    pub fn interrupted(&self) {
        let runs = counted(self.runs, "run", "runs");
        self.warn(&format!("interrupted after {runs} with --seed {}", self.seed));
    }

    /// Tells why the hunt could not be made, and hands the status back.
    pub fn error(&mut self, message: impl Display, status: Status) -> Status {
        let message = message.to_string();
        self.aside(&message, json!({"event": "error", "message": message}));
        self.error = Some(message);
        status
    }

    pub fn output(&self, run: &Run) {
        self.status_line("");
        for (stream, text) in
            [("stdout", run.output.stdout_text()), ("stderr", run.output.stderr_text())]
        {
            for line in text.split_inclusive('\n') {
                let shown = line.trim_end_matches(['\r', '\n']);
                match (self.format, stream) {
                    (Format::Text, "stderr") => _ = writeln!(io::stderr(), "{}", harmless(shown)),
                    _ => self
                        .print(shown, json!({"event": "output", "stream": stream, "text": line})),
                }
            }
        }
    }

    pub fn failure(&mut self, run: &Run) {
        self.output(run);
        let reason = run.failure.as_ref().map(ToString::to_string).unwrap_or_default();
        let switches = run.switches();
        let text = format!("Run {} failed: {reason}.\n{}", self.runs, explain(&switches));
        let event =
            json!({"event": "failure", "run": self.runs, "reason": reason, "switches": switches});
        self.print(&format!("\n{text}"), event);
        let details = [text, run.output.stdout_text(), run.output.stderr_text()].join("\n");
        self.failure = Some((reason, details));
    }

    pub fn recording(&self, path: &Path) {
        let path = path.to_string_lossy();
        let word = shlex::try_quote(&path).unwrap_or(path.clone());
        self.print(
            &format!("Open it with: fathom debug --recording {word}"),
            json!({"event": "recording", "path": path}),
        );
    }

    pub fn summary(&self, status: Status) {
        let Self { seed, runs, .. } = *self;
        let failed = usize::from(self.failure.is_some());
        let seconds = self.began.elapsed().as_secs_f64();
        let event = json!({
            "event": "summary", "seed": seed, "runs": runs, "failed": failed, "seconds": seconds, "status": status.code(),
        });
        self.print(
            &format!(
                "{} in {seconds:.1} s with --seed {seed}, {failed} failed",
                counted(runs, "run", "runs")
            ),
            event,
        );
    }

    /// One suite with one case.
    pub fn junit(&self) -> String {
        let (mut status, message, details) = match (&self.failure, &self.error) {
            (Some((reason, details)), _) => {
                (TestCaseStatus::non_success(NonSuccessKind::Failure), &reason[..], &details[..])
            }
            (None, Some(error)) => {
                (TestCaseStatus::non_success(NonSuccessKind::Error), &error[..], &error[..])
            }
            (None, None) => (TestCaseStatus::success(), "", ""),
        };
        status.set_message(harmless(message)).set_description(harmless(details));
        let mut case = TestCase::new("schedules", status);
        case.set_classname("fathom.hunt");
        let mut suite = TestSuite::new("fathom hunt");
        suite.set_time(self.began.elapsed()).add_test_case(case);
        suite.add_property(Property::new("seed", self.seed.to_string()));
        suite.add_property(Property::new("runs", self.runs.to_string()));
        fathom_debugger::check::junit_document(suite)
    }

    fn print(&self, text: &str, event: Value) {
        self.status_line("");
        let line = if self.format == Format::Json { &event.to_string() } else { text };
        let _ = writeln!(io::stdout(), "{}", harmless(line));
    }

    fn aside(&self, message: &str, event: Value) {
        self.status_line("");
        match self.format {
            Format::Json => self.print("", event),
            Format::Text => _ = writeln!(io::stderr(), "fathom hunt: {}", harmless(message)),
        }
    }

    fn status_line(&self, text: &str) {
        if self.format == Format::Text && io::stderr().is_terminal() {
            let _ = write!(io::stderr(), "\r{text}\x1b[K");
        }
    }
}

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

fn explain(switches: &[Switch]) -> String {
    if switches.is_empty() {
        return "It needs no switch: it fails when each thread runs until it waits, in the order of their starts.".into();
    }
    let at = |place: &Place| {
        if place.at.is_empty() { String::new() } else { format!(", at {}", place.at) }
    };
    let mut lines = vec![format!("It takes {}:", counted(switches.len(), "switch", "switches"))];
    for (number, Switch { held, meanwhile, .. }) in (1..).zip(switches).take(MOST_SWITCHES) {
        lines.push(format!(
            "{number:>3}. {} is held up before it {}{}",
            held.thread,
            held.action,
            at(held)
        ));
        lines.extend(
            meanwhile.map(|other| {
                format!("     meanwhile {} {}{}", other.thread, other.action, at(other))
            }),
        );
    }
    if switches.len() > MOST_SWITCHES {
        lines.push("     … and more, which --json lists".into());
    }
    lines.join("\n")
}
