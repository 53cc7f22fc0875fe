//! The result of a check.

use std::fmt::Display;
use std::process::ExitStatus;
use std::time::Duration;

use super::plan::Check;
use super::replay::{History, Witness};
use super::rules::{Rule, Violation};
use crate::Status;

/// How many stops the moves led to, and how many of them had frames of each kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stops {
    /// Every stop.
    pub all: usize,
    /// Those with a frame of compiled code.
    pub compiled: usize,
    /// Those with an inlined frame.
    pub inlined: usize,
}

/// What a check did and found.
#[derive(Debug, Default)]
pub struct Report {
    /// The check's seed.
    pub seed: u64,
    /// How many moves were made.
    pub moves: usize,
    /// How many of the moves were untraced runs.
    pub untraced_runs: usize,
    /// Absent on other JVMs than Fathom.
    pub stops: Option<Stops>,
    /// The broken rules, in the order of the moves.
    pub violations: Vec<Violation>,
    /// What else went wrong.
    pub errors: Vec<String>,
    /// How a launched program ended.
    pub exit: Option<ExitStatus>,
    /// The time that the moves took.
    pub duration: Duration,
    pub(super) history: Option<History>,
    /// Whether the last move was never completed.
    pub(super) was_cut_short: bool,
    pub(super) is_of_replay: bool,
    error_status: Status,
}

impl Report {
    /// The report of a check that has not begun.
    pub fn new(check: &Check) -> Self {
        Self { seed: check.seed, ..Self::default() }
    }

    /// Records an error that is no violation of a rule.
    pub fn fail(&mut self, status: Status, error: impl Display) {
        self.error_status = self.error_status.max(status);
        self.errors.push(error.to_string());
    }

    /// The exit status for the worst thing that was found.
    pub fn status(&self) -> Status {
        let statuses = self.violations.iter().map(|violation| match violation.rule {
            Rule::Counter => Status::DepthMismatch,
            _ => Status::Failed,
        });
        statuses.fold(self.error_status, Status::max)
    }

    /// A script for `fathom debug` that shows the first violation.
    pub fn replay_script(&self) -> Option<String> {
        self.history.as_ref()?.script(self.seed)
    }

    pub(super) fn program_ended(&mut self, exit: ExitStatus, stderr: &str) {
        self.exit = Some(exit);
        if Status::is_depth_mismatch(exit, stderr) {
            let when = if self.was_cut_short { "during this move" } else { "after the last move" };
            let message = format!("the VM ended with `stack depth out of sync` {when}");
            self.history.iter_mut().for_each(|history| history.end(&message, Witness::Depth));
            let before = Vec::new();
            let after = Vec::new();
            let at_move = self.moves;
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

    /// What the check has covered, by the names that JSON and JUnit give the figures.
    pub(super) fn coverage(&self) -> Vec<(&'static str, usize)> {
        let mut figures = vec![("stretches", self.untraced_runs)];
        if let Some(Stops { all, compiled, inlined }) = self.stops {
            figures.extend([
                ("stops", all),
                ("compiled_stops", compiled),
                ("inlined_stops", inlined),
            ]);
        }
        figures
    }
}
