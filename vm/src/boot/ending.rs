//! The two ways in which the VM ends: its last thread returns, or the program halts it.
//!
//! Either way no thread runs Java code again, since the C library is about to take the process apart.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};

use super::main_thread_group;
use crate::classes::known::known_classes;
use crate::platform::{crash, os_thread};
use crate::stack::{depth, usage};
use crate::threads::lifecycle::{self, Phase};
use crate::threads::{self, State, Thread};
use crate::tool;

known_classes! {
    SHUTDOWN = "java/lang/Shutdown" {
        RUN_HOOKS = "shutdown" "()V",
    }
}

/// Ends the main thread, waits for all others that are not daemons, and runs the shutdown hooks.
pub(super) fn shut_down(mut main: Thread) {
    main.scope(lifecycle::finish);
    // A library may have kept this thread's `JNIEnv`, for an exit handler to delete references with.
    std::mem::forget(main.shared());
    // Tools have seen the main thread end, so what remains is done as another one, if there can be.
    let mut thread = lifecycle::reattach(main);
    thread.scope(|thread| {
        // With a full heap there is no thread object, and so no way to run hooks.
        let has_object = lifecycle::create_object(
            thread,
            main_thread_group(thread),
            Some("DestroyJavaVM"),
            false,
        )
        .is_ok();
        thread.take_exception();
        lifecycle::wait_for_non_daemons(thread, has_object.into());
        if has_object && RUN_HOOKS.call(thread, &[]).is_err() {
            thread.take_exception();
        }
        announce_end(thread);
    });
    hold_all_for_good(&mut thread);
    lifecycle::detach(thread);
}

/// Ends the process. Shutdown hooks have already run, if they were to.
pub fn exit(thread: &mut Thread, status: i32) -> ! {
    announce_end(thread);
    halt(thread, status)
}

/// Like [`exit`], but tools are not told.
pub fn halt(thread: &mut Thread, status: i32) -> ! {
    hold_all_for_good(thread);
    IS_HALTING.set(true);
    thread.set_state(State::Native);
    std::process::exit(status)
}

pub(super) fn hold_all_for_good(thread: &mut Thread) {
    threads::stop_the_world(thread, |_| lifecycle::reach(Phase::Ended));
    crash::wait_if_dying();
}

thread_local! {
    static IS_HALTING: Cell<bool> = const { Cell::new(false) };
}

/// Once the VM has ended: whether the process needs the calling thread in order to end.
pub fn runs_exit_handlers() -> bool {
    IS_HALTING.get() || os_thread::is_first()
}

fn announce_end(thread: &mut Thread) {
    static HAS_ENDED: AtomicBool = AtomicBool::new(false);
    if !HAS_ENDED.swap(true, Ordering::SeqCst) {
        tool::raise::vm_ending(thread);
        tool::native::agents::reach(thread, tool::native::Stage::Ending);
        depth::print_counts();
        usage::print();
    }
}
