//! The calling thread as the operating system sees it.

/// Sets the name that `top` and native debuggers show. The kernel keeps the first 15 bytes.
pub fn set_name(name: &str) {
    let terminated = format!("{name}\0");
    // SAFETY: the call reads a C string, and keeps no pointer to it.
    unsafe { libc::prctl(libc::PR_SET_NAME, terminated.as_ptr()) };
}

/// Whether this is the thread that the process began with.
pub fn is_first() -> bool {
    // SAFETY: neither call has preconditions.
    unsafe { libc::gettid() == libc::getpid() }
}
