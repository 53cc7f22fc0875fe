//! Runs the program from one stop to the next, following one thread at a time.
//!
//! The driver reads the session's events itself and keeps none, because a move can raise millions.
//! Between moves the VM is suspended exactly once. Any other event's suspension is undone as soon as
//! that event is read.

use std::pin::pin;
use std::time::Duration;

use fathom_protocol::commands::virtual_machine;
use fathom_protocol::{
    Event, EventKind, Location, Modifier, ReferenceTypeId, SuspendPolicy, ThreadId,
};
use tokio::time::{Instant, sleep_until, timeout_at};

use super::code::is_stoppable;
use super::handover::Handover;
use super::moves::StepKind;
use super::requests::{Request, Requests};
use super::shadow_stack::ShadowStack;
use crate::session::outside_jdk;
use crate::{Error, EventSet, Result, Session};

/// How long a move lasts before other threads may take over, as it may be waiting for them.
const HANDOVER_DELAY: Duration = Duration::from_millis(50);

/// An untraced run whose lines are not reached often enough ends after this long.
const UNTRACED_TIME_LIMIT: Duration = Duration::from_secs(2);

/// A step over or out is cut short after this many calls, or one move could pass over the program.
const MAX_CALLS: i32 = 64;

/// Why the program stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Arrival {
    Step,
    Breakpoint,
    /// The step was cut short at the entry of a method.
    Call,
    /// Another thread took over, and the move was abandoned.
    HandedOver,
}

pub(super) struct Driver<'a> {
    pub session: &'a mut Session,
    /// The followed thread, or null while there is none.
    pub thread: ThreadId,
    pub shadow: ShadowStack,
    tracing: Vec<Request>,
    /// The requests that end the current move.
    goals: Vec<Request>,
    /// The kind of the latest step.
    kind: StepKind,
    pub requests: Requests,
    pub handover: Handover,
}

impl<'a> Driver<'a> {
    /// Takes over a suspended VM. Without a thread, it waits for the first that it can follow.
    pub async fn new(session: &'a mut Session, thread: Option<ThreadId>) -> Result<Self> {
        let requests = Requests(session.connection().clone());
        let mut driver = Self {
            session,
            thread: ThreadId::NULL,
            shadow: ShadowStack::default(),
            tracing: Vec::new(),
            goals: Vec::new(),
            kind: StepKind::Into,
            handover: Handover::new(requests.clone()),
            requests,
        };
        driver.requests.set(EventKind::ThreadStart, SuspendPolicy::EventThread, Vec::new()).await?;
        driver.requests.set(EventKind::ThreadDeath, SuspendPolicy::EventThread, Vec::new()).await?;
        match thread {
            Some(thread) => driver.follow(thread).await?,
            None => driver.follow_any().await?,
        }
        Ok(driver)
    }

    /// Resumes until some thread runs the program's code, and follows that one.
    pub async fn follow_any(&mut self) -> Result<()> {
        self.clear_goals().await?;
        self.arm_other_threads().await?;
        self.run().await.map(drop)
    }

    /// Runs with no step or trace in force, until a thread reaches one of the places for the
    /// `count`th time, and follows that thread. False if the program had to be paused instead.
    pub async fn run_untraced(&mut self, places: &[Location], count: i32) -> Result<bool> {
        self.follow(ThreadId::NULL).await?;
        self.handover.disarm_all().await?;
        for &location in places {
            let modifiers = vec![Modifier::LocationOnly { location }, Modifier::Count { count }];
            let request =
                self.requests.set(EventKind::Breakpoint, SuspendPolicy::All, modifiers).await?;
            self.goals.push(request);
        }
        self.requests.resume().await?;
        let deadline = deadline(UNTRACED_TIME_LIMIT.min(self.session.timeout()));
        while let Ok(set) = timeout_at(deadline, self.session.events().next()).await {
            let set = set?;
            let is_goal = |event: &&Event| self.goals.contains(&(event.kind(), event.request()));
            if let Some(thread) = set.events.iter().find(is_goal).and_then(Event::thread) {
                return self.follow(thread).await.map(|()| true);
            }
            if set.events.iter().any(|event| event.kind() == EventKind::VmDeath) {
                return Err(Error::Exited { status: None, stderr: String::new() });
            }
            self.requests.release(&set).await?;
            if Instant::now() >= deadline {
                break;
            }
        }
        self.requests.suspend().await?;
        Ok(false)
    }

