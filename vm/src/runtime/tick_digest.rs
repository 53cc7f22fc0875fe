//! `-XX:+PrintTicks`, which shows whether two runs have counted alike: the main thread's total, and a digest of
//! the places at which its budget has expired.

use std::hash::BuildHasher;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxBuildHasher;

use crate::config::config;
use crate::error_line;
use crate::replay::{self, Mode};
use crate::threads::Thread;

/// Small, so that the digest covers many places.
const QUANTUM: u64 = 1008;

static DIGEST: AtomicU64 = AtomicU64::new(0);

fn is_followed(thread: &Thread) -> bool {
    config().print_ticks && thread.number() == Some(0)
}

/// Called once the budget has been renewed.
pub(super) fn add_expiry(thread: &Thread) {
    if !is_followed(thread) {
        return;
    }
    let location = thread.top_frame().location().expect("only Java frames count ticks");
    let method = location.method();
    let class = method.class();
    // The VM numbers hidden classes, and the class file has the name without that.
    let class_name = class.file().map_or(class.name(), |file| file.name());
    let depth = thread.context().stack.counter();
    let place = (class_name, method.name(), method.descriptor(), location.bci, depth);
    DIGEST.store(FxBuildHasher.hash_one((DIGEST.load(Relaxed), place)), Relaxed);
    if replay::vm_mode() == Mode::Live {
        thread.context().ticks.grant(QUANTUM);
    }
}

/// Called as a thread ends, or ends the VM.
pub fn print(thread: &Thread) {
    if is_followed(thread) {
        let total = thread.context().ticks.total();
        error_line!("[ticks] {total}, digest {:016x}", DIGEST.load(Relaxed));
    }
}
