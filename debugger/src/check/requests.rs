//! The JDWP commands that control execution, sent past the session's own bookkeeping.

use fathom_protocol::commands::{event_request, thread_reference, virtual_machine};
use fathom_protocol::{Event, EventKind, Modifier, RequestId, SuspendPolicy, ThreadId};

use super::moves::StepKind;
use crate::session::outside_jdk;
use crate::{Connection, EventSet, Result};

/// An event request that is still set.
pub(super) type Request = (EventKind, RequestId);

#[derive(Clone)]
pub(super) struct Requests(pub Connection);

impl Requests {
    pub async fn set(
        &self,
        kind: EventKind,
        suspend_policy: SuspendPolicy,
        modifiers: Vec<Modifier>,
    ) -> Result<Request> {
        Ok((kind, self.0.send(event_request::Set { kind, suspend_policy, modifiers }).await?))
    }

    /// Asks for one step that ends outside the JDK.
    pub async fn step(&self, thread: ThreadId, kind: StepKind) -> Result<Request> {
        let (size, depth) = kind.size_and_depth();
        let mut modifiers = vec![Modifier::Step { thread, size, depth }];
        modifiers.extend(outside_jdk());
        modifiers.push(Modifier::Count { count: 1 });
        self.set(EventKind::SingleStep, SuspendPolicy::All, modifiers).await
    }

    pub async fn clear(&self, (kind, request): Request) -> Result<()> {
        self.0.send(event_request::Clear { kind, request }).await
    }

    pub async fn suspend(&self) -> Result<()> {
        self.0.send(virtual_machine::Suspend {}).await
    }

    pub async fn resume(&self) -> Result<()> {
        self.0.send(virtual_machine::Resume {}).await
    }

    /// Undoes the suspension that came with these events.
    pub async fn release(&self, set: &EventSet) -> Result<()> {
        match (set.suspend_policy, set.events.iter().find_map(Event::thread)) {
            (SuspendPolicy::All, _) => self.resume().await,
            (SuspendPolicy::EventThread, Some(thread)) => {
                self.0.send(thread_reference::Resume { thread }).await
            }
            _ => Ok(()),
        }
    }
}
