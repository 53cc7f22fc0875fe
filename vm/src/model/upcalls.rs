//! All that layer 1 (`model`, `code`) needs from the layers above. `boot` connects it.

use std::sync::OnceLock;

use super::pool::Pool;

pub struct Upcalls {
    /// Keeps a version of a class alive until the calling thread's handle scope ends.
    pub keep_version: fn(&Pool),
    /// The address that compiled code calls for a method that has no machine code.
    pub interpreter_entry: usize,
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
