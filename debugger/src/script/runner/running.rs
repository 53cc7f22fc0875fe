//! Letting the program run, and telling how it halted.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use fathom_protocol::commands::{thread_reference, virtual_machine};
use fathom_protocol::{
    Event, EventKind, Location, Modifier, RequestId, StepDepth, StepSize, Value,
};
use tokio::time::Instant;

use super::points::Cause;
use super::{Done, Failure, Runner, State};
use crate::expression::Operand;
use crate::script::Report;
use crate::script::command::Stride;
use crate::{Action, Error, Halt, Status, Step, Stop};

/// As in a shell, a program that a signal killed has this status plus the signal's number.
const SIGNALLED: i32 = 128;

/// A step in progress. It outlasts the stops that are passed over.
pub(super) struct Stepping {
    /// Absent once it has fired.
    request: Option<RequestId>,
    reason: &'static str,
    leaving: Option<Leaving>,
}

/// The frame that `finish` waits to see return.
struct Leaving {
    request: RequestId,
    from: Location,
    depth: i32,
    returned: Option<String>,
}

impl Runner {
    pub(super) async fn resume(&mut self) -> Done {
        self.require_program()?;
        self.session.release_start().await?;
        if self.state == State::Stopped {
            self.state = State::Running;
            self.session.resume().await?;
        }
        Ok(())
    }

    pub(super) async fn go_on(&mut self) -> Done {
        self.resume().await?;
        self.await_halt(&mut None).await
    }

    pub(super) async fn wait(&mut self) -> Done {
        if self.state != State::Running {
            self.report(Report::Ok { command: "wait" });
        }
        self.await_halt(&mut None).await
    }

    pub(super) async fn pause(&mut self) -> Done {
        self.require_program()?;
        let was_running = self.state == State::Running;
        let stop = self.session.pause().await?;
        self.state = State::Stopped;
        self.frame = 0;
        let cause = if was_running { self.judge(&stop).await? } else { None };
        self.announce(cause.unwrap_or(Cause { reason: "pause", detail: None })).await
    }

    pub(super) async fn step(&mut self, stride: Stride) -> Done {
        self.require_stop()?;
        let step = match stride {
            Stride::Into => Step::INTO,
            Stride::Over => Step::OVER,
            Stride::Out => Step::OUT,
            Stride::Bytecode => Step::new(StepDepth::Into, StepSize::Min),
        };
        let leaving = if stride == Stride::Out { Some(self.watch_return().await?) } else { None };
        self.take_step(step, "step", leaving).await
    }

    /// Steps to where a forced return takes effect.
    pub(super) async fn step_to_caller(&mut self) -> Done {
        self.take_step(Step::OUT, "return", None).await
    }

    async fn take_step(
        &mut self,
        step: Step,
        reason: &'static str,
        leaving: Option<Leaving>,
    ) -> Done {
        let step = if self.skips_jdk { step.skipping_jdk() } else { step };
        let request = Some(self.session.request_step(step).await?);
        let mut stepping = Some(Stepping { request, reason, leaving });
        self.resume().await?;
        let halted = self.await_halt(&mut stepping).await;
        let withdrawn = self.withdraw(&mut stepping).await;
        halted.and(withdrawn)
    }

    async fn withdraw(&mut self, stepping: &mut Option<Stepping>) -> Done {
        let Some(Stepping { request, leaving, .. }) = stepping.take() else { return Ok(()) };
        if self.state == State::Ended {
            return Ok(());
        }
        if let Some(request) = request {
            self.session.cancel(EventKind::SingleStep, request).await?;
        }
        if let Some(leaving) = leaving {
            self.session.cancel(EventKind::MethodExitWithReturnValue, leaving.request).await?;
        }
        Ok(())
    }

    async fn watch_return(&mut self) -> Done<Leaving> {
        self.evaluator.forget("$return");
        let (from, depth) = (self.session.frame(0).await?.location, self.frame_count().await?);
        let thread = self.session.stop()?.thread;
        let filters =
            vec![Modifier::ThreadOnly { thread }, Modifier::ClassOnly { class: from.class }];
        let exits = EventKind::MethodExitWithReturnValue;
        let request = self.session.request(exits, Action::Stop, filters).await?;
        Ok(Leaving { request, from, depth, returned: None })
    }

    pub(super) async fn await_halt(&mut self, stepping: &mut Option<Stepping>) -> Done {
        self.session.release_start().await?;
        let start = Instant::now();
        while self.state == State::Running {
            self.attend(stepping).await?;
            let after = self.session.timeout();
            if self.state != State::Running {
                break;
            }
            if self.session.take_interrupt() {
                return self.pause().await;
            }
            if !self.options.is_interactive && start.elapsed() >= after {
                return Err(match self.session.level() {
                    0 => Error::Timeout { awaited: "a stop".into(), after }.into(),
                    _ => self.give_up_call().await?,
                });
            }
        }
        Ok(())
    }

