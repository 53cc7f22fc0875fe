//! Steps forward. A step stays in its thread: another thread's stop waits for its end, unless the step may be waiting for that thread.

use std::time::Duration;

use fathom_protocol::commands::thread_reference;
use fathom_protocol::{Event, EventKind, Modifier, StepDepth, StepSize, ThreadStatus};
use tokio::time::Instant;

use super::failure::Done;
use super::state::{Runner, State};
use super::step_state::{Cause, ReturnWatch, StepTarget, Stepping, Waiting};
use crate::expression::Operand;
use crate::script::command::StepKind;
use crate::session::{CallSite, is_jdk, library_classes};
use crate::{Step, Stop};

/// How long another thread's stop waits for a step whose thread is blocked, and for any other.
const PATIENCE_IF_BLOCKED: Duration = Duration::from_millis(250);
const PATIENCE: Duration = Duration::from_secs(2);

fn plain_step(step_kind: StepKind) -> Step {
    match step_kind {
        StepKind::Into => Step::INTO,
        StepKind::Over => Step::OVER,
        StepKind::Out => Step::OUT,
        StepKind::Bytecode => Step::new(StepDepth::Into, StepSize::Min),
    }
}

impl Runner {
    pub(super) async fn step(&mut self, step_kind: StepKind) -> Done {
        self.begin_step(step_kind, None).await?;
        self.await_step().await
    }

    /// Steps to where a forced return takes effect.
    pub(super) async fn step_to_caller(&mut self) -> Done {
        self.set_off(StepKind::Out, "return", None, None).await?;
        self.await_step().await
    }

    /// Resumes the program, which is at its start, until it runs code of its own.
    pub(crate) async fn step_to_entry(&mut self) -> Done {
        let skipped = std::mem::replace(&mut self.skipped, library_classes());
        let begun = self.set_off(StepKind::Into, "entry", None, None).await;
        self.skipped = skipped;
        begun
    }

    /// Resumes the program for a step. With a call site, a step into calls enters only that one.
    pub(crate) async fn begin_step(&mut self, step_kind: StepKind, site: Option<CallSite>) -> Done {
        self.require_stop()?;
        self.require_future()?;
        let return_watch =
            if step_kind == StepKind::Out { Some(self.watch_return().await?) } else { None };
        let target = match site {
            Some(site) => {
                let line = self.session.frame_place(0).await?.line;
                Some(StepTarget { site, depth: self.frame_count().await?, line })
            }
            None => None,
        };
        self.set_off(step_kind, "step", return_watch, target).await
    }

    async fn set_off(
        &mut self,
        step_kind: StepKind,
        reason: &'static str,
        return_watch: Option<ReturnWatch>,
        target: Option<StepTarget>,
    ) -> Done {
        let thread = self.session.stop()?.thread;
        self.stepping = Some(Stepping {
            thread,
            began: Instant::now(),
            request: None,
            step_kind,
            reason,
            return_watch,
            target,
        });
        self.request_step(step_kind).await?;
        self.resume().await
    }

    async fn await_step(&mut self) -> Done {
        let halted = self.await_halt().await;
        let ended = self.end_step().await;
        halted.and(ended)
    }

    async fn request_step(&mut self, step_kind: StepKind) -> Done {
        let has_target = self.stepping.as_ref().is_some_and(|step| step.target.is_some());
        let step = if has_target { plain_step(step_kind) } else { self.step_of(step_kind) };
        let request = self.session.request_step(step).await?;
        self.stepping.iter_mut().for_each(|step| step.request = Some(request));
        Ok(())
    }

    pub(super) fn step_of(&self, step_kind: StepKind) -> Step {
        plain_step(step_kind).skipping(&self.skipped)
    }

    pub(super) async fn end_step(&mut self) -> Done {
        let Some(Stepping { request, return_watch, .. }) = self.stepping.take() else {
            return Ok(());
        };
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
        let request = self.session.request_like_stop(exits, filters).await?;
        Ok(ReturnWatch { request, from, depth, returned: None })
    }

