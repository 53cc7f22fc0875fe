//! Steps, and requests for any other event.

use fathom_protocol::commands::event_request;
use fathom_protocol::{Event, EventKind, Modifier, RequestId, StepDepth, StepSize, SuspendPolicy};

use super::jdk::JDK_CLASSES;
use crate::{Halt, Result, Session, Stop};

/// What happens when a requested event occurs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// All threads stop.
    Stop,
    /// The program runs on, and the event is kept for [`Session::take_recorded`].
    Record,
}

/// A step of the stopped thread. The constants go by lines and may end in any class.
#[derive(Clone, Debug)]
pub struct Step {
    pub(super) depth: StepDepth,
    pub(super) size: StepSize,
    pub(super) skipped: Vec<String>,
}

impl Step {
    /// To the next line, entering calls.
    pub const INTO: Self = Self::new(StepDepth::Into, StepSize::Line);
    /// To the next line of this method or its caller.
    pub const OVER: Self = Self::new(StepDepth::Over, StepSize::Line);
    /// To the caller.
    pub const OUT: Self = Self::new(StepDepth::Out, StepSize::Line);

    /// A step of any depth and size.
    pub const fn new(depth: StepDepth, size: StepSize) -> Self {
        Self { depth, size, skipped: Vec::new() }
    }

    /// Does not end in classes that match, such as `pkg.*` or `*Test`.
    pub fn skipping(mut self, patterns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.skipped.extend(patterns.into_iter().map(Into::into));
        self
    }

    /// Does not end in the JDK's classes.
    pub fn skipping_jdk(self) -> Self {
        self.skipping(JDK_CLASSES)
    }
}

impl Session {
    /// Steps, and waits for the stop. Any other halt is an error.
    pub async fn step(&mut self, step: Step) -> Result<Stop> {
        let halt = self.step_to_halt(step).await?;
        self.expect_stop(halt)
    }

    /// Steps and waits. Whatever halts the program first, the step is then over.
    pub async fn step_to_halt(&mut self, step: Step) -> Result<Halt> {
        let request = self.request_step(step).await?;
        let halt = self.run().await;
        let is_spent = match &halt {
            Ok(Halt::Stopped(stop)) => stop.events.iter().any(|event| event.request() == request),
            Ok(Halt::Exited(_)) => true,
            _ => false,
        };
        if !is_spent {
            let cancelled = self.cancel(EventKind::SingleStep, request).await;
            return halt.and_then(|halt| cancelled.map(|()| halt));
        }
        halt
    }

    pub(crate) async fn request_step(&mut self, step: Step) -> Result<RequestId> {
        let Step { depth, size, skipped } = step;
        let mut modifiers = vec![Modifier::Step { thread: self.stop()?.thread, size, depth }];
        modifiers.extend(skipped.into_iter().map(|pattern| Modifier::ClassExclude { pattern }));
        modifiers.push(Modifier::Count { count: 1 });
        self.request_like_stop(EventKind::SingleStep, modifiers).await
    }

    /// Asks for events that stop the same threads as the present stop does.
    pub(crate) async fn request_like_stop(
        &self,
        kind: EventKind,
        modifiers: Vec<Modifier>,
    ) -> Result<RequestId> {
        let suspend_policy = self.stop()?.policy;
        self.connection.send(event_request::Set { kind, suspend_policy, modifiers }).await
    }

    /// Asks for events of any kind, such as method entries and exits, or exceptions.
    pub async fn request(
        &mut self,
        kind: EventKind,
        action: Action,
        modifiers: Vec<Modifier>,
    ) -> Result<RequestId> {
        let suspend_policy = match action {
            Action::Stop => SuspendPolicy::All,
            Action::Record => SuspendPolicy::None,
        };
        let request =
            self.connection.send(event_request::Set { kind, suspend_policy, modifiers }).await?;
        if action == Action::Record {
            self.recording.insert(request);
        }
        Ok(request)
    }

    /// Withdraws a request. Events that the VM has sent for it already still count.
    pub async fn cancel(&mut self, kind: EventKind, request: RequestId) -> Result<()> {
        self.connection.send(event_request::Clear { kind, request }).await
    }

    /// The events recorded up to the latest halt, oldest first, which are then forgotten.
    pub fn take_recorded(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.recorded)
    }
}
