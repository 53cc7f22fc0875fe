//! The two ways in which the VM ends: its last thread returns, or the program halts it.

use std::sync::atomic::{AtomicBool, Ordering};

use super::main_thread_group;
use crate::classes::known::known_classes;
use crate::stack::{depth, usage};
use crate::threads::{self, Thread, lifecycle};
use crate::tool;

known_classes! {
    SHUTDOWN = "java/lang/Shutdown" {
        RUN_HOOKS = "shutdown" "()V",
    }
}

/// Ends the main thread, waits for all others that are not daemons, and runs the shutdown hooks.
pub(super) fn shut_down(mut main: Thread) {
    main.scope(lifecycle::finish);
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
    lifecycle::detach(thread);
}

/// Ends the process. Shutdown hooks have already run, if they were to.
pub fn exit(thread: &mut Thread, status: i32) -> ! {
    announce_end(thread);
    // No other thread may run on while the C library takes the process apart.
    threads::stop_the_world(thread, |_| std::process::exit(status))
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
