//! A debugger's session, as it carries over to another process of a replay.

use fathom_vm::tool::Thread;
use serde::{Deserialize, Serialize};

use crate::jdwp::events;
use crate::jdwp::ids::SavedIds;
use crate::jdwp::requests::SavedRequests;
use crate::jdwp::session::Session;
use crate::jdwp::suspensions::SavedCounts;

#[derive(Clone, Serialize, Deserialize)]
pub struct Snapshot {
    pub ids: SavedIds,
    pub requests: SavedRequests,
    counts: SavedCounts,
}

impl Snapshot {
    pub fn of(session: &Session, thread: &Thread) -> Self {
        let counts = session.suspensions.lock().save(thread);
        Self { ids: session.ids.save(thread), requests: session.requests.save(), counts }
    }

    /// Makes a new session, whose ids have been restored, stop on the calling thread.
    pub fn take_over(&self, session: &Session, thread: &mut Thread) {
        session.ids.restore_pins(thread, &self.ids);
        if !session.requests.restore(&session.ids, thread, &self.requests) {
            events::watch_for_deferred(session, thread);
        }
        session.suspensions.lock().restore(thread, &self.counts);
    }
}
