//! Starts, resumes and ends a session, and handles the VM's events while it waits.
//!
//! Every suspension that the VM reports is undone exactly once: by [`Session::resume`] for a stop,
//! and at once for the session's own events. Events are handled only during a wait, so a class with
//! a deferred breakpoint finishes loading only while the caller is waiting.

use std::process::ExitStatus;
use std::time::Duration;

use fathom_protocol::commands::{thread_reference, virtual_machine};
use fathom_protocol::{Event, RequestId, SuspendPolicy, ThreadId};
use tokio::time::Instant;

use super::state::{Level, MainThread, Start};
use crate::error::within;
use crate::{Connection, Error, EventSet, Halt, Launch, Process, Result, Session, Stop};

impl Session {
    /// Starts a program, and returns with it stopped before its main class is loaded.
    pub async fn launch(launch: Launch) -> Result<Self> {
        let (connection, events, process) = launch.start().await?;
        Self { process: Some(process), ..Self::new(connection, events) }.at_start().await
    }

    /// Waits for a VM that was started with `suspend=y` to stop there.
    pub(crate) async fn at_start(self) -> Result<Self> {
        let mut session = self;
        match within(session.timeout(), "the VM to start", session.events.next()).await {
            Ok(set) => session.enter_stop(set).await?,
            Err(error) => {
                let status = session.exit_status(error).await?;
                return Err(session.exited(status));
            }
        };
        Ok(session)
    }

    /// Attaches to a VM as [`Connection::attach`] does.
    pub async fn attach(address: &str, wait: Duration) -> Result<Self> {
        let (connection, events) = Connection::attach(address, wait).await?;
        Ok(Self::new(connection, events))
    }

    /// Lets a stopped program go on.
    pub async fn resume(&mut self) -> Result<()> {
        let Some(stop) = self.stop.take() else { return Ok(()) };
        if let Some(next) = self.postponed.pop_front_if(|_| self.invokes.is_empty()) {
            self.take_up(next).await?;
        }
        self.undo_suspension(stop.policy, stop.thread).await
    }

    /// Waits for the program to halt, unless it is stopped already. After a time-out it is still
    /// running, and can be waited for again.
    pub async fn wait(&mut self) -> Result<Halt> {
        self.wait_since(Instant::now(), "a stop").await
    }

    pub(super) async fn wait_since(&mut self, start: Instant, awaited: &str) -> Result<Halt> {
        if let Some(stop) = &self.stop {
            return Ok(Halt::Stopped(stop.clone()));
        }
        let after = self.timeout();
        let halt = self.halt_within(after.saturating_sub(start.elapsed())).await?;
        halt.ok_or_else(|| Error::Timeout { awaited: awaited.into(), after })
    }

    pub(super) async fn halt_within(&mut self, limit: Duration) -> Result<Option<Halt>> {
        match self.next_halt(limit).await {
            Err(error) => Ok(Some(Halt::Exited(self.exit_status(error).await?))),
            halt => halt,
        }
    }

    /// Resumes and waits.
    pub async fn run(&mut self) -> Result<Halt> {
        self.resume().await?;
        self.wait().await
    }

    /// Resumes and waits for a stop. Any other halt is an error.
    pub async fn run_to_stop(&mut self) -> Result<Stop> {
        let halt = self.run().await?;
        self.expect_stop(halt)
    }

    /// Lets the program run to its end, passing over every stop.
    pub async fn run_to_exit(&mut self) -> Result<Option<ExitStatus>> {
        let start = Instant::now();
        loop {
            self.resume().await?;
            if let Halt::Exited(status) = self.wait_since(start, "the program to end").await? {
                return Ok(status);
            }
        }
    }

    /// Leaves the program running without a debugger. A launched one lives as long as the returned
    /// process is kept.
    pub async fn detach(self) -> Result<Option<Process>> {
        unless_gone(self.connection.send(virtual_machine::Dispose {}).await)?;
        Ok(self.process)
    }

    /// The time-out is noticed only between event sets, so that none is left half handled.
    async fn next_halt(&mut self, limit: Duration) -> Result<Option<Halt>> {
        let start = Instant::now();
        loop {
            // The events that an invoke caused arrive before its reply, and are handled before it.
            if self.events.is_empty()
                && let Some(outcome) = self.take_finished_invoke()
            {
                return outcome.map(Halt::Returned).map(Some);
            }
            let Some(left) = limit.checked_sub(start.elapsed()) else {
                return Ok(None);
            };
            tokio::select! {
                biased;
                set = self.events.next() => {
                    if let Some(stop) = self.handle(set?).await? {
                        return Ok(Some(Halt::Stopped(stop)));
                    }
                }
                () = innermost_reply(&mut self.invokes) => {}
                () = tokio::time::sleep(left) => {}
            }
        }
    }

