//! What C code has open on a thread: frames of local references, and critical regions.

use std::cell::{Cell, RefCell};

use super::critical::{Copies, Region};
use crate::heap::Scope;
use crate::threads::Thread;

#[derive(Default)]
pub struct NativeState {
    /// The scopes that `PushLocalFrame` has opened.
    pushed: RefCell<Vec<Scope>>,
    /// How many of those belong to native methods further out.
    inherited: Cell<usize>,
    pub(super) critical_regions: RefCell<Vec<Region>>,
    pub(super) critical_copies: Copies,
}

impl Thread {
    /// Runs C code with local references of its own, which end with it even if it leaves frames pushed.
    #[inline]
    pub(crate) fn with_local_references<R>(&mut self, work: impl FnOnce(&mut Thread) -> R) -> R {
        let state = &self.context().native;
        let outer = state.inherited.replace(state.pushed.borrow().len());
        let result = self.scope(work);
        let state = &self.context().native;
        state.pushed.borrow_mut().truncate(state.inherited.replace(outer));
        result
    }

    pub(super) fn push_local_frame(&self) {
        self.context().native.pushed.borrow_mut().push(self.context().handles.open());
    }

    /// Does nothing if the running native method has pushed no frame.
    pub(super) fn pop_local_frame(&self) {
        let state = &self.context().native;
        let mut pushed = state.pushed.borrow_mut();
        if pushed.len() > state.inherited.get()
            && let Some(scope) = pushed.pop()
        {
            self.context().handles.close(scope);
        }
    }
}
