//! Work for the end of the process.

/// Has `work` run when the process exits, though not when it is killed or crashes. The VM may be
/// stopped by then, so `work` must not use it.
pub fn at_exit(work: extern "C" fn()) {
    // SAFETY: the function is safe to call, and lives as long as the process.
    unsafe { libc::atexit(work) };
}
