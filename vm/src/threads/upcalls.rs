//! All that `threads`, `stack` and `heap` need from the layers above. `boot` connects it.
//!
//! None of these is called on a fast path.

use std::ffi::c_void;
use std::fmt::Display;
use std::sync::OnceLock;
use std::time::Duration;

use super::{Exception, MonitorChange, Stopped, Thread, Thrown, World};
use crate::heap::Handle;
use crate::heap::sampling::Allocation;
use crate::heap::unloading::{Dead, Trace};
use crate::model::{Body, Class};

pub struct Upcalls {
    /// Constructs an exception and makes it pending.
    pub throw: fn(&mut Thread, Exception, Option<&str>) -> Thrown,
    /// Likewise, but runs no Java code.
    pub throw_without_java: fn(&mut Thread, Exception, Option<&str>) -> Thrown,
    /// What a new thread's `JNIEnv` is to point at.
    pub jni_function_table: fn() -> *const c_void,

    pub are_monitors_watched: fn() -> bool,
    pub on_monitor: fn(&mut Thread, Handle, MonitorChange),
    pub on_allocation: fn(&mut Thread, Allocation, Handle),
    pub on_heap_exhausted: fn(&mut Thread, &str),
    /// An allocation is about to throw. This may end the process.
    pub on_out_of_memory: fn(&mut Thread, &str),

    // These run inside a collection.
    pub on_collection_start: fn(),
    pub on_collection_end: fn(),
    pub on_class_unload: fn(&'static Class),
    pub on_body_unload: fn(&'static Body),
    /// Adds what compiled code keeps alive.
    pub add_code_roots: fn(&mut Trace),
    /// Frees the compiled code that can no longer run.
    pub sweep_code: fn(&World, &Dead),

    /// Writes the fatal report and ends the process.
    pub die: fn(Option<&Stopped>, &dyn Display) -> !,
    pub on_late_for_safepoint: fn(&Stopped, Duration),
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
