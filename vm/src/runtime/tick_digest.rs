//! `-XX:+PrintTicks`, which shows whether two runs have counted alike: the main thread's total, and a digest of
//! the places at which its budget has expired. Both leave out the JDK's start, in which several threads race.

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

static BEFORE_MAIN: AtomicU64 = AtomicU64::new(0);
static DIGEST: AtomicU64 = AtomicU64::new(0);

fn is_followed(thread: &Thread) -> bool {
    config().print_ticks && thread.number() == Some(0)
}

/// Called before the main class is initialised.
pub fn start(thread: &Thread) {
    if is_followed(thread) {
        BEFORE_MAIN.store(thread.context().ticks.total(), Relaxed);
        DIGEST.store(0, Relaxed);
        shorten_budget(thread);
    }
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
    shorten_budget(thread);
}

/// A log decides for itself where budgets expire.
fn shorten_budget(thread: &Thread) {
    if replay::vm_mode() == Mode::Live {
        thread.context().ticks.grant(QUANTUM);
    }
}

/// Called as a thread ends, or ends the VM.
pub fn print(thread: &Thread) {
    if is_followed(thread) {
        let total = thread.context().ticks.total() - BEFORE_MAIN.load(Relaxed);
        error_line!("[ticks] {total}, digest {:016x}", DIGEST.load(Relaxed));
    }
}
