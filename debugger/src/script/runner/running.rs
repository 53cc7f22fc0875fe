//! Commands that resume or step the program, and the wait for its next halt.

use fathom_protocol::commands::thread_reference;
use fathom_protocol::{Event, EventKind, Location, Modifier, RequestId, StepDepth, StepSize};
use tokio::time::Instant;

use super::failure::{Done, Failure};
use super::points::Cause;
use super::state::{Runner, State};
use crate::expression::Operand;
use crate::script::Report;
use crate::script::command::{Command, StepKind};
use crate::{Action, Error, Halt, Step, Stop};

/// A step in progress. It outlasts the stops that are passed over.
pub(super) struct Stepping {
    /// Absent once it has fired.
    request: Option<RequestId>,
    step_kind: StepKind,
    reason: &'static str,
    return_watch: Option<ReturnWatch>,
}

/// The frame that `finish` waits to see return.
struct ReturnWatch {
    request: RequestId,
    from: Location,
    depth: i32,
    returned: Option<String>,
}

impl Runner {
    pub(super) async fn resume(&mut self) -> Done {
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
        let cause = if was_running { self.handle_hits_or_report(&stop).await? } else { None };
        self.announce(cause.unwrap_or(Cause { reason: "pause", detail: None })).await
    }

    pub(super) async fn step(&mut self, step_kind: StepKind) -> Done {
        self.require_stop()?;
        self.require_future()?;
        let return_watch =
            if step_kind == StepKind::Out { Some(self.watch_return().await?) } else { None };
        self.take_step(step_kind, "step", return_watch).await
    }

    /// Steps to where a forced return takes effect.
    pub(super) async fn step_to_caller(&mut self) -> Done {
        self.take_step(StepKind::Out, "return", None).await
    }

    async fn take_step(
        &mut self,
        step_kind: StepKind,
        reason: &'static str,
        return_watch: Option<ReturnWatch>,
    ) -> Done {
        let request = Some(self.request_step(step_kind).await?);
        let mut stepping = Some(Stepping { request, step_kind, reason, return_watch });
        self.resume().await?;
        let halted = self.await_halt(&mut stepping).await;
        let withdrawn = self.withdraw(&mut stepping).await;
        halted.and(withdrawn)
    }

    async fn request_step(&mut self, step_kind: StepKind) -> Done<RequestId> {
        Ok(self.session.request_step(self.step_of(step_kind)).await?)
    }

    pub(super) fn step_of(&self, step_kind: StepKind) -> Step {
        let step = match step_kind {
            StepKind::Into => Step::INTO,
            StepKind::Over => Step::OVER,
            StepKind::Out => Step::OUT,
            StepKind::Bytecode => Step::new(StepDepth::Into, StepSize::Min),
        };
        if self.skips_jdk { step.skipping_jdk() } else { step }
    }

    async fn withdraw(&mut self, stepping: &mut Option<Stepping>) -> Done {
        let Some(Stepping { request, return_watch, .. }) = stepping.take() else { return Ok(()) };
        if self.state == State::Ended {
            return Ok(());
        }
        if let Some(request) = request {
            self.session.cancel(EventKind::SingleStep, request).await?;
        }
        if let Some(return_watch) = return_watch {
            self.session.cancel(EventKind::MethodExitWithReturnValue, return_watch.request).await?;
        }
        Ok(())
    }

    async fn watch_return(&mut self) -> Done<ReturnWatch> {
        self.evaluator.forget("$return");
        let from = self.session.frame(0).await?.location;
        let depth = self.frame_count().await?;
        let thread = self.session.stop()?.thread;
        let filters =
            vec![Modifier::ThreadOnly { thread }, Modifier::ClassOnly { class: from.class }];
        let exits = EventKind::MethodExitWithReturnValue;
        let request = self.session.request(exits, Action::Stop, filters).await?;
        Ok(ReturnWatch { request, from, depth, returned: None })
    }

    pub(super) async fn await_halt(&mut self, stepping: &mut Option<Stepping>) -> Done {
        self.session.release_start().await?;
        let start = Instant::now();
        while self.state == State::Running {
            self.poll_once(stepping).await?;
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
    pub(super) async fn poll_once(&mut self, stepping: &mut Option<Stepping>) -> Done {
        let halt = self.session.poll().await;
        self.pass_lines();
        let halt = halt.inspect_err(|_| self.abandon_refused_call())?;
        match halt {
            None => Ok(()),
            Some(Halt::Exited(status)) => self.ended(status).await,
            Some(Halt::Returned(outcome)) => {
                self.state = State::Stopped;
                self.withdraw(stepping).await?;
                self.returned(outcome).await
            }
            Some(Halt::Stopped(stop)) if stop.is_at_end && self.holds_end => {
                self.replay_ended().await
            }
            Some(Halt::Stopped(stop)) => {
                self.state = State::Stopped;
                self.frame = 0;
                let stepped = self.follow_step(&stop, stepping).await?;
                match self.handle_hits_or_report(&stop).await?.or(stepped) {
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

    async fn follow_step(
        &mut self,
        stop: &Stop,
        step: &mut Option<Stepping>,
    ) -> Done<Option<Cause>> {
        let Some(step) = step else { return Ok(None) };
        for event in &stop.events {
            if let Some(return_watch) = &mut step.return_watch
                && let Event::MethodExitWithReturnValue { request, location, value, .. } = *event
                && request == return_watch.request
                && location.method == return_watch.from.method
                && return_watch.returned.is_none()
                && self.frame_count().await? == return_watch.depth
            {
                self.evaluation().keep("$return", Operand::of(value)).await?;
                return_watch.returned =
                    Some(format!("returned {}", self.show_without_calls(value).await?));
            }
        }
        let fired =
            step.request.take_if(|id| stop.events.iter().any(|event| event.request() == *id));
        if let Some(bridge) = stop.place.as_ref().filter(|place| fired.is_some() && place.is_bridge)
        {
            let step_kind = match step.step_kind {
                StepKind::Bytecode => StepKind::Bytecode,
                StepKind::Into if bridge.location.index == 0 => StepKind::Into,
                _ => StepKind::Out,
            };
            step.request = Some(self.request_step(step_kind).await?);
            return Ok(None);
        }
        let detail =
            step.return_watch.as_ref().and_then(|return_watch| return_watch.returned.clone());
        Ok(fired.map(|_| Cause { reason: step.reason, detail }))
    }

    pub(super) async fn announce(&mut self, Cause { reason, detail }: Cause) -> Done {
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
