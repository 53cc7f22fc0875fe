//! What becomes of a Rust panic on one of the VM's threads.
//!
//! It is fatal before anything unwinds: unwinding would release the locks and the threads that keep
//! others away from what is half changed. The exception is [`contain_panic`].

use std::cell::Cell;
use std::panic;
use std::panic::{AssertUnwindSafe, PanicHookInfo};
use std::sync::Arc;

use super::{State, lifecycle};
use crate::threads;
use crate::threads::JavaThread;

thread_local! {
    /// The thread's state where the innermost containment began.
    static CONTAINED_IN: Cell<Option<State>> = const { Cell::new(None) };
    static IS_COLLECTOR: Cell<bool> = const { Cell::new(false) };
}

/// Makes panics fatal on the calling thread, which works on the heap without being attached.
pub(crate) fn become_collector() {
    IS_COLLECTOR.set(true);
}

/// Gives `None` if a tool or the compiler panics in `work`, on a hidden thread that has no Java frames
/// and holds no other thread. Any other panic ends the process with a fatal report.
pub fn contain_panic<R>(work: impl FnOnce() -> R) -> Option<R> {
    let outer = CONTAINED_IN.replace(lifecycle::current_shared().map(|thread| thread.state()));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    CONTAINED_IN.set(outer);
    result.ok()
}

/// Whether the panic is in this crate but outside the compiler. Such code may have left the VM's state half changed,
/// whereas the compiler only reads it.
fn is_in_the_vms_core(panic: &PanicHookInfo) -> bool {
    let sources = file!().trim_end_matches("threads/panics.rs");
    let file = panic.location().and_then(|location| location.file().strip_prefix(sources));
    file.is_some_and(|file| !file.starts_with("compiler/"))
}

fn has_frames_in_use(thread: &JavaThread) -> bool {
    let mut has_frames = thread.state() == State::Java;
    lifecycle::if_in_vm(|thread| has_frames = thread.frames().next().is_some());
    has_frames
}

fn may_unwind(thread: &JavaThread, panic: &PanicHookInfo) -> bool {
    thread.is_hidden()
        && CONTAINED_IN.get() == Some(thread.state())
        && !threads::is_holding(thread)
        && !is_in_the_vms_core(panic)
        && !has_frames_in_use(thread)
}

/// Threads that are neither attached nor collectors cannot have touched the VM, and keep the hook that they had.
pub fn install_hook() {
    let previous = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let is_fatal = |thread: Arc<JavaThread>| !may_unwind(&thread, panic);
        if IS_COLLECTOR.get() || lifecycle::current_shared().is_some_and(is_fatal) {
            lifecycle::fatal_on_current(format_args!("internal error: {panic}"));
        }
        previous(panic);
    }));
}
