//! The VM's end after `main` has returned.

use crate::model::known::known_classes;
use crate::replay;
use crate::runtime::java_threads::main_thread_group;
use crate::runtime::{exit, java_threads, tick_digest};
use crate::threads;
use crate::threads::{Daemon, Thread, lifecycle};

known_classes! {
    SHUTDOWN = "java/lang/Shutdown" {
        RUN_HOOKS = "shutdown" "()V",
    }
}

/// Ends the main thread, waits for all others that are not daemons, and runs the shutdown hooks.
pub(super) fn shut_down(mut main: Thread, status: u8) {
    main.scope(java_threads::finish);
    tick_digest::print(&main);
    // A library may have kept this thread's `JNIEnv`, for an exit handler to delete references with.
    std::mem::forget(main.shared());
    // Tools have seen the main thread end, so shutdown runs as a new thread, if there is memory for one.
    let mut thread = lifecycle::reattach(main);
    thread.scope(|thread| {
        // With a full heap there is no thread object, and so no way to run hooks.
        let has_object = java_threads::create_object(
            thread,
            main_thread_group(thread),
            Some("DestroyJavaVM"),
            Daemon::No,
        )
        .is_ok();
        thread.take_exception();
        lifecycle::wait_for_non_daemons(thread, has_object.into());
        if has_object && RUN_HOOKS.call(thread, &[]).is_err() {
            thread.take_exception();
        }
        exit::announce_end(thread);
    });
    threads::hold_all_for_good(&mut thread);
    replay::finish(&thread, status.into());
    lifecycle::detach(thread);
}
