//! How the program ended, and what that means for the script's status.
//!
//! A signal or a fatal error fails the script at once. A program that failed in another way, short of
//! choosing its status with `System.exit`, fails the script at its end, unless the script shows
//! that it expects this: it reads `$exit`, or its last stop was at the throw that ended `main`.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use fathom_protocol::commands::{fathom, virtual_machine};
use fathom_protocol::{EventKind, Value};

use super::failure::{Done, Failure};
use super::output::Sign;
use super::state::{Runner, State};
use crate::expression::Operand;
use crate::script::Report;
use crate::{Action, Error, Status};

/// As in a shell, a program that a signal killed has this status plus the signal's number.
const SIGNALLED: i32 = 128;
/// The exit status of Fathom's fatal errors.
const FATAL: i32 = 70;

const UNCAUGHT: &str = "the program ended with an uncaught exception";

impl Runner {
    /// Reports the breakpoints that were never hit, and ends a launched program or leaves an
    /// attached one. The status is that of the VM's end alone.
    pub async fn finish(mut self) -> Status {
        if let Err(failure) = self.catch_up().await {
            self.ending = self.ending.max(failure.status);
            self.report(Report::Error { message: failure.message });
        }
        self.flush_output();
        self.report_unhit();
        let uncaught = self.session.uncaught_in_main();
        let is_unexpected = uncaught.is_some() && uncaught != self.stopped_at_throw;
        let crash = self.crash.or(is_unexpected.then_some(UNCAUGHT));
        if let Some(crash) = crash.filter(|_| !self.evaluator.has_read_exit) {
            self.ending = self.ending.max(Status::Target);
            let message = format!("{crash}; if that is expected, assert the value of `$exit`");
            self.report(Report::Error { message });
        }
        if self.session.process().is_none() && self.require_program().is_ok() {
            // If the VM does not answer, closing the connection releases it.
            let _ = self.session.connection().send(virtual_machine::Dispose {}).await;
        }
        self.ending
    }

    /// Asks for the events that tell how the program ends. A replay is held just before that, so that it can go back.
    pub(super) async fn watch_ending(&mut self) -> crate::Result<()> {
        if self.session.connection().is_replay() && !std::mem::replace(&mut self.holds_end, true) {
            self.session.request(EventKind::VmDeath, Action::Stop, Vec::new()).await?;
        }
        self.session.watch_main().await
    }

    pub(super) fn require_future(&self) -> Done {
        match self.session.stop().is_ok_and(|stop| stop.is_at_end) {
            true => Err(Failure::new(
                "the program has ended; only a backward command or `goto` leads on from here",
            )),
            false => Ok(()),
        }
    }

    pub(crate) async fn replay_status(&self) -> Done<i32> {
        Ok(self.session.connection().send_without_timeout(fathom::ExitStatus {}).await?)
    }

    pub(super) async fn replay_ended(&mut self) -> Done {
        self.state = State::Stopped;
        self.frame = 0;
        self.end_step().await?;
        let code = self.replay_status().await?;
        let thread = self.session.connection().send(fathom::Present {}).await?.thread;
        if !thread.is_null() {
            self.session.focus(thread).await?;
        }
        self.report_halt(Report::Exit { status: Some(code) });
        Ok(self.evaluation().keep("$exit", Operand::of(Value::Int(code))).await?)
    }

    /// Reports what has happened since the last wait, which no later command will.
    async fn catch_up(&mut self) -> Done {
        if self.require_program().is_err() {
            return Ok(());
        }
        if self.has_crashed {
            self.ending = self.ending.max(Status::Target);
            return self.go_on().await;
        }
        // The reply comes after the events that were sent before it.
        let gone = self.ping().await.err().filter(Error::means_vm_is_gone);
        for _ in 0..self.session.pending_events() {
            if self.state == State::Running && gone.is_none() {
                self.poll_once().await?;
            }
        }
        let Some(error) = gone else { return Ok(()) };
        let status = self.session.exit_status(error).await?;
        self.ended(status).await
    }

    async fn ping(&self) -> crate::Result<()> {
        let mut connection = self.session.connection().clone();
        connection.set_timeout(connection.timeout().min(Duration::from_secs(1)));
        connection.send(virtual_machine::AllThreads {}).await.map(drop)
    }

    /// A launched program cannot outlive the debugger, so its end is waited for.
    pub(super) async fn detach(&mut self) -> Done {
        self.require_program()?;
        self.catch_up().await?;
        if self.state == State::Ended {
            return Ok(());
        }
        match self.session.connection().send(virtual_machine::Dispose {}).await {
            Err(error) if !error.means_vm_is_gone() => return Err(error.into()),
            _ => self.state = State::Detached,
        }
        let Some(process) = self.session.process() else {
            self.report(Report::Ok { command: "detach" });
            return Ok(());
        };
        match process.wait(self.session.timeout()).await {
            Ok(status) => self.ended(Some(status)).await,
            Err(error) => Err(Failure::new(process.explain(&error).await)),
        }
    }

    /// After a failure, reports the end of the VM if it has gone: that may be the cause.
    pub(crate) async fn notice_end(&mut self) {
        self.flush_output();
        if self.require_program().is_err() {
            return;
        }
        if self.session.stop().is_err() {
            self.state = State::Running;
        }
        let Err(error) = self.ping().await else { return };
        match self.session.exit_status(error).await {
            // The failure that led here is the one that is reported.
            Ok(status) => drop(self.ended(status).await),
            Err(Error::Timeout { .. }) => {}
            Err(_) => (self.state, self.ending) = (State::Ended, Status::Target),
        }
    }

    pub(super) async fn ended(&mut self, status: Option<ExitStatus>) -> Done {
        // After `detach`, no `VmDeath` event can arrive.
        let is_detached = self.state == State::Detached;
        let is_abrupt = !is_detached && !self.session.ended_in_order();
        self.state = State::Ended;
        self.calls.clear();
        let signal = status.and_then(|status| status.signal());
        let code = status.and_then(|status| status.code()).or(signal.map(|n| SIGNALLED + n));
        self.report_halt(Report::Exit { status: code });
        let Some(code) = code else { return Ok(()) };
        self.evaluation().keep("$exit", Operand::of(Value::Int(code))).await?;

        let saw = |sign| self.output.signs.contains(&sign);
        let may_be_fatal = code == FATAL && !self.session.ended_in_order();
        let (status, message) = match signal {
            Some(signal) => (Status::Target, format!("the VM was killed by signal {signal}")),
            None if may_be_fatal && saw(Sign::Mismatch) => {
                (Status::DepthMismatch, "the VM reported a depth mismatch".into())
            }
            None if may_be_fatal && saw(Sign::Fatal) => {
                (Status::Target, "the VM ended with a fatal error".into())
            }
            None => {
                self.crash = match code {
                    0 => None,
                    _ if is_abrupt => Some("the process ended without shutting the VM down"),
                    1 if saw(Sign::NoStart) => Some("the program could not be started"),
                    1 if is_detached && saw(Sign::Uncaught) && self.stopped_at_throw.is_none() => {
                        Some(UNCAUGHT)
                    }
                    _ => None,
                };
                return Ok(());
            }
        };
        self.ending = status;
        Err(Failure { status, ..Failure::new(message) })
    }
}
