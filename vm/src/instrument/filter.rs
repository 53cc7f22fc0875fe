//! Tests that the VM makes at a probe, before it builds an event. Compiled code makes them in line.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use parking_lot::RwLock;

use super::Condition;
use crate::heap::Handle;
use crate::model::{Class, Weak};
use crate::threads::{Thread, ThreadId};

/// What a breakpoint, a field access or a throw must pass, in this order, to be a hit.
pub struct EventFilter {
    pub thread: Option<ThreadId>,
    /// The receiver at a breakpoint, or the object whose field is used. Static ones pass.
    pub instance: Option<Weak>,
    /// A thrown exception must be an instance of this.
    pub exception: Option<&'static Class>,
    /// Whether compiled code may leave out the throws that it catches itself.
    pub ignores_caught: bool,
    /// Each applies only at its own bytecode.
    pub conditions: RwLock<Vec<Arc<Condition>>>,
    /// How many more occurrences to skip. It keeps counting down past zero.
    pub skips: Option<AtomicI64>,
}

impl EventFilter {
    pub(super) fn admits(&self, thread: &Thread, subject: impl FnOnce() -> Option<Handle>) -> bool {
        self.thread.is_none_or(|only| only == thread.id())
            && self
                .instance
                .as_ref()
                .is_none_or(|only| subject().is_none_or(|subject| only.is(thread, subject)))
            && self.conditions.read().iter().all(|condition| condition.admits(thread))
            && self.skips.as_ref().is_none_or(|skips| skips.fetch_sub(1, Ordering::Relaxed) <= 0)
    }

    pub(super) fn admits_exception(&self, class: &Class) -> bool {
        self.exception.is_none_or(|only| !only.is_unloaded() && class.is_subtype_of(only))
    }
}
