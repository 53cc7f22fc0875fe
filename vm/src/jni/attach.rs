//! Threads that C code has made. They may attach and detach at any time, also in a destructor or an
//! exit handler, and one that ends while it is attached is detached.

use std::cell::Cell;
use std::io;

use super::arguments::wrong_type;
use super::{Ref, Text, enter_unscoped, entry_points, recorded};
use crate::config::config;
use crate::model::known;
use crate::platform::{crash, thread_end};
use crate::replay;
use crate::replay::Event;
use crate::replay::Mode;
use crate::replay::scheduler;
use crate::runtime::java_threads;
use crate::threads;
use crate::threads::Role;
use crate::threads::lifecycle::Phase;
use crate::threads::{Daemon, Env, Result, State, Thread, lifecycle};

thread_local! {
    /// Whether the thread has attached itself, and so may detach itself.
    static IS_ATTACHED: Cell<bool> = const { Cell::new(false) };
}

/// Attaching or detaching has failed: the VM is not running, memory is short, or C did not attach this thread.
pub struct Refused;

/// Attaches the calling thread, unless it is, and leaves it in the state Native.
pub fn attach(name: Text, group: Ref, daemon: Daemon) -> std::result::Result<(), Refused> {
    match lifecycle::phase() {
        Phase::Ended => return Err(Refused),
        _ if lifecycle::current().is_some() => return Ok(()),
        Phase::Starting => return Err(Refused),
        Phase::Running => {}
    }
    let thread = lifecycle::attach().map_err(|_| Refused)?;
    let env = Env::of(&thread);
    if replay::is_logged(&thread) {
        scheduler::lend_baton(&thread);
    }
    thread.set_state(State::Native);
    if create_object(env, name, group, (daemon == Daemon::Yes).into()) == 0 {
        leave(env.into_vm());
        return Err(Refused);
    }
    allow_detach();
    Ok(())
}

/// The thread that has created the VM goes on as one that C has attached.
pub(super) fn leave_main_to_c(main: Thread) {
    main.set_state(State::Native);
    allow_detach();
}

fn allow_detach() {
    IS_ATTACHED.set(true);
    thread_end::schedule(|| drop(detach()));
}

/// Once the VM has ended this does nothing, so that an exit handler can join the thread.
pub fn detach() -> std::result::Result<(), Refused> {
    let Some(env) = Env::current().filter(|_| lifecycle::phase() != Phase::Ended) else {
        return Ok(());
    };
    if !IS_ATTACHED.get() || enter_unscoped(env, |thread| thread.frames().next().is_some()) {
        return Err(Refused);
    }
    IS_ATTACHED.set(false);
    finish(env);
    leave(env.into_vm());
    Ok(())
}

fn leave(mut thread: Thread) {
    if replay::vm_mode() == Mode::Recording {
        scheduler::take_baton(&mut thread);
    }
    replay::input(&thread, Event::ReturnFromC, || ());
    lifecycle::detach(thread);
}

/// In a replay: starts a thread that does what one of C's has done, from attaching to detaching.
pub fn replay_thread() -> io::Result<()> {
    let shared = lifecycle::register(config().stack_size, Role::Platform)?;
    let run = || {
        let mut thread = lifecycle::adopt(shared);
        recorded::replay_calls(&mut thread);
        leave(thread);
    };
    lifecycle::spawn_os_thread("attached", config().stack_size, run).map(drop)
}

entry_points! {
    fn create_object(thread: &mut Thread, name: Text, group: Ref, is_daemon: u8) -> Result<bool> {
        let group = group.nullable(thread).unwrap_or_else(|| java_threads::main_thread_group(thread));
        if !known::THREAD_GROUP.is_supertype_of(group.class(thread)) {
            return Err(wrong_type(thread, group.class(thread), "a java.lang.ThreadGroup"));
        }
        let daemon = if is_daemon == 0 { Daemon::No } else { Daemon::Yes };
        java_threads::create_object(thread, group, name.nullable().as_deref(), daemon).map(|()| true)
    }

    fn finish(thread: &mut Thread) {
        java_threads::finish(thread);
    }
}

/// The env for an upcall. A thread that is not attached becomes a daemon, and stays one.
pub fn env_for_upcall() -> Env {
    let attached = attach(Text::NULL, Ref::NULL, Daemon::Yes);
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
    env
}
