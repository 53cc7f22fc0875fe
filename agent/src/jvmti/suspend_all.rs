//! `SuspendAllVirtualThreads`, as it applies to the virtual threads that have yet to run.

use fathom_vm::tool::{JavaThread, Thread, ThreadId};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::environment::Environment;

struct SuspendAll {
    env: &'static Environment,
    /// The threads to leave alone when they start: those that are excepted, or suspended already.
    exempt: FxHashSet<ThreadId>,
}

static CURRENT: Mutex<Option<SuspendAll>> = Mutex::new(None);

/// From now on `env` suspends each virtual thread as it starts, except for these.
pub fn begin(env: &'static Environment, exempt: FxHashSet<ThreadId>) {
    *CURRENT.lock() = Some(SuspendAll { env, exempt });
}

pub fn end() {
    *CURRENT.lock() = None;
}

/// Whether `env` has to watch threads start.
pub fn is_by(env: &Environment) -> bool {
    CURRENT.lock().as_ref().is_some_and(|all| std::ptr::eq(all.env, env))
}

/// Whether a virtual thread that has yet to run is going to be suspended when it does.
pub fn covers(pending: Option<&JavaThread>) -> bool {
    let is_exempt = |all: &SuspendAll| pending.is_some_and(|it| all.exempt.contains(&it.id()));
    CURRENT.lock().as_ref().is_some_and(|all| !is_exempt(all))
}

/// Suspends a covered thread ahead of its start, so that it can be resumed by itself.
pub fn apply_early(pending: &JavaThread) {
    if let Some(all) = &mut *CURRENT.lock()
        && all.exempt.insert(pending.id())
    {
        pending.suspend_once();
    }
}

pub fn on_thread_start(env: &Environment, thread: &mut Thread) {
    // The lock covers the suspension too, so that no `ResumeAllVirtualThreads` comes between.
    if let Some(all) = &*CURRENT.lock()
        && thread.is_virtual()
        && std::ptr::eq(all.env, env)
        && !all.exempt.contains(&thread.id())
    {
        // The call that has suspended all may have found it already.
        thread.suspend_once();
    }
    thread.poll();
}
