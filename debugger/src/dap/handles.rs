//! The numbers by which an editor names frames and values. They hold until the program runs, and are never given out again.

use fathom_protocol::{ThreadId, Value};

use crate::expression::Operand;
use crate::script::{Done, Failure};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FrameRef {
    pub thread: ThreadId,
    /// Zero is the innermost.
    pub index: usize,
}

/// Something that has children. Calls that show them are made in its frame.
#[derive(Clone)]
pub struct Parent {
    pub frame: FrameRef,
    pub content: Content,
}

#[derive(Clone)]
pub enum Content {
    Locals,
    Statics,
    /// With an expression that gives it, if there is one.
    Value(Operand, Option<String>),
    Entry(Value, Value),
}

pub struct Handles<T> {
    /// How many have been dropped.
    stale: usize,
    live: Vec<T>,
}

impl<T> Default for Handles<T> {
    fn default() -> Self {
        Self { stale: 0, live: Vec::new() }
    }
}

impl<T: Clone> Handles<T> {
    pub fn add(&mut self, item: T) -> u32 {
        self.live.push(item);
        (self.stale + self.live.len()) as u32
    }

    pub fn get(&self, number: impl Into<u64>) -> Done<T> {
        let index = (number.into() as usize).checked_sub(self.stale + 1);
        let found = index.and_then(|index| self.live.get(index));
        found
            .cloned()
            .ok_or_else(|| Failure::new("that reference is unknown, or the program has run since"))
    }

    pub fn clear(&mut self) {
        self.stale += std::mem::take(&mut self.live).len();
    }
}