    /// Deals with the session's own events. The set is a stop if it suspends and others remain.
    pub(super) async fn handle(&mut self, set: EventSet) -> Result<Option<Stop>> {
        let mut policy = set.suspend_policy;
        let thread = set.events.iter().find_map(Event::thread).unwrap_or_default();
        let mut events = Vec::new();
        for event in set.events {
            match event {
                Event::VmStart { .. } if matches!(self.start, Start::ToBeHeld) => {
                    self.start = Start::Held(policy, thread);
                    policy = SuspendPolicy::None;
                }
                Event::VmStart { .. } => {}
                Event::VmDeath { request: RequestId::NULL } => self.saw_vm_death = true,
                Event::Breakpoint { request, thread, .. }
                    if self.main_thread == MainThread::Watched(request) =>
                {
                    self.main_threw(request, thread).await?;
                }
                event if self.recording.contains(&event.request()) => self.recorded.push(event),
                Event::ClassPrepare { request, class, .. } if self.breakpoints.defers(request) => {
                    self.class_loaded(request, class).await?;
                }
                event => events.push(event),
            }
        }
        if events.is_empty() || policy == SuspendPolicy::None {
            self.undo_suspension(policy, thread).await?;
            return Ok(None);
        }
        self.enter_stop(EventSet { suspend_policy: policy, events }).await.map(Some)
    }

    async fn enter_stop(&mut self, set: EventSet) -> Result<Stop> {
        let thread = set.events.iter().find_map(Event::thread).unwrap_or_default();
        self.symbols.forget_lines();
        let place = match set.events.iter().find_map(Event::location) {
            Some(location) => Some(self.place(location).await?),
            None => None,
        };
        let is_at_end = set.events.iter().any(|event| matches!(event, Event::VmDeath { .. }));
        let stop =
            Stop { thread, place, events: set.events, is_at_end, policy: set.suspend_policy };
        Ok(self.stop.insert(stop).clone())
    }

    pub(super) async fn undo_suspension(
        &self,
        policy: SuspendPolicy,
        thread: ThreadId,
    ) -> Result<()> {
        unless_gone(match policy {
            SuspendPolicy::None => Ok(()),
            SuspendPolicy::EventThread => {
                self.connection.send(thread_reference::Resume { thread }).await
            }
            SuspendPolicy::All => self.connection.send(virtual_machine::Resume {}).await,
        })
    }

    /// Turns an error that came of the program's end into its status, and returns any other.
    pub(crate) async fn exit_status(&mut self, error: Error) -> Result<Option<ExitStatus>> {
        if !error.means_vm_is_gone() {
            return Err(error);
        }
        self.invokes.clear();
        self.stop = None;
        while !self.events.is_empty() {
            let is_death = |event: &Event| matches!(event, Event::VmDeath { .. });
            self.saw_vm_death |= self.events.next().await?.events.iter().any(is_death);
        }
        match &self.process {
            Some(process) => process.wait(self.timeout()).await.map(Some),
            None if self.saw_vm_death || error.code().is_some() => Ok(None),
            None => Err(error),
        }
    }

    pub(super) fn expect_stop(&self, halt: Halt) -> Result<Stop> {
        match halt {
            Halt::Stopped(stop) => Ok(stop),
            Halt::Returned(_) => Err(Error::InvokeReturned),
            Halt::Exited(status) => Err(self.exited(status)),
        }
    }

    pub(super) fn exited(&self, status: Option<ExitStatus>) -> Error {
        let stderr = self.process().map(|process| process.output().stderr_text());
        Error::Exited { status, stderr: stderr.unwrap_or_default() }
    }
}

/// A program that is let go may end before the reply is sent. The next wait reports that.
fn unless_gone(result: Result<()>) -> Result<()> {
    match result {
        Err(error) if error.means_vm_is_gone() => Ok(()),
        result => result,
    }
}

/// Completes when the innermost invoke's reply has just been stored in its level.
async fn innermost_reply(levels: &mut [Level]) {
    match levels.last_mut() {
        Some(level) if level.reply.is_none() => level.reply = Some(level.pending.as_mut().await),
        _ => std::future::pending().await,
    }
}
