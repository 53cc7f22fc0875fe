//! All that a replay needs from the layers above. `boot` connects it.

use std::io;
use std::sync::OnceLock;

use crate::threads::Thread;

pub struct Upcalls {
    /// Starts a thread that attaches itself, and makes the calls that a thread of C's has made.
    pub attach_thread: fn() -> io::Result<()>,
    /// Tells tools that the VM is about to end, unless they have been told.
    pub announce_end: fn(&mut Thread),
}

static UPCALLS: OnceLock<Upcalls> = OnceLock::new();

/// Only the first call counts.
pub fn install(upcalls: Upcalls) {
    UPCALLS.get_or_init(|| upcalls);
}

pub fn get() -> &'static Upcalls {
    UPCALLS.get().expect("the layers are connected before the VM runs")
}
