//! What can wake the program though the schedule knows nothing of it: a thread that C has started, or a signal on its way.
//!
//! While there may be such a thing, virtual time must not jump, and a program in which all threads wait is not deadlocked.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crate::platform::{signals, sys};
use crate::threads::lifecycle;

static HAS_LIBRARY: AtomicBool = AtomicBool::new(false);
/// The OS threads of the VM's that run no Java.
static HELPERS: AtomicUsize = AtomicUsize::new(0);

fn uncounted_threads() -> usize {
    sys::os_thread_count().saturating_sub(lifecycle::spawned_os_threads())
}

pub fn note_main() {
    HELPERS.store(uncounted_threads(), Relaxed);
}

/// A library that is not the JDK's is about to be loaded.
pub fn note_library() {
    HAS_LIBRARY.store(true, Relaxed);
}

pub fn has_library() -> bool {
    HAS_LIBRARY.load(Relaxed)
}

pub fn may_act() -> bool {
    signals::is_any_pending() || has_library() && uncounted_threads() > HELPERS.load(Relaxed)
}
