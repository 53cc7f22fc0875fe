//! The slow path of allocation: a thread takes memory from the heap, and collects if there is none.

use std::ops::Range;

use super::collect::{BUFFER, Cause, Placement, Trigger, heap, in_pause, usage};
use super::references::Clearing;
use super::{concurrent, history};
use crate::config::config;
use crate::threads::Thread;

/// Under stress, this many young collections pass between full ones.
const STRESS_FULL_PERIOD: u64 = 16;

/// Memory for one object, and for the rest of a buffer if asked. `None` means that the heap is full.
///
/// No safepoint passes between the taking of the memory and the return.
pub fn obtain(thread: &mut Thread, size: usize, placement: Placement) -> Option<Range<usize>> {
    if let Some(period) = config().collect_every {
        stress(thread, period.get());
    }
    keep_up_with_marking(thread, size);
    let taken = heap().take(size, placement);
    let memory = taken.or_else(|| {
        in_pause(thread, |heap, world| {
            // Another thread may have collected while this one waited to stop the world.
            heap.take(size, placement).or_else(|| heap.collect_for(world, size, placement))
        })
    });
    history::check_alarm(usage);
    memory
}

/// Helps a concurrent marking that has fallen behind, and ends one that has run out of work.
fn keep_up_with_marking(thread: &mut Thread, size: usize) {
    let is_behind = {
        let heap = heap();
        heap.marking.is_some() && heap.policy.is_marking_behind(heap.spaces.old_used() + size)
    };
    if is_behind {
        concurrent::assist(size.max(BUFFER), || thread.poll());
    }
    if concurrent::is_remark_due() {
        in_pause(thread, |heap, world| {
            // Another thread may have collected while this one waited to stop the world.
            if concurrent::is_remark_due() {
                heap.collect_early(world, Cause::Allocation);
            }
        });
    }
}

/// Like [`obtain`], but it collects first, so it fails if the heap is full even though eden has some room.
pub(super) fn collect_and_obtain(
    thread: &mut Thread,
    size: usize,
    placement: Placement,
) -> Option<Range<usize>> {
    in_pause(thread, |heap, world| heap.collect_for(world, size, placement))
}

/// Takes from the working room that a full heap has left.
pub(super) fn overdraw(size: usize, placement: Placement) -> Option<Range<usize>> {
    let mut heap = heap();
    if placement != Placement::Old {
        return heap.take(size, placement);
    }
    let fits = heap.spaces.footprint() + heap.spaces.old_cost(size) <= heap.policy.max_heap;
    fits.then(|| heap.spaces.take_old(size)).map(|start| start..start + size)
}

/// Whether the next allocations may well need a collection.
pub(super) fn is_collection_near() -> bool {
    let heap = heap();
    let eden = &heap.spaces.eden;
    eden.limit - eden.top < (eden.limit - eden.start) / 8
        || !heap.policy.fits(heap.spaces.retained(), 0)
}

fn stress(thread: &mut Thread, period: u64) {
    let allocations = {
        let mut heap = heap();
        heap.allocations += 1;
        heap.allocations
    };
    if allocations.is_multiple_of(period) {
        in_pause(thread, |heap, world| {
            let vacated = heap.spaces.eden.used();
            match allocations / period % STRESS_FULL_PERIOD {
                0 => heap.collect_full(world, Cause::Stress, Clearing::Weak),
                1 => drop(heap.collect_young(world, Cause::Stress, Trigger::Stress)),
                _ => heap.collect_early(world, Cause::Stress),
            }
            heap.spaces.poison_eden(vacated);
        });
    }
}
