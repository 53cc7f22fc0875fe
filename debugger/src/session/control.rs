//! Interactive control: pausing, choosing a thread, popping frames, and cancelling invokes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use fathom_protocol::commands::{fathom, stack_frame, thread_reference, virtual_machine};
use fathom_protocol::{CancelOutcome, InvokeOptions, SuspendPolicy, ThreadId, ThreadStatus};
use tokio::time::Instant;

use super::Invocation;
use super::state::{CallBudget, Start};
use crate::{Error, Halt, Outcome, Result, Session, Stop};

/// How often a wait looks for an interrupt.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// How long a cancelled invoke has to unwind.
const UNWIND_TIME: Duration = Duration::from_secs(2);

/// An invoke is not interrupted before this. To cancel one disturbs the program, and most are quick.
const GRACE_TIME: Duration = Duration::from_millis(500);

impl Session {
    /// Suspends every thread. The stop is on the thread that invokes, or else on `main` or on the
    /// last that has frames. A stop that the program has just made by itself is taken instead.
    pub async fn pause(&mut self) -> Result<Stop> {
        self.stop_other_threads().await?;
        if let Some(stop) = &self.stop {
            return Ok(stop.clone());
        }
        self.connection.send(virtual_machine::Suspend {}).await?;
        self.release_start().await?;
        self.symbols.forget_lines();
        while !self.events.is_empty() {
            let set = self.events.next().await?;
            if let Some(stop) = self.handle(set).await? {
                self.connection.send(virtual_machine::Resume {}).await?;
                return Ok(stop);
            }
        }
        let thread = match self.invokes.last() {
            Some(level) => level.thread,
            None => self.likeliest_thread().await?,
        };
        self.stop = Some(Stop {
            thread,
            place: None,
            events: vec![],
            is_at_end: false,
            policy: SuspendPolicy::All,
        });
        self.focus(thread).await
    }

    /// Makes steps, invokes and stack queries apply to another thread, until the next stop. If that thread is
    /// running, all are stopped.
    pub async fn focus(&mut self, thread: ThreadId) -> Result<Stop> {
        let former = self.stop()?.thread;
        if former != thread {
            // Nothing is stopped for a thread that does not exist.
            self.connection.send(thread_reference::Status { thread }).await?;
            self.stop_other_threads().await?;
        }
        self.stop.as_mut().ok_or(Error::NotStopped)?.thread = thread;
        let place = match self.frame_place(0).await {
            Ok(place) => Some(place),
            Err(Error::NotFound(_)) => None,
            Err(error) => {
                self.stop.as_mut().ok_or(Error::NotStopped)?.thread = former;
                return Err(error);
            }
        };
        let stop = self.stop.as_mut().ok_or(Error::NotStopped)?;
        stop.place = place;
        Ok(stop.clone())
    }

