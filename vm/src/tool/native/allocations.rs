//! Telling agents of new objects. While none listens, this costs a load in the slow paths alone.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use super::agents;
use crate::classes::{self, Class, Method};
use crate::compiler;
use crate::heap::Handle;
use crate::threads::{self, Thread};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Allocation {
    Sampled,
    /// Made for the program with no bytecode or JNI call of its own: by reflection, `clone` or `Unsafe`.
    Direct,
}

static MEAN_INTERVAL: AtomicUsize = AtomicUsize::new(512 << 10);
static IS_WATCHED: [AtomicBool; 2] = [const { AtomicBool::new(false) }; _];

/// Sets the mean number of bytes between samples. A thread hears of it when its buffer runs out.
pub fn set_sampling_interval(bytes: usize) {
    MEAN_INTERVAL.store(bytes, Relaxed);
}

/// Has the VM report the allocations that `is_wanted` accepts. It is asked with the world stopped.
pub fn watch_allocations(thread: &mut Thread, is_wanted: impl Fn(Allocation) -> bool) {
    let kinds = [Allocation::Sampled, Allocation::Direct];
    if kinds.iter().all(|&kind| IS_WATCHED[kind as usize].load(Relaxed) == is_wanted(kind)) {
        return;
    }
    threads::stop_the_world(thread, |world| {
        kinds
            .into_iter()
            .for_each(|kind| IS_WATCHED[kind as usize].store(is_wanted(kind), Relaxed));
        // Machine code makes objects in ways that depend on who watches.
        let methods = classes::all_classes().into_iter().flat_map(Class::methods);
        compiler::discard(&world.running(), methods.filter_map(Method::existing_body));
    });
}

pub(crate) fn are_sampled() -> bool {
    IS_WATCHED[Allocation::Sampled as usize].load(Relaxed)
}

pub(crate) fn are_direct_watched() -> bool {
    IS_WATCHED[Allocation::Direct as usize].load(Relaxed)
}

/// In bytes. Distances are exponential, so one may be drawn afresh at any time without bias.
pub(crate) fn distance_to_sample(thread: &Thread) -> Option<usize> {
    let mean = are_sampled().then(|| MEAN_INTERVAL.load(Relaxed))?;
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
