//! `Unsafe`'s unaligned accesses, on which byte buffers rest, in a VM that counts ticks.
//!
//! Their Java code splits a misaligned access into pieces, and counts a tick, so no intrinsic could replace it. In every
//! tier a call therefore goes to the plain access, which on this processor needs no alignment.

use crate::config::config;
use crate::model::Method;
use crate::platform::memory::ALLOWS_UNALIGNED_ACCESS;

/// What a call runs in place of `callee`.
pub fn replacement(callee: &'static Method) -> Option<&'static Method> {
    let class = callee.class();
    let applies = ALLOWS_UNALIGNED_ACCESS
        && config().counts_ticks
        && class.is_boot_class("jdk/internal/misc/Unsafe");
    let plain = applies.then(|| callee.name().strip_suffix("Unaligned"))??;
    class.declared_method(plain, callee.descriptor())
}
