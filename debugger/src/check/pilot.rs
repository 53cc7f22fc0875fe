//! Runs the program from one stop to the next, and decides which thread the walk follows.
//!
//! The pilot takes the session's events itself, because a move can raise millions and none is
//! kept. Between moves the VM is suspended once on the pilot's behalf; any other event's suspension
//! is undone when that event is read. A thread other than the followed one may hold an *invitation*:
//! a step that ends when it next runs the program's code, and hands it the walk.

use std::collections::HashMap;
use std::pin::pin;
use std::time::Duration;

use fathom_protocol::commands::{event_request, thread_reference, virtual_machine};
use fathom_protocol::{
    Event, EventKind, Location, Modifier, ReferenceTypeId, RequestId, SuspendPolicy, ThreadId,
};
use tokio::time::{Instant, sleep_until, timeout_at};

use super::code::is_stoppable;
use super::ledger::Ledger;
use super::moves::StepKind;
use crate::session::outside_jdk;
use crate::{Error, EventSet, Result, Session};

/// How long a move lasts before the other threads are invited, as it may be waiting for them.
const PATIENCE: Duration = Duration::from_millis(50);

/// A stretch whose lines are not reached often enough ends after this long.
const LONGEST_STRETCH: Duration = Duration::from_secs(2);

/// A step over or out is cut short after this many calls, or one move could pass over the program.
const MAX_CALLS: i32 = 64;

/// An event request that is still set.
pub(super) type Request = (EventKind, RequestId);

/// Why the program stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Arrival {
    Step,
    Breakpoint,
    /// The step was cut short at the entry of a method.
    Call,
    /// An invited thread took over, and the move was given up.
    Invited,
}

pub(super) struct Pilot<'a> {
    pub session: &'a mut Session,
    /// The followed thread, or null while there is none.
    pub thread: ThreadId,
    pub ledger: Ledger,
    tracing: Vec<Request>,
    /// The requests that end the current move.
    goals: Vec<Request>,
    /// That of the latest step.
    kind: StepKind,
    invitations: HashMap<ThreadId, RequestId>,
}

impl<'a> Pilot<'a> {
    /// Takes over a suspended VM. Without a thread, it waits for the first that it can follow.
    pub async fn new(session: &'a mut Session, thread: Option<ThreadId>) -> Result<Self> {
        let mut pilot = Self {
            session,
            thread: ThreadId::NULL,
            ledger: Ledger::default(),
            tracing: Vec::new(),
            goals: Vec::new(),
            kind: StepKind::Into,
            invitations: HashMap::new(),
        };
        pilot.set(EventKind::ThreadStart, SuspendPolicy::EventThread, Vec::new()).await?;
        pilot.set(EventKind::ThreadDeath, SuspendPolicy::EventThread, Vec::new()).await?;
        match thread {
            Some(thread) => pilot.follow(thread).await?,
            None => pilot.follow_any().await?,
        }
        Ok(pilot)
    }

    /// Resumes until some thread runs the program's code, and follows that one.
    pub async fn follow_any(&mut self) -> Result<()> {
        self.clear_goals().await?;
        self.invite_others().await?;
        self.run().await.map(drop)
    }

    /// Runs with no step or trace in force, until a thread reaches one of the places for the
    /// `count`th time, and follows that thread. False if the program had to be paused instead.
    pub async fn run_untraced(&mut self, places: &[Location], count: i32) -> Result<bool> {
        self.follow(ThreadId::NULL).await?;
        for request in std::mem::take(&mut self.invitations).into_values() {
            self.clear((EventKind::SingleStep, request)).await?;
        }
        for &location in places {
            let modifiers = vec![Modifier::LocationOnly { location }, Modifier::Count { count }];
            let request = self.set(EventKind::Breakpoint, SuspendPolicy::All, modifiers).await?;
            self.goals.push(request);
        }
        self.resume().await?;
        let deadline = deadline(LONGEST_STRETCH.min(self.session.timeout()));
        while let Ok(set) = timeout_at(deadline, self.session.events().next()).await {
            let set = set?;
            let is_goal = |event: &&Event| self.goals.contains(&(event.kind(), event.request()));
            if let Some(thread) = set.events.iter().find(is_goal).and_then(Event::thread) {
                return self.follow(thread).await.map(|()| true);
            }
            if set.events.iter().any(|event| event.kind() == EventKind::VmDeath) {
                return Err(Error::Exited { status: None, stderr: String::new() });
            }
            self.release(&set).await?;
            if Instant::now() >= deadline {
                break;
            }
        }
        self.session.connection().send(virtual_machine::Suspend {}).await?;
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
        let request = self.request_step(self.thread, kind).await?;
        self.goals.push(request);
        self.run().await
    }

    pub async fn break_at(&self, location: Location) -> Result<Request> {
        let modifiers =
            vec![Modifier::LocationOnly { location }, Modifier::ThreadOnly { thread: self.thread }];
        self.set(EventKind::Breakpoint, SuspendPolicy::All, modifiers).await
    }

    pub async fn clear(&self, (kind, request): Request) -> Result<()> {
        self.session.connection().send(event_request::Clear { kind, request }).await
    }

