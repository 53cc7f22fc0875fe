//! Ending the VM in order: tools hear of it, the figures that were asked for are printed, and the start-up cache is updated.

use std::sync::atomic::{AtomicBool, Ordering};

use super::{tick_digest, upcalls};
use crate::instrument::raise;
use crate::replay::fork;
use crate::stack::{depth, usage};
use crate::threads;
use crate::threads::Thread;

static HAS_ENDED: AtomicBool = AtomicBool::new(false);

/// Ends the process. Shutdown hooks have already run, if they were to.
pub fn exit(thread: &mut Thread, status: i32) -> ! {
    fork::forbid("ends the program");
    tick_digest::print(thread);
    announce_end(thread);
    threads::halt(thread, status)
}

/// Only the first call counts.
pub fn announce_end(thread: &mut Thread) {
    if !HAS_ENDED.swap(true, Ordering::SeqCst) {
        raise::vm_ending(thread);
        crate::instrument::agents::reach(thread, crate::instrument::agents::Stage::Ending);
        depth::print_counts();
        usage::print();
        (upcalls::get().update_cache)();
    }
}

/// For a replay whose log has run out, and in which no agent can be called any more.
pub fn tell_tools(thread: &mut Thread) {
    if !HAS_ENDED.swap(true, Ordering::SeqCst) {
        raise::vm_ending(thread);
    }
}