    /// Gives a cause if the step has ended at this stop.
    pub(super) async fn follow_step(&mut self, stop: &Stop) -> Done<Option<Cause>> {
        for event in &stop.events {
            self.note_return(event).await?;
        }
        let Some(step) = &mut self.stepping else { return Ok(None) };
        let fired =
            step.request.take_if(|id| stop.events.iter().any(|event| event.request() == *id));
        if fired.is_none() {
            return Ok(None);
        }
        let detail = step.return_watch.as_ref().and_then(|watch| watch.returned.clone());
        let cause = Cause { reason: step.reason, detail };
        let bridge = stop.place.as_ref().filter(|place| place.is_bridge);
        let onwards = match (bridge, step.step_kind, step.target.clone()) {
            (Some(_), StepKind::Bytecode, _) => Some(StepKind::Bytecode),
            (Some(bridge), StepKind::Into, _) if bridge.location.index == 0 => Some(StepKind::Into),
            (Some(_), ..) => Some(StepKind::Out),
            (None, _, Some(target)) => self.towards(&target).await?,
            (None, _, None) => None,
        };
        match onwards {
            Some(step_kind) => self.request_step(step_kind).await.map(|()| None),
            None => Ok(Some(cause)),
        }
    }

    async fn note_return(&mut self, event: &Event) -> Done {
        let Event::MethodExitWithReturnValue { request, location, value, .. } = *event else {
            return Ok(());
        };
        let watch = self.stepping.as_ref().and_then(|step| step.return_watch.as_ref());
        let Some(watch) =
            watch.filter(|watch| watch.request == request && watch.returned.is_none())
        else {
            return Ok(());
        };
        if location.method != watch.from.method || self.frame_count().await? != watch.depth {
            return Ok(());
        }
        self.evaluation().keep("$return", Operand::of(value)).await?;
        let text = format!("returned {}", self.show_without_calls(value).await?);
        if let Some(Stepping { return_watch: Some(watch), .. }) = &mut self.stepping {
            watch.returned = Some(text);
        }
        Ok(())
    }

    /// The next step, unless the thread has entered the call or left its line.
    async fn towards(&mut self, target: &StepTarget) -> Done<Option<StepKind>> {
        let here = self.session.frame_place(0).await?;
        let Ok(below @ 1..) = usize::try_from(self.frame_count().await? - target.depth) else {
            let is_on_line =
                here.location.method == target.site.location.method && here.line == target.line;
            return Ok(is_on_line.then_some(StepKind::Into));
        };
        // The call may first load or initialise a class. A lambda has another name than the call.
        let callee = self.session.frame_place(below - 1).await?;
        let is_callee = callee.method == target.site.method
            || !is_jdk(&callee.class)
                && !["<clinit>", "loadClass"].contains(&callee.method.as_str());
        let is_from_site = self.session.frame(below).await?.location == target.site.location;
        Ok((!is_from_site || !is_callee).then_some(StepKind::Out))
    }

    /// In a replay no thread can run before the one whose turn it is.
    pub(super) fn has_to_wait(&self, stop: &Stop) -> bool {
        !self.session.connection().is_replay()
            && self.stepping.as_ref().is_some_and(|step| step.thread != stop.thread)
    }

    pub(super) async fn let_wait(&mut self, cause: Cause) -> Done {
        let stop = self.session.postpone().await?;
        self.waiting.push_back(Waiting { stop, cause, since: Instant::now() });
        self.state = State::Running;
        Ok(())
    }

    /// Stops where a thread has been waiting, if its turn has come.
    pub(super) async fn take_up_waiting(&mut self) -> Done<Option<Cause>> {
        while self.is_wait_over().await? {
            let Some(Waiting { stop, cause, .. }) = self.waiting.pop_front() else { break };
            let is_wanted = stop.events.iter().any(|event| self.number_of(event).is_some());
            self.session.take_up(stop).await?;
            if is_wanted {
                self.state = State::Stopped;
                self.frame = 0;
                return Ok(Some(cause));
            }
            self.session.resume().await?;
        }
        Ok(None)
    }

    async fn is_wait_over(&mut self) -> Done<bool> {
        let is_free = self.session.stop().is_err() && self.session.level() == 0;
        let Some(first) = self.waiting.front().filter(|_| is_free) else { return Ok(false) };
        let Some(step) = &self.stepping else { return Ok(true) };
        let waited = first.since.elapsed().min(step.began.elapsed());
        if waited < PATIENCE_IF_BLOCKED {
            return Ok(false);
        }
        let status =
            self.session.connection().send(thread_reference::Status { thread: step.thread });
        let may_go_on = |status| matches!(status, ThreadStatus::Running | ThreadStatus::Sleeping);
        Ok(waited > PATIENCE || !may_go_on(status.await?.status))
    }
}
