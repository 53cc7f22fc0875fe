//! Commands that resume the program, and the wait for its next halt.

use fathom_protocol::Event;
use fathom_protocol::commands::thread_reference;
use tokio::time::Instant;

use super::failure::{Done, Failure};
use super::state::{Runner, State};
use super::step_state::Cause;
use crate::script::Report;
use crate::script::command::Command;
use crate::{Error, Halt, Stop};

impl Runner {
    pub(crate) async fn resume(&mut self) -> Done {
        self.require_program()?;
        self.require_future()?;
        self.has_resumed = true;
        self.session.release_start().await?;
        if self.state == State::Stopped {
            self.state = State::Running;
            self.session.resume().await?;
        }
        Ok(())
    }

    pub(super) async fn go_on(&mut self) -> Done {
        self.resume().await?;
        self.await_halt().await
    }

    pub(super) async fn wait(&mut self) -> Done {
        if self.state != State::Running {
            self.report(Report::Ok { command: "wait" });
        }
        self.await_halt().await
    }

    pub(super) async fn pause(&mut self) -> Done {
        self.require_program()?;
        let was_running = self.state == State::Running;
        let stop = self.session.pause().await?;
        self.state = State::Stopped;
        self.frame = 0;
        let cause = if was_running { self.handle_hits_or_report(&stop).await? } else { None };
        self.announce(cause.unwrap_or(Cause { reason: "pause", detail: None })).await
    }

    pub(super) async fn await_halt(&mut self) -> Done {
        self.session.release_start().await?;
        let start = Instant::now();
        while self.state == State::Running {
            self.poll_once().await?;
            let after = self.session.timeout();
            if self.state != State::Running {
                break;
            }
            if self.session.take_interrupt() {
                return self.pause().await;
            }
            if !self.options.is_interactive && start.elapsed() >= after {
                return Err(match self.session.level() {
                    0 => {
                        let timeout = Error::Timeout { awaited: "a stop".into(), after };
                        Failure::new(self.session.explain(&timeout).await)
                    }
                    _ => self.give_up_call().await?,
                });
            }
        }
        Ok(())
    }

    /// Waits a moment, and deals with the halt if there is one.
    pub(super) async fn poll_once(&mut self) -> Done {
        if let Some(cause) = self.take_up_waiting().await? {
            return self.announce(cause).await;
        }
        let halt = self.session.poll().await;
        self.pass_lines();
        let halt = halt.inspect_err(|_| self.abandon_refused_call())?;
        match halt {
            None => Ok(()),
            Some(Halt::Exited(status)) => self.ended(status).await,
            Some(Halt::Returned(outcome)) => {
                self.state = State::Stopped;
                self.end_step().await?;
                self.returned(outcome).await
            }
            Some(Halt::Stopped(stop)) if stop.is_at_end && self.holds_end => {
                self.replay_ended().await
            }
            Some(Halt::Stopped(stop)) => {
                self.state = State::Stopped;
                self.frame = 0;
                let stepped = self.follow_step(&stop).await?;
                match self.handle_hits_or_report(&stop).await?.or(stepped) {
                    Some(cause) if self.has_to_wait(&stop) => self.let_wait(cause).await,
                    Some(cause) => self.announce(cause).await,
                    None => {
                        self.release_objects().await;
                        self.resume().await
                    }
                }
            }
        }
    }

    /// A condition or a message that fails leaves the program stopped, and the reader is told where.
    pub(super) async fn handle_hits_or_report(&mut self, stop: &Stop) -> Done<Option<Cause>> {
        let handled = self.handle_hits(stop).await;
        if handled.is_err() && self.session.stop().is_ok() {
            self.announce(Cause { reason: "error", detail: None }).await?;
        }
        handled
    }

    pub(super) fn report_halt(&mut self, report: Report) {
        self.latest_halt = Some(report.clone());
        self.report(report);
    }

    /// Answers with a halt that came between two commands, if the command would have waited for it.
    pub(super) fn claim_halt(&mut self, command: &Command) -> bool {
        let is_waiting = match command {
            Command::Wait | Command::Pause => true,
            // A client that never resumed the program may have missed the halt, so it is repeated.
            Command::Continue => {
                self.state == State::Ended || !self.has_resumed && !self.options.is_interactive
            }
            Command::Break(_) | Command::Trace(_) | Command::Breaks | Command::Delete(_) => {
                return false;
            }
            Command::Filter(_) | Command::Threads | Command::Help(_) => return false,
            _ => false,
        };
        let halt = self.unclaimed_halt.take().filter(|_| is_waiting);
        halt.map(|halt| self.report(halt)).is_some()
    }

    pub(super) async fn announce(&mut self, Cause { reason, detail }: Cause) -> Done {
        self.end_step().await?;
        let Stop { thread, place, events, .. } = self.session.stop()?.clone();
        let report = Report::Stop {
            reason,
            thread: self.session.thread_label(thread).await?,
            depth: self.frame_count().await?,
            level: self.session.level(),
            detail,
            moment: self.session.moment().await.ok().map(|moment| moment.to_string()),
            source: self.excerpt(place.as_ref()).await?,
            at: self.position(place).await?,
        };
        self.stopped_at_throw = events.iter().find_map(|event| match event {
            Event::Exception { exception, .. } => Some(exception.id),
            _ => None,
        });
        self.report_halt(report);
        Ok(())
    }

    pub(super) async fn frame_count(&self) -> Done<i32> {
        let thread = self.session.stop()?.thread;
        Ok(self.session.connection().send(thread_reference::FrameCount { thread }).await?)
    }
}
