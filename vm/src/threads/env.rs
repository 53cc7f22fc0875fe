//! `JNIEnv*`, and how it leads to the thread that is running.

#![expect(unsafe_code, reason = "a thread's context is shared only at safepoints")]

use std::ptr::NonNull;

use super::{JavaThread, Thread, lifecycle};

/// A `JNIEnv*`: the address of the platform thread that the calling OS thread is attached as.
///
/// C code keeps it in thread-local storage, so a virtual thread uses that of its carrier.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Env(NonNull<JavaThread>);

impl Env {
    #[inline(always)]
    pub fn of(thread: &Thread) -> Self {
        thread.context().native.env.get().expect("a thread that runs has an OS thread")
    }

    /// That of the calling OS thread, if it is attached.
    pub fn current() -> Option<Self> {
        // SAFETY: the thread is the caller's own, and only it touches this field.
        lifecycle::current()
            .and_then(|own| unsafe { own.as_ref().context_unchecked() }.native.env.get())
    }

    pub fn owned_by(platform_thread: NonNull<JavaThread>) -> Self {
        Self(platform_thread)
    }

    /// Makes this the env of `thread`, so that JNI calls through it run as `thread`.
    ///
    /// # Safety
    /// The env is the calling OS thread's, which runs `thread` until this is called again.
    pub unsafe fn lead_to(self, thread: NonNull<JavaThread>) {
        // SAFETY: only the OS thread that runs a thread touches these fields.
        unsafe {
            self.0.as_ref().context_unchecked().native.running.set(Some(thread));
            thread.as_ref().context_unchecked().native.env.set(Some(self));
        }
    }

    pub fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    /// Comes from C into the VM, waiting for as long as the thread is held or suspended.
    #[inline]
    pub fn into_vm(self) -> Thread {
        // SAFETY: C passes its own thread's env, and the token that called C is not used until C returns.
        let mut thread = unsafe {
            let running = self.0.as_ref().context_unchecked().native.running.get();
            Thread::from_raw(running.unwrap_unchecked())
        };
        thread.enter_vm();
        thread
    }
}
