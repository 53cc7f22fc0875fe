//! Reporting new objects to agents.

use super::agents;
use crate::heap::Handle;
use crate::heap::sampling::{Allocation, are_direct_watched};
use crate::model::{Class, Method};
use crate::threads::{Operation, Thread};
use crate::{compiled, model, threads};

/// Has the VM report the allocations that `is_wanted` accepts. It is called with the world stopped.
pub(crate) fn watch_allocations(thread: &mut Thread, is_wanted: impl Fn(Allocation) -> bool) {
    let kinds = [Allocation::Sampled, Allocation::Direct];
    if kinds.iter().all(|&kind| kind.is_watched() == is_wanted(kind)) {
        return;
    }
    threads::stop_the_world(thread, Operation::Instrumentation, |world| {
        kinds.into_iter().for_each(|kind| kind.set_watched(world, is_wanted(kind)));
        // Compiled code allocates in line only what nobody watches.
        let methods = model::all_classes().into_iter().flat_map(Class::methods);
        compiled::invalidate(&world.running(), methods.filter_map(Method::existing_body));
    });
}

/// Reports an object that reflection, `clone` or `Unsafe` has made, and returns it.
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

/// What the agent's callback allocates is not reported, or it would recurse for ever.
#[cold]
pub(crate) fn report(thread: &mut Thread, allocation: Allocation, object: Handle) {
    let is_visible = !thread.is_hidden() && thread.object().is_some();
    let Some(agents) = agents::installed().filter(|_| is_visible) else { return };
    if !thread.context().tools().is_reporting_allocation.replace(true) {
        thread.with_stack_reserve(|thread| agents.on_allocation(thread, allocation, object));
        thread.context().tools().is_reporting_allocation.set(false);
    }
}
