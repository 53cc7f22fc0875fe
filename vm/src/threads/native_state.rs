//! What C code has open on a thread: its `JNIEnv`, frames of local references, and critical regions.

use std::cell::{Cell, RefCell};
use std::num::NonZeroU16;
use std::ptr::NonNull;

use super::{Attachment, Env, JavaThread, Thread};
use crate::heap::Scope;

#[derive(Default)]
pub struct NativeState {
    /// The `JNIEnv` of the OS thread that runs this thread, or last ran it.
    pub(crate) env: Cell<Option<Env>>,
    /// The thread that this one's own env leads to: itself, or the virtual thread that it carries.
    pub(crate) running: Cell<Option<NonNull<JavaThread>>>,
    /// The scopes that `PushLocalFrame` has opened.
    pushed: RefCell<Vec<Scope>>,
    pub(crate) activation: Cell<Activation>,
    /// Made at first use, since most threads have none.
    pub critical: Attachment,
    /// The objects that an agent is being told of, in a recording or a replay.
    pub subjects: Attachment,
}

/// The state of the innermost native method or callback.
#[derive(Clone, Copy, Default)]
pub(crate) struct Activation {
    /// How many pushed frames belong to native methods further out.
    inherited: u32,
    /// For `-Xcheck:jni`: the table's index of a call after which C has not yet looked for an exception.
    pub unchecked_call: Option<NonZeroU16>,
    /// For `-Xcheck:jni`: how many critical regions it has open.
    pub open_regions: u16,
}

/// What is restored when a native method or a callback ends.
#[derive(Clone, Copy)]
pub(crate) struct LocalReferences {
    scope: Scope,
    outer: Activation,
}

impl NativeState {
    pub(crate) fn has_pushed_frame(&self) -> bool {
        self.pushed.borrow().len() > self.activation.get().inherited as usize
    }
}

impl Thread {
    /// Runs C code with local references of its own, which end with it even if it leaves frames pushed.
    #[inline]
    pub(crate) fn with_local_references<R>(&mut self, work: impl FnOnce(&mut Thread) -> R) -> R {
        let references = self.open_local_references();
        let result = work(self);
        self.close_local_references(references);
        result
    }

    #[inline(always)]
    pub(crate) fn open_local_references(&self) -> LocalReferences {
        let state = &self.context().native;
        let inherited = state.pushed.borrow().len() as u32;
        let outer = state.activation.replace(Activation { inherited, ..Activation::default() });
        LocalReferences { scope: self.context().handles.open(), outer }
    }

    #[inline(always)]
    pub(crate) fn close_local_references(&self, references: LocalReferences) {
        self.context().handles.close(references.scope);
        let state = &self.context().native;
        let own = state.activation.replace(references.outer);
        state.pushed.borrow_mut().truncate(own.inherited as usize);
    }

    pub(crate) fn push_local_frame(&self) {
        self.context().native.pushed.borrow_mut().push(self.context().handles.open());
    }

    /// Does nothing if the running native method has pushed no frame.
    pub(crate) fn pop_local_frame(&self) {
        let state = &self.context().native;
        if state.has_pushed_frame()
            && let Some(scope) = state.pushed.borrow_mut().pop()
        {
            self.context().handles.close(scope);
        }
    }
}
