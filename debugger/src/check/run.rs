//! Runs a check from its first move to the end of the program.

use std::process::ExitStatus;
use std::time::{Duration, Instant};

use super::checker::Checker;
use super::plan::Check;
use super::printer::Printer;
use super::report::Report;
use crate::{Error, Result, Session, Status};

/// One fault tends to show many times over, so the check ends after this many.
const MAX_VIOLATIONS: usize = 10;
/// How often the program's output is passed on while it runs to its end.
const OUTPUT_INTERVAL: Duration = Duration::from_millis(100);

impl Check {
    /// Makes the moves. Then a launched program runs to its end, and any other is left running.
    pub async fn run(&self, mut session: Session, printer: &mut Printer) -> Report {
        let mut report = Report::new(self);
        report.is_of_replay = session.connection().is_replay();
        let outcome = self.make_moves(&mut session, printer, &mut report).await;
        let timeout = session.timeout();
        let is_launched = session.process().is_some();
        match outcome {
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

    async fn make_moves(
        &self,
        session: &mut Session,
        printer: &mut Printer,
        report: &mut Report,
    ) -> Result<()> {
        let mut checker = Checker::begin(session, &self.start).await?;
        let began = Instant::now();
        let mut moves = self.planned_moves(report.is_of_replay);
        let ending = loop {
            let room = checker.violations.len() < MAX_VIOLATIONS;
            let Some(next) = moves.next().filter(|_| room) else { break Ok(()) };
            let known = checker.violations.len();
            let made = checker.make(next).await;
            printer.program_output(checker.process());
            checker.violations[known..].iter().for_each(|violation| printer.violation(violation));
            printer.progress(checker.moves, self.moves);
            if made.is_err() {
                break made;
            }
        };
        report.moves = checker.moves;
        report.duration = began.elapsed();
        report.untraced_runs = checker.untraced_runs.made;
        report.stops = checker.stops;
        report.was_cut_short = ending.is_err();
        report.violations = checker.violations;
        report.history = Some(checker.history);
        ending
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