    pub async fn resume(&self) -> Result<()> {
        self.session.connection().send(virtual_machine::Resume {}).await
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
            self.note(&set).await?;
            self.release(&set).await?;
        }
    }

    pub async fn invite_others(&mut self) -> Result<()> {
        for thread in self.session.connection().send(virtual_machine::AllThreads {}).await? {
            self.invite(thread).await?;
        }
        Ok(())
    }

    async fn run(&mut self) -> Result<Arrival> {
        self.resume().await?;
        let limit = self.session.timeout();
        let mut arrival = self.wait(PATIENCE).await?;
        if arrival.is_none() {
            self.invite_while_running().await?;
            arrival = self.wait(limit / 2).await?;
        }
        if arrival.is_none() {
            // The step may be out of a loop that never ends, so its own thread is invited too.
            self.follow(ThreadId::NULL).await?;
            self.invite_while_running().await?;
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
            if let Some(thread) = self.note(&set).await? {
                self.follow(thread).await?;
                return Ok(Some(Arrival::Invited));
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
            self.release(&set).await?;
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
        let request = self.request_step(self.thread, kind).await?;
        self.goals.push(request);
        Ok(true)
    }

    async fn stop_after_calls(&mut self, count: i32) -> Result<()> {
        let mut modifiers = vec![Modifier::ThreadOnly { thread: self.thread }];
        modifiers.extend(outside_jdk());
        modifiers.push(Modifier::Count { count });
        let request = self.set(EventKind::MethodEntry, SuspendPolicy::All, modifiers).await?;
        self.goals.push(request);
        Ok(())
    }

    /// Keeps the ledger and the invitations up to date. Returns a thread that has accepted one.
    async fn note(&mut self, set: &EventSet) -> Result<Option<ThreadId>> {
        let mut accepted = None;
        for event in &set.events {
            let is_traced = self.tracing.contains(&(event.kind(), event.request()));
            match *event {
                Event::MethodEntry { location, .. } if is_traced => self.ledger.enter(location),
                Event::MethodExit { location, .. } if is_traced => self.ledger.exit(location),
                Event::Exception { .. } if is_traced => self.ledger.throw(),
                Event::SingleStep { thread, request, .. }
                    if self.invitations.get(&thread) == Some(&request) =>
                {
                    self.invitations.remove(&thread);
                    accepted = Some(thread);
                }
                Event::ThreadStart { thread, .. } => self.invite(thread).await?,
                Event::ThreadDeath { thread, .. } => self.forget(thread).await?,
                Event::VmDeath { .. } => {
                    return Err(Error::Exited { status: None, stderr: String::new() });
                }
                _ => {}
            }
        }
        Ok(accepted)
    }

    async fn release(&self, set: &EventSet) -> Result<()> {
        match (set.suspend_policy, set.events.iter().find_map(Event::thread)) {
            (SuspendPolicy::All, _) => self.resume().await,
            (SuspendPolicy::EventThread, Some(thread)) => {
                self.session.connection().send(thread_reference::Resume { thread }).await
            }
            _ => Ok(()),
        }
    }

    async fn follow(&mut self, thread: ThreadId) -> Result<()> {
        self.clear_goals().await?;
        for request in std::mem::take(&mut self.tracing) {
            self.clear(request).await?;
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
            let request = self.set(kind, SuspendPolicy::None, modifiers).await?;
            self.tracing.push(request);
        }
        Ok(())
    }

    async fn forget(&mut self, dead: ThreadId) -> Result<()> {
        if let Some(request) = self.invitations.remove(&dead) {
            self.clear((EventKind::SingleStep, request)).await?;
        }
        if dead == self.thread {
            self.invite_while_running().await?;
            self.follow(ThreadId::NULL).await?;
        }
        Ok(())
    }

    async fn invite_while_running(&mut self) -> Result<()> {
        self.session.connection().send(virtual_machine::Suspend {}).await?;
        self.invite_others().await?;
        self.resume().await
    }

    async fn invite(&mut self, thread: ThreadId) -> Result<()> {
        if thread == self.thread || self.invitations.contains_key(&thread) {
            return Ok(());
        }
        match self.request_step(thread, StepKind::Into).await {
            Ok((_, request)) => drop(self.invitations.insert(thread, request)),
            // The thread has ended since it was listed.
            Err(error @ Error::Refused { .. }) if !error.means_vm_is_gone() => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    async fn clear_goals(&mut self) -> Result<()> {
        for request in std::mem::take(&mut self.goals) {
            self.clear(request).await?;
        }
        Ok(())
    }

    async fn request_step(&self, thread: ThreadId, kind: StepKind) -> Result<Request> {
        let (size, depth) = kind.size_and_depth();
        let mut modifiers = vec![Modifier::Step { thread, size, depth }];
        modifiers.extend(outside_jdk());
        modifiers.push(Modifier::Count { count: 1 });
        self.set(EventKind::SingleStep, SuspendPolicy::All, modifiers).await
    }

    async fn set(
        &self,
        kind: EventKind,
        suspend_policy: SuspendPolicy,
        modifiers: Vec<Modifier>,
    ) -> Result<Request> {
        let command = event_request::Set { kind, suspend_policy, modifiers };
        Ok((kind, self.session.connection().send(command).await?))
    }
}

/// A limit too long for the clock means a year.
fn deadline(limit: Duration) -> Instant {
    Instant::now() + limit.min(Duration::from_hours(365 * 24))
}