    /// Waits a moment, and deals with the halt if there is one.
    pub(super) async fn attend(&mut self, stepping: &mut Option<Stepping>) -> Done {
        let halt = self.session.poll().await;
        self.pass_output(false);
        let halt = halt.inspect_err(|_| self.abandon_refused_call())?;
        match halt {
            None => Ok(()),
            Some(Halt::Exited(status)) => self.ended(status).await,
            Some(Halt::Returned(outcome)) => {
                self.state = State::Stopped;
                self.withdraw(stepping).await?;
                self.returned(outcome).await
            }
            Some(Halt::Stopped(stop)) => {
                (self.state, self.frame) = (State::Stopped, 0);
                let stepped = self.follow_step(&stop, stepping).await?;
                match self.judge(&stop).await?.or(stepped) {
                    Some(cause) => self.announce(cause).await,
                    None => {
                        self.release_objects().await;
                        self.resume().await
                    }
                }
            }
        }
    }

    async fn follow_step(
        &mut self,
        stop: &Stop,
        step: &mut Option<Stepping>,
    ) -> Done<Option<Cause>> {
        let Some(step) = step else { return Ok(None) };
        for event in &stop.events {
            if let Some(leaving) = &mut step.leaving
                && let Event::MethodExitWithReturnValue { request, location, value, .. } = *event
                && request == leaving.request
                && location.method == leaving.from.method
                && leaving.returned.is_none()
                && self.frame_count().await? == leaving.depth
            {
                self.evaluation().keep("$return", Operand::of(value)).await?;
                leaving.returned = Some(format!("returned {}", self.glance(value).await?));
            }
        }
        let fired =
            step.request.take_if(|id| stop.events.iter().any(|event| event.request() == *id));
        let detail = step.leaving.as_ref().and_then(|leaving| leaving.returned.clone());
        Ok(fired.map(|_| Cause { reason: step.reason, detail }))
    }

    pub(super) async fn announce(&mut self, Cause { reason, detail }: Cause) -> Done {
        let Stop { thread, place, .. } = self.session.stop()?.clone();
        let report = Report::Stop {
            reason,
            thread: self.session.thread_name(thread).await?,
            depth: self.frame_count().await?,
            level: self.session.level(),
            detail,
            source: self.excerpt(place.as_ref()).await?,
            at: place.map(Into::into).unwrap_or_default(),
        };
        self.report(report);
        Ok(())
    }

    pub(super) async fn frame_count(&self) -> Done<i32> {
        let thread = self.session.stop()?.thread;
        Ok(self.session.connection().send(thread_reference::FrameCount { thread }).await?)
    }

    /// A launched program cannot outlive the debugger, so its end is waited for.
    pub(super) async fn detach(&mut self) -> Done {
        self.require_program()?;
        match self.session.connection().send(virtual_machine::Dispose {}).await {
            Err(error) if !error.means_vm_is_gone() => return Err(error.into()),
            _ => self.state = State::Detached,
        }
        if self.session.process().is_none() {
            self.report(Report::Ok { command: "detach" });
            return Ok(());
        }
        let status = self.session.exit_status(Error::Disconnected).await?;
        self.ended(status).await
    }

    /// After a failure: if the VM has gone, how it ended may be the real news.
    pub(super) async fn notice_end(&mut self) {
        self.flush_output();
        if self.require_program().is_err() {
            return;
        }
        if self.session.stop().is_err() {
            self.state = State::Running;
        }
        let mut probe = self.session.connection().clone();
        probe.set_timeout(probe.timeout().min(std::time::Duration::from_secs(1)));
        let Err(error) = probe.send(virtual_machine::AllThreads {}).await else { return };
        match self.session.exit_status(error).await {
            // The failure that led here is the one that is reported.
            Ok(status) => drop(self.ended(status).await),
            Err(Error::Timeout { .. }) => {}
            Err(_) => (self.state, self.ending) = (State::Ended, Status::Target),
        }
    }

    async fn ended(&mut self, status: Option<ExitStatus>) -> Done {
        self.state = State::Ended;
        self.calls.clear();
        let signal = status.and_then(|status| status.signal());
        let code = status.and_then(|status| status.code()).or(signal.map(|n| SIGNALLED + n));
        self.report(Report::Exit { status: code });
        if let Some(code) = code {
            self.evaluation().keep("$exit", Operand::of(Value::Int(code))).await?;
        }
        let is_mismatch = code == Some(Status::DepthMismatch.code().into())
            && self.output.has_mismatch_report
            && !self.session.ended_in_order();
        let (status, message) = match signal {
            Some(signal) => (Status::Target, format!("the VM was killed by signal {signal}")),
            None if is_mismatch => {
                (Status::DepthMismatch, "the VM reported a depth mismatch".into())
            }
            None => return Ok(()),
        };
        self.ending = status;
        Err(Failure { status, ..Failure::new(message) })
    }
}
