//! What C code has open on a thread: its `JNIEnv`, frames of local references, and critical regions.

use std::cell::{Cell, OnceCell, RefCell};
use std::num::NonZeroU16;
use std::ptr::NonNull;

use super::critical::Regions;
use super::{Env, Ref};
use crate::heap::{Obj, Scope};
use crate::threads::{JavaThread, Thread};

#[derive(Default)]
pub struct NativeState {
    /// That of the OS thread that runs this thread, or last ran it.
    pub(super) env: Cell<Option<Env>>,
    /// The thread that this one's own env leads to: itself, or the virtual thread that it carries.
    pub(super) running: Cell<Option<NonNull<JavaThread>>>,
    /// The scopes that `PushLocalFrame` has opened.
    pushed: RefCell<Vec<Scope>>,
    pub(super) activation: Cell<Activation>,
    /// Made at first use, since most threads have none.
    critical: OnceCell<Box<Regions>>,
}

/// What is known of the innermost native method or callback.
#[derive(Clone, Copy, Default)]
pub(super) struct Activation {
    /// How many pushed frames belong to native methods further out.
    inherited: u32,
    /// For `-Xcheck:jni`: the table's index of a call after which C has not yet looked for an exception.
    pub unchecked_call: Option<NonZeroU16>,
    /// For `-Xcheck:jni`: how many critical regions it has open.
    pub open_regions: u16,
}

impl NativeState {
    pub(super) fn critical(&self) -> &Regions {
        self.critical.get_or_init(Box::default)
    }

    pub(super) fn has_pushed_frame(&self) -> bool {
        self.pushed.borrow().len() > self.activation.get().inherited as usize
    }
}

impl Thread {
    /// Runs C code with local references of its own, which end with it even if it leaves frames pushed.
    #[inline]
    pub(crate) fn with_local_references<R>(&mut self, work: impl FnOnce(&mut Thread) -> R) -> R {
        let state = &self.context().native;
        let inherited = state.pushed.borrow().len();
        let outer = state
            .activation
            .replace(Activation { inherited: inherited as u32, ..Activation::default() });
        let result = self.scope(work);
        let state = &self.context().native;
        state.activation.set(outer);
        state.pushed.borrow_mut().truncate(inherited);
        result
    }

    /// A `jobject` in the current scope, which C may delete.
    #[inline]
    pub(crate) fn local_reference(&self, object: Obj) -> Ref {
        self.context().handles.push_local(object).into()
    }

    pub(super) fn push_local_frame(&self) {
        self.context().native.pushed.borrow_mut().push(self.context().handles.open());
    }

    /// Does nothing if the running native method has pushed no frame.
    pub(super) fn pop_local_frame(&self) {
        let state = &self.context().native;
        if state.has_pushed_frame()
            && let Some(scope) = state.pushed.borrow_mut().pop()
        {
            self.context().handles.close(scope);
        }
    }
}
