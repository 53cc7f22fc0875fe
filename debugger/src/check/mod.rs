//! A seeded, random debugger that checks a VM's account of its stacks after every move.
//!
//! It knows only JDWP. `walk` makes the moves of the `plan` through a `pilot`, `rules` and `ledger`
//! judge them, and `shrink` and `replay` turn a violation into a short script. Nothing that it
//! invokes changes the program's state.

mod code;
mod ledger;
mod moves;
mod pilot;
mod plan;
mod probes;
mod replay;
mod report;
mod rules;
mod shrink;
mod start;
mod stretch;
mod walk;

use std::process::ExitStatus;
use std::time::{Duration, Instant};

pub use report::{Format, Printer, Report, Stops};
pub use rules::{Rule, Violation};
pub use shrink::shrink;
pub use start::Start;

use crate::{Error, Result, Session, Status};
use moves::Move;
use walk::Walk;

/// One fault tends to show many times over, so the walk ends after this many.
const MAX_VIOLATIONS: usize = 10;
/// How often the program's output is passed on while it runs to its end.
const OUTPUT_INTERVAL: Duration = Duration::from_millis(100);

/// What to check. Each wait lasts at most the session's time-out.
#[derive(Clone, Debug)]
pub struct Check {
    pub seed: u64,
    pub moves: usize,
    pub start: Start,
}

impl Check {
    /// Makes the moves. Then a launched program runs to its end, and any other is left running.
    pub async fn run(&self, mut session: Session, printer: &mut Printer) -> Report {
        let mut report = Report::new(self);
        let walked = self.walk(&mut session, printer, &mut report).await;
        let timeout = session.timeout();
        let is_launched = session.process().is_some();
        match walked {
            Ok(()) | Err(Error::Exited { .. }) => {}
            Err(error) if error.means_vm_is_gone() && is_launched => {}
            Err(error) => {
                let lost = error.means_vm_is_gone();
                let status = if lost { Status::Target } else { Status::Failed };
                report.fail(status, session.explain(&error).await);
                printer.program_output(session.process());
                return report;
            }
        }
        match finish(session, timeout, printer).await {
            Ok(Some(exit)) => report.program_ended(exit, &printer.stderr_tail()),
            Ok(None) => {}
            Err(error) => report.fail(Status::Failed, error),
        }
        if report.moves == 0 {
            let reason =
                format!("no move was made: the program ended before it reached {}", self.start);
            report.fail(Status::Failed, reason);
        }
        report
    }

    async fn walk(
        &self,
        session: &mut Session,
        printer: &mut Printer,
        report: &mut Report,
    ) -> Result<()> {
        let mut walk = Walk::begin(session, &self.start).await?;
        let began = Instant::now();
        let mut moves = self.planned_moves();
        let ending = loop {
            let room = walk.violations.len() < MAX_VIOLATIONS;
            let Some(next) = moves.next().filter(|_| room) else { break Ok(()) };
            let known = walk.violations.len();
            let made = walk.make(next).await;
            printer.program_output(walk.process());
            walk.violations[known..].iter().for_each(|violation| printer.violation(violation));
            printer.progress(walk.moves, self.moves);
            if made.is_err() {
                break made;
            }
        };
        report.moves = walk.moves;
        report.walk_time = began.elapsed();
        report.stretches = walk.stretches.made;
        report.stops = walk.stops;
        report.was_cut_short = ending.is_err();
        report.violations = walk.violations;
        report.trail = Some(walk.trail);
        ending
    }

    fn planned_moves(&self) -> impl Iterator<Item = Move> + use<> {
        plan::moves(self.seed, self.moves)
    }
}

async fn finish(
    session: Session,
    timeout: Duration,
    printer: &mut Printer,
) -> Result<Option<ExitStatus>, String> {
    let detached = session.detach().await.map_err(|error| error.to_string())?;
    let Some(process) = detached else { return Ok(None) };
    let began = Instant::now();
    loop {
        let ended = process.wait(OUTPUT_INTERVAL).await;
        printer.program_output(Some(&process));
        match ended {
            Ok(status) => return Ok(Some(status)),
            Err(_) if began.elapsed() < timeout => {}
            Err(_) => {
                let error = Error::Timeout { awaited: "the program to end".into(), after: timeout };
                let message = process.explain(&error).await;
                printer.program_output(Some(&process));
                return Err(message);
            }
        }
    }
}