    /// Steps the followed thread, but no further than the breakpoint.
    pub async fn step(&mut self, kind: StepKind, breakpoint: Option<Location>) -> Result<Arrival> {
        if let Some(location) = breakpoint {
            let request = self.break_at(location).await?;
            self.goals.push(request);
        }
        if matches!(kind, StepKind::Over | StepKind::Out) {
            self.stop_after_calls(MAX_CALLS).await?;
        }
        self.kind = kind;
        let request = self.requests.step(self.thread, kind).await?;
        self.goals.push(request);
        self.run().await
    }

    pub async fn break_at(&self, location: Location) -> Result<Request> {
        let modifiers =
            vec![Modifier::LocationOnly { location }, Modifier::ThreadOnly { thread: self.thread }];
        self.requests.set(EventKind::Breakpoint, SuspendPolicy::All, modifiers).await
    }

    /// Waits for an invoke's reply. Gives none if the invoke stops at `breakpoint` first.
    pub async fn await_invoke<T>(
        &mut self,
        reply: impl Future<Output = Result<T>>,
        breakpoint: Option<Request>,
    ) -> Result<Option<T>> {
        let after = self.session.timeout();
        let deadline = deadline(after);
        let mut reply = pin!(reply);
        loop {
            let set = tokio::select! {
                biased;
                set = self.session.events().next() => set?,
                reply = &mut reply => return reply.map(Some),
                () = sleep_until(deadline) => {
                    return Err(Error::Timeout { awaited: "an invoke to return".into(), after });
                }
            };
            if set.events.iter().any(|event| Some((event.kind(), event.request())) == breakpoint) {
                return Ok(None);
            }
            self.observe(&set).await?;
            self.requests.release(&set).await?;
        }
    }

    /// Lets any thread but the followed one take over.
    pub async fn arm_other_threads(&mut self) -> Result<()> {
        let threads = self.session.connection().send(virtual_machine::AllThreads {}).await?;
        for thread in threads.into_iter().filter(|&thread| thread != self.thread) {
            self.handover.arm(thread).await?;
        }
        Ok(())
    }

    async fn run(&mut self) -> Result<Arrival> {
        self.requests.resume().await?;
        let limit = self.session.timeout();
        let mut arrival = self.wait(HANDOVER_DELAY).await?;
        if arrival.is_none() {
            self.arm_while_running().await?;
            arrival = self.wait(limit / 2).await?;
        }
        if arrival.is_none() {
            // The step may be out of a loop that never ends, so its own thread is armed too.
            self.follow(ThreadId::NULL).await?;
            self.arm_while_running().await?;
            arrival = self.wait(limit / 2).await?;
        }
        self.clear_goals().await?;
        let awaited = "any thread to run code outside the JDK".into();
        arrival.ok_or(Error::Timeout { awaited, after: limit })
    }

    async fn wait(&mut self, limit: Duration) -> Result<Option<Arrival>> {
        let deadline = deadline(limit);
        while Instant::now() < deadline {
            let Ok(set) = timeout_at(deadline, self.session.events().next()).await else { break };
            let set = set?;
            if let Some(thread) = self.observe(&set).await? {
                self.follow(thread).await?;
                return Ok(Some(Arrival::HandedOver));
            }
            let reached = |kind| {
                let mut requests = set.events.iter().map(Event::request);
                requests.any(|request| self.goals.contains(&(kind, request)))
            };
            let [is_step, is_breakpoint, is_call] =
                [EventKind::SingleStep, EventKind::Breakpoint, EventKind::MethodEntry].map(reached);
            if is_step {
                self.goals.retain(|(kind, _)| *kind != EventKind::SingleStep);
                if !self.step_past_bridge(&set).await? {
                    return Ok(Some(Arrival::Step));
                }
            }
            if is_breakpoint {
                return Ok(Some(Arrival::Breakpoint));
            }
            if is_call && let Some(location) = set.events.iter().find_map(Event::location) {
                self.goals.retain(|(kind, _)| *kind != EventKind::MethodEntry);
                if is_stoppable(&self.session.place(location).await?) {
                    return Ok(Some(Arrival::Call));
                }
                self.stop_after_calls(1).await?;
            }
            self.requests.release(&set).await?;
        }
        Ok(None)
    }

