//! References that outlive a handle scope. They may be sent to, and dropped on, any thread.

use super::thread::{Handle, Thread};
use crate::{heap, model};

/// Keeps an object alive until it is dropped.
pub struct Global(heap::Global);

impl Global {
    /// A strong reference to the handle's object.
    pub fn new(thread: &Thread, object: Handle) -> Self {
        Self(heap::Global::of(object.get(thread)))
    }

    /// The same, for a debugger: the search for leaks does not count it as a root.
    pub fn for_debugger(thread: &Thread, object: Handle) -> Self {
        Self(heap::Global::for_debugger(object.get(thread)))
    }

    /// A new handle in the thread's current scope.
    pub fn handle<'s>(&self, thread: &Thread<'s>) -> Handle<'s> {
        thread.handle(self.0.get(thread.raw()))
    }

    /// Whether it refers to the handle's object.
    pub fn is(&self, thread: &Thread, object: Handle) -> bool {
        self.0.is(thread.raw(), object.raw())
    }
}

/// Follows an object without keeping it alive.
pub struct Weak(pub(super) model::Weak);

impl Weak {
    /// A weak reference to the handle's object.
    pub fn new(thread: &Thread, object: Handle) -> Self {
        Self(model::Weak::of(object.get(thread)))
    }

    /// A new handle in the thread's current scope, unless the object has been collected.
    pub fn upgrade<'s>(&self, thread: &Thread<'s>) -> Option<Handle<'s>> {
        thread.handle_of(self.0.get(thread.raw()))
    }

    /// Whether it refers to the handle's object.
    pub fn is(&self, thread: &Thread, object: Handle) -> bool {
        self.0.is(thread.raw(), object.raw())
    }

    /// Whether a collection has cleared it.
    pub fn is_collected(&self) -> bool {
        self.0.is_collected()
    }
}
