//! Tests that the VM makes at a probe, before it builds an event. Compiled code makes them in line.

use std::sync::atomic::{AtomicI64, Ordering};

use fathom_classfile::Kind;

use super::{Class, Handle, Thread, ThreadId, Value, Weak};

/// What an occurrence of a breakpoint, a field access or a throw must pass, in this order, to be a hit.
#[derive(Default)]
pub struct Gate {
    pub thread: Option<ThreadId>,
    /// The receiver at a breakpoint, or the object whose field is used. Static ones pass.
    pub instance: Option<Weak>,
    /// A thrown exception must be an instance of this.
    pub exception: Option<&'static Class>,
    /// At a breakpoint. A local that holds no value of the kind passes.
    pub ranges: Vec<LocalRange>,
    /// How many occurrences to pass over, if any ever were. It goes on counting below zero.
    pub skips: Option<AtomicI64>,
}

/// Says that an `int` or `long` local lies in `low..=high`, or that it does not.
#[derive(Clone, Copy, Debug)]
pub struct LocalRange {
    pub slot: u16,
    pub kind: Kind,
    pub low: i64,
    pub high: i64,
    pub is_inside: bool,
}

impl LocalRange {
    pub fn holds(&self, value: Value) -> bool {
        let number = match value {
            Value::Int(number) => number.into(),
            Value::Long(number) => number,
            _ => return true,
        };
        (self.low..=self.high).contains(&number) == self.is_inside
    }
}

impl Gate {
    pub(super) fn admits(&self, thread: &Thread, subject: impl FnOnce() -> Option<Handle>) -> bool {
        let is_in_range = |range: &LocalRange| {
            thread
                .top_frame()
                .local(thread, range.slot, range.kind)
                .is_none_or(|value| range.holds(value))
        };
        self.thread.is_none_or(|only| only == thread.id())
            && self
                .instance
                .as_ref()
                .is_none_or(|only| subject().is_none_or(|subject| only.is(thread, subject)))
            && self.ranges.iter().all(is_in_range)
            && self.skips.as_ref().is_none_or(|skips| skips.fetch_sub(1, Ordering::Relaxed) <= 0)
    }

    pub(super) fn admits_exception(&self, class: &Class) -> bool {
        self.exception.is_none_or(|only| class.is_subtype_of(only))
    }
}
