//! Telling agents of new objects. While none listens, this costs a load in the slow paths alone.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use super::agents;
use crate::classes::Class;
use crate::heap::Handle;
use crate::threads::Thread;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Allocation {
    Sampled,
    /// Made for the program with no bytecode or JNI call of its own: by reflection, `clone` or `Unsafe`.
    Direct,
}

const NO_SAMPLING: usize = usize::MAX;

static MEAN_INTERVAL: AtomicUsize = AtomicUsize::new(NO_SAMPLING);
static ARE_DIRECT_WATCHED: AtomicBool = AtomicBool::new(false);

/// Sets the mean number of bytes between samples. A thread hears of it when its buffer runs out.
pub fn sample_allocations(interval: Option<usize>) {
    MEAN_INTERVAL.store(interval.unwrap_or(NO_SAMPLING), Relaxed);
}

pub fn watch_direct_allocations(is_on: bool) {
    ARE_DIRECT_WATCHED.store(is_on, Relaxed);
}

pub(crate) fn are_direct_watched() -> bool {
    ARE_DIRECT_WATCHED.load(Relaxed)
}

/// In bytes. Distances are exponential, so one may be drawn afresh at any time without bias.
pub(crate) fn distance_to_sample(thread: &Thread) -> Option<usize> {
    let mean = Some(MEAN_INTERVAL.load(Relaxed)).filter(|&mean| mean != NO_SAMPLING)?;
    let uniform = f64::from(thread.next_identity_hash()) / f64::from(1_u32 << 31);
    Some((-uniform.ln() * mean as f64) as usize)
}

/// Gives the object back, after agents have seen it.
pub(crate) fn made_directly(thread: &mut Thread, object: Handle) -> Handle {
    if are_direct_watched() {
        report(thread, Allocation::Direct, object);
    }
    object
}

/// Like [`made_directly`], for a new array and the new arrays in it.
pub(crate) fn nest_made_directly(thread: &mut Thread, array: Handle) -> Handle {
    let has_arrays = array.class(thread).component().is_some_and(Class::is_array);
    if are_direct_watched() && has_arrays {
        for index in 0..array.get(thread).length() {
            thread.scope(|thread| {
                if let Some(inner) = thread.handle_of(array.get(thread).element(index)) {
                    nest_made_directly(thread, inner);
                }
            });
        }
    }
    made_directly(thread, array)
}

/// What an agent allocates meanwhile is not reported, since that would have no end.
#[cold]
pub(crate) fn report(thread: &mut Thread, allocation: Allocation, object: Handle) {
    let is_visible = !thread.is_hidden() && thread.object().is_some();
    let Some(agents) = agents::installed().filter(|_| is_visible) else { return };
    if !thread.context().tool.is_reporting_allocation.replace(true) {
        thread.with_stack_reserve(|thread| agents.on_allocation(thread, allocation, object));
        thread.context().tool.is_reporting_allocation.set(false);
    }
}
