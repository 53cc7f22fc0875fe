//! All that layer 4 (`compiler`, `jdk`) needs from the layers above. `boot` connects it.

use std::path::Path;
use std::sync::OnceLock;

use crate::threads::Thread;

pub struct Upcalls {
    /// Writes a heap dump, with or without the weakly reachable objects, or says why it cannot.
    pub dump_heap: fn(&mut Thread, &Path, bool) -> Result<(), String>,
    /// Answers `SIGQUIT`. True if that was with a thread dump, and false if it was a request to attach.
    pub on_dump_signal: fn(&mut Thread) -> bool,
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