    /// The live threads, with their names.
    pub async fn threads(&self) -> Result<Vec<(ThreadId, String)>> {
        let mut threads = Vec::new();
        for thread in self.connection.send(virtual_machine::AllThreads {}).await? {
            match self.thread_name(thread).await {
                Ok(name) => threads.push((thread, name)),
                // It has ended since it was listed.
                Err(error @ Error::Refused { .. }) if !error.means_vm_is_gone() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(threads)
    }

    /// The name that Java code has given a thread.
    pub async fn thread_name(&self, thread: ThreadId) -> Result<String> {
        self.connection.send(thread_reference::Name { thread }).await
    }

    /// Drops a frame and those inside it. The stop is then at the call, which will be made again.
    /// A replay goes back in time to it.
    pub async fn pop(&mut self, frame: usize) -> Result<Stop> {
        let thread = self.stop()?.thread;
        let frame = self.frame(frame).await?.id;
        self.connection.send_without_timeout(stack_frame::PopFrames { thread, frame }).await?;
        if self.connection.is_replay() {
            self.forget_present()?;
        }
        self.focus(thread).await
    }

    /// Keeps a VM that waits at its start there, even during a wait, until it is released.
    pub(crate) fn hold_start(&mut self) {
        self.start = Start::ToBeHeld;
    }

    pub(crate) async fn release_start(&mut self) -> Result<()> {
        match std::mem::replace(&mut self.start, Start::LetGo) {
            Start::Held(policy, thread) => self.undo_suspension(policy, thread).await,
            Start::LetGo | Start::ToBeHeld => Ok(()),
        }
    }

    /// Setting this flag gives up an evaluation's invoke, or pauses a script's wait.
    pub fn interrupt_flag(&self) -> Arc<AtomicBool> {
        self.interrupt.clone()
    }

    pub(crate) fn share_interrupt_flag(&mut self, flag: Arc<AtomicBool>) {
        self.interrupt = flag;
    }

    pub(crate) fn take_interrupt(&self) -> bool {
        self.interrupt.swap(false, Ordering::Relaxed)
    }

    /// Whether the VM announced its end, which one that crashes or is killed does not.
    pub(crate) fn ended_in_order(&self) -> bool {
        self.saw_vm_death
    }

    pub(crate) fn pending_events(&self) -> usize {
        self.events.waiting()
    }

    /// Waits a moment for a halt. During an invoke, another thread's stop is kept for later: it
    /// was made before the invoke began, and its suspension would hold the invoke up.
    pub(crate) async fn poll(&mut self) -> Result<Option<Halt>> {
        let is_free = self.stop.is_none() && self.invokes.is_empty();
        if let Some(next) = self.postponed.pop_front_if(|_| is_free) {
            self.take_up(next).await?;
        }
        if let Some(stop) = &self.stop {
            return Ok(Some(Halt::Stopped(stop.clone())));
        }
        match self.halt_within(POLL_INTERVAL).await? {
            Some(Halt::Stopped(stop))
                if self.invokes.last().is_some_and(|level| level.thread != stop.thread) =>
            {
                let stop = self.postpone().await?;
                self.postponed.push_back(stop);
                Ok(None)
            }
            halt => Ok(halt),
        }
    }

    pub(crate) fn can_invoke(&self) -> bool {
        self.stop.as_ref().is_some_and(|stop| {
            self.connection.is_fathom() || (stop.is_at_event() && self.invokes.is_empty())
        })
    }

    /// Gives the calls from now on so much time between them, or with `None` the usual time-out each.
    pub(crate) fn limit_calls(&mut self, time: Option<Duration>) {
        self.call_budget = time.map(|time| CallBudget { since: Instant::now(), time });
    }

    pub(crate) fn has_time_for_calls(&self) -> bool {
        self.call_budget.is_none_or(|budget| budget.since.elapsed() < budget.time)
    }

    pub(crate) fn begin_invocation(&mut self, invocation: Invocation) -> Result<()> {
        if !self.has_time_for_calls() {
            return Err(Error::Hung("the time for calls is used up".into()));
        }
        let reason = match self.stop()? {
            _ if self.can_invoke() => {
                return self.send_invoke(invocation, InvokeOptions::SINGLE_THREADED);
            }
            stop if stop.is_at_event() => "from inside another call",
            _ => "on a thread that no breakpoint or step has stopped",
        };
        Err(Error::Expression(format!("only Fathom can call a method {reason}")))
    }

    /// Like [`finish_invoke`](Self::finish_invoke), but one that takes too long is cancelled.
    pub(crate) async fn complete_invoke(&mut self) -> Result<Outcome> {
        let limit = self.call_budget.map_or(self.timeout(), |budget| budget.time);
        match self.outcome_within(limit).await? {
            Some(outcome) => Ok(outcome),
            None => Err(self.give_up_invoke().await?),
        }
    }

    /// Cancels the innermost invoke, and returns the error that says what it waited for.
    pub(crate) async fn give_up_invoke(&mut self) -> Result<Error> {
        let thread = self.invokes.last().ok_or(Error::NoInvoke)?.thread;
        let obstacle = self.describe_wait(thread).await?;
        let may_end = if self.connection.is_fathom() {
            let outcome = self.connection.send(fathom::CancelInvoke { thread }).await?;
            outcome != CancelOutcome::InNativeCode
        } else if self.waits_for_monitor(thread).await? {
            // An interrupt would not end that wait, and would be left for the program to find.
            false
        } else {
            self.connection.send(thread_reference::Interrupt { thread }).await?;
            true
        };
        let has_ended = may_end && self.outcome_within(UNWIND_TIME).await?.is_some();
        let fate = if has_ended { "It was cancelled" } else { "The VM could not cancel it" };
        let name = self.thread_label(thread).await?;
        Ok(Error::Hung(format!("on thread \"{name}\", {obstacle}. {fate}")))
    }

    async fn waits_for_monitor(&self, thread: ThreadId) -> Result<bool> {
        let status = self.connection.send(thread_reference::Status { thread }).await?.status;
        Ok(status == ThreadStatus::Monitor)
    }

    /// Lets the other threads run beside an invoke that could not be cancelled, since it may wait for one of them. When
    /// it returns, only its own thread stops. False if there is no such invoke, or this has been done.
    pub(crate) async fn abandon_invoke(&mut self) -> Result<bool> {
        let is_running = self.stop.is_none();
        let level = self.invokes.last_mut().filter(|level| is_running && !level.is_abandoned);
        let Some(level) = level else { return Ok(false) };
        level.is_abandoned = true;
        if let Some(stop) = level.begun_at.as_mut().filter(|stop| !stop.is_alone()) {
            stop.policy = SuspendPolicy::EventThread;
            self.connection.send(virtual_machine::Resume {}).await?;
        }
        Ok(true)
    }

    async fn outcome_within(&mut self, limit: Duration) -> Result<Option<Outcome>> {
        let start = Instant::now();
        while start.elapsed() < limit {
            if start.elapsed() > GRACE_TIME && self.take_interrupt() {
                break;
            }
            match self.poll().await? {
                Some(Halt::Stopped(_)) => self.resume().await?,
                Some(Halt::Returned(outcome)) => return Ok(Some(outcome)),
                Some(Halt::Exited(status)) => return Err(self.exited(status)),
                None => {}
            }
        }
        Ok(None)
    }

    async fn likeliest_thread(&self) -> Result<ThreadId> {
        let mut threads = self.threads().await?;
        threads.sort_by_key(|(_, name)| name == "main");
        for (thread, name) in threads.iter().rev() {
            let frames = self.connection.send(thread_reference::FrameCount { thread: *thread });
            if name == "main" || frames.await.is_ok_and(|count| count > 0) {
                return Ok(*thread);
            }
        }
        threads.first().map(|first| first.0).ok_or_else(|| Error::NotFound("thread".into()))
    }
}
