//! Threads that C code has made. They may attach and detach at any time, also in a destructor or an
//! exit handler, and one that ends while it is attached is detached.

use std::cell::Cell;

use crate::platform::{crash, thread_end};
use crate::runtime::java_threads;
use crate::threads;
use crate::threads::lifecycle::Phase;
use crate::threads::{Daemon, Env, Result, State, Thread, lifecycle};

thread_local! {
    /// Whether the thread has attached itself, and so may detach itself.
    static IS_ATTACHED: Cell<bool> = const { Cell::new(false) };
}

/// Attaching or detaching has failed: the VM is not running, memory is short, or C did not attach this thread.
pub struct Refused;

/// Attaches the calling thread, unless it is, and leaves it in the state Native.
pub fn attach(
    create_object: impl FnOnce(&mut Thread) -> Result<()>,
) -> std::result::Result<(), Refused> {
    match lifecycle::phase() {
        Phase::Ended => return Err(Refused),
        _ if lifecycle::current().is_some() => return Ok(()),
        Phase::Starting => return Err(Refused),
        Phase::Running => {}
    }
    let mut thread = lifecycle::attach().map_err(|_| Refused)?;
    if thread.scope(create_object).is_err() {
        lifecycle::detach(thread);
        return Err(Refused);
    }
    IS_ATTACHED.set(true);
    thread_end::schedule(|| drop(detach()));
    thread.set_state(State::Native);
    Ok(())
}

/// Once the VM has ended this does nothing, so that an exit handler can join the thread.
pub fn detach() -> std::result::Result<(), Refused> {
    let Some(env) = Env::current().filter(|_| lifecycle::phase() != Phase::Ended) else {
        return Ok(());
    };
    if !IS_ATTACHED.get() {
        return Err(Refused);
    }
    let mut thread = env.into_vm();
    if thread.frames().next().is_some() {
        thread.set_state(State::Native);
        return Err(Refused);
    }
    IS_ATTACHED.set(false);
    thread.scope(java_threads::finish);
    lifecycle::detach(thread);
    Ok(())
}

/// Runs `work` in the VM for an upcall. A thread that is not attached becomes a daemon, and stays one.
pub fn enter_for_upcall(work: impl FnOnce(&mut Thread)) {
    let attached = attach(|thread| {
        let group = java_threads::main_thread_group(thread);
        java_threads::create_object(thread, group, None, Daemon::Yes)
    });
    let Some(env) = Env::current().filter(|_| attached.is_ok()) else {
        match lifecycle::phase() {
            Phase::Ended if !threads::runs_exit_handlers() => crash::wait_for_the_end(),
            Phase::Ended => {
                threads::fatal_in(None, "an exit handler has made an upcall, after the VM's end")
            }
            _ => threads::fatal_in(None, "a thread that has made an upcall cannot be attached"),
        }
    };
    if lifecycle::current_shared().is_some_and(|thread| !thread.state().is_safe()) {
        lifecycle::fatal_on_current("a critical function has made an upcall");
    }
    let mut thread = env.into_vm();
    thread.scope(work);
    thread.set_state(State::Native);
}
