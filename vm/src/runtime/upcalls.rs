//! All that layer 3 (`interpreter`, `loading`, `jni`, `instrument`, `compiled`, `runtime`) needs from the
//! layers above. `boot` connects it.

use std::sync::OnceLock;

use crate::compiled::queue::Job;
use crate::heap::Handle;
use crate::interpreter::{Arguments, Builtin};
use crate::model::Method;
use crate::threads::{Result, Thread};

pub struct Upcalls {
    /// Ends the VM as the return of `main` does, and detaches the thread.
    pub shut_down: fn(Thread),
    /// Saves what this run has learnt for the next.
    pub update_cache: fn(),
    /// Compiles a method or a loop, now or in the background. It reaches no safepoint.
    pub compile: fn(&mut Thread, Job),
    /// The VM's own implementation of a native method, if it has one.
    pub builtin: fn(&'static Method) -> Option<Builtin>,
    /// Calls the foreign function that a `NativeEntryPoint` describes.
    pub call_foreign: fn(&mut Thread, Handle, &mut Arguments) -> Result<u64>,
}

static UPCALLS: OnceLock<Upcalls> = OnceLock::new();

/// Installs the upcalls. Later calls are ignored.
pub fn install(upcalls: Upcalls) {
    UPCALLS.get_or_init(|| upcalls);
}

#[inline]
pub fn get() -> &'static Upcalls {
    UPCALLS.get().expect("the layers are connected before the VM runs")
}