    /// Steps on if a step has ended in a bridge method, as a replay script will.
    async fn step_past_bridge(&mut self, set: &EventSet) -> Result<bool> {
        let Some(location) = set.events.iter().find_map(Event::location) else { return Ok(false) };
        if !self.session.place(location).await?.is_bridge {
            return Ok(false);
        }
        let kind = match self.kind {
            StepKind::Bytecode => StepKind::Bytecode,
            StepKind::Into if location.index == 0 => StepKind::Into,
            _ => StepKind::Out,
        };
        let request = self.requests.step(self.thread, kind).await?;
        self.goals.push(request);
        Ok(true)
    }

    async fn stop_after_calls(&mut self, count: i32) -> Result<()> {
        let mut modifiers = vec![Modifier::ThreadOnly { thread: self.thread }];
        modifiers.extend(outside_jdk());
        modifiers.push(Modifier::Count { count });
        let request =
            self.requests.set(EventKind::MethodEntry, SuspendPolicy::All, modifiers).await?;
        self.goals.push(request);
        Ok(())
    }

    /// Updates the shadow stack and the armed threads. Returns a thread that takes over.
    async fn observe(&mut self, set: &EventSet) -> Result<Option<ThreadId>> {
        let mut accepted = None;
        for event in &set.events {
            let is_traced = self.tracing.contains(&(event.kind(), event.request()));
            match *event {
                Event::MethodEntry { location, .. } if is_traced => self.shadow.enter(location),
                Event::MethodExit { location, .. } if is_traced => self.shadow.exit(location),
                Event::Exception { .. } if is_traced => self.shadow.throw(),
                Event::SingleStep { thread, request, .. }
                    if self.handover.accept(thread, request) =>
                {
                    accepted = Some(thread);
                }
                Event::ThreadStart { thread, .. } if thread != self.thread => {
                    self.handover.arm(thread).await?
                }
                Event::ThreadDeath { thread, .. } => self.forget(thread).await?,
                Event::VmDeath { .. } => {
                    return Err(Error::Exited { status: None, stderr: String::new() });
                }
                _ => {}
            }
        }
        Ok(accepted)
    }

    async fn follow(&mut self, thread: ThreadId) -> Result<()> {
        self.clear_goals().await?;
        for request in std::mem::take(&mut self.tracing) {
            self.requests.clear(request).await?;
        }
        self.thread = thread;
        if thread.is_null() {
            return Ok(());
        }
        let throws =
            Modifier::ExceptionOnly { class: ReferenceTypeId::NULL, caught: true, uncaught: true };
        for (kind, mut modifiers) in [
            (EventKind::MethodEntry, outside_jdk().collect()),
            (EventKind::MethodExit, outside_jdk().collect()),
            (EventKind::Exception, vec![throws]),
        ] {
            modifiers.insert(0, Modifier::ThreadOnly { thread });
            let request = self.requests.set(kind, SuspendPolicy::None, modifiers).await?;
            self.tracing.push(request);
        }
        Ok(())
    }

    async fn forget(&mut self, dead: ThreadId) -> Result<()> {
        self.handover.disarm(dead).await?;
        if dead == self.thread {
            self.arm_while_running().await?;
            self.follow(ThreadId::NULL).await?;
        }
        Ok(())
    }

    async fn arm_while_running(&mut self) -> Result<()> {
        self.requests.suspend().await?;
        self.arm_other_threads().await?;
        self.requests.resume().await
    }

    async fn clear_goals(&mut self) -> Result<()> {
        for request in std::mem::take(&mut self.goals) {
            self.requests.clear(request).await?;
        }
        Ok(())
    }
}

/// The limit is capped at a year, so that the addition cannot overflow.
fn deadline(limit: Duration) -> Instant {
    Instant::now() + limit.min(Duration::from_hours(365 * 24))
}
