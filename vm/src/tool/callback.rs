//! Keeps a tool's code from unwinding through the VM.
//!
//! The panic hook in `threads::panics` ends the process before anything unwinds, but a tool can replace
//! that hook or call `resume_unwind`. If it then caught the panic, it would have a token in the wrong
//! state, or a half-finished collection.

use std::mem;

use crate::threads;

/// Ends the process with a fatal report if `work` unwinds.
#[inline]
pub(super) fn without_unwinding<R>(work: impl FnOnce() -> R) -> R {
    struct Guard;

    impl Drop for Guard {
        fn drop(&mut self) {
            threads::fatal_in(None, "internal error: a tool's panic has unwound into the VM");
        }
    }

    let guard = Guard;
    let result = work();
    mem::forget(guard);
    result
}

/// A tool's value that the VM keeps. Neither using it nor dropping it can unwind.
pub(super) struct Callback<T>(Option<T>);

impl<T> Callback<T> {
    pub fn new(value: T) -> Self {
        Self(Some(value))
    }

    pub fn call<R>(&self, call: impl FnOnce(&T) -> R) -> R {
        without_unwinding(|| call(self.0.as_ref().expect("it is empty only once it is consumed")))
    }

    pub fn call_once(mut self, call: impl FnOnce(T)) {
        without_unwinding(|| self.0.take().map(call));
    }
}

impl<T> Drop for Callback<T> {
    fn drop(&mut self) {
        without_unwinding(|| self.0 = None);
    }
}
