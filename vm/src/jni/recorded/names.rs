//! Naming references, ids and other addresses that the VM gives to C, and that C gives back.
//!
//! The log has them as they were in the recorded run. A replay notes what it has in place of each.

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Argument;
use super::agents;
use crate::jni::Ref;
use crate::replay::{self, Event, Mode};
use crate::threads::Thread;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Namespace {
    Address,
    Method,
    Field,
}

static NAMES: Mutex<FxHashMap<(Namespace, usize), usize>> =
    Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

/// Notes that `value` is about to be given out, and gives what it was in the recorded run.
#[inline]
pub fn name(thread: &Thread, namespace: Namespace, value: usize) -> usize {
    if replay::vm_mode() == Mode::Recording && namespace == Namespace::Address {
        agents::note_slot(thread, value);
    }
    if !replay::is_logged(thread) {
        return value;
    }
    let recorded = replay::input(thread, Event::Name, || value);
    if replay::is_replay() {
        NAMES.lock().insert((namespace, recorded), value);
    }
    recorded
}

/// In a replay: what stands for a value of the recorded run. Zero stands for itself.
pub(super) fn look_up(thread: &Thread, namespace: Namespace, recorded: usize) -> usize {
    let found = NAMES.lock().get(&(namespace, recorded)).copied().or((recorded == 0).then_some(0));
    found.unwrap_or_else(|| {
        replay::diverge(thread, "C code passes a reference or an id that it was never given")
    })
}

/// A reference that the VM reads from C's registers or memory. `read` is not called in a replay.
#[inline]
pub fn reference_from_c(thread: &Thread, event: Event, read: impl FnOnce() -> Ref) -> Ref {
    let mode = replay::mode(thread);
    if mode == Mode::Replaying {
        return Ref::restore(&replay::read(thread, event), thread);
    }
    let reference = read();
    if mode == Mode::Recording {
        replay::write(thread, event, &reference.save(thread));
    }
    reference
}
