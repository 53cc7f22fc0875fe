//! What the heap does for the forks of a replay: checkpoints, and the copies in which invokes run.
//!
//! Nothing here changes what the program sees, and no object moves in a fork that runs an invoke.

use std::ops::Range;

use super::collect::{Cause, Placement, collect_early, heap};
use super::obtain::overdraw;
use crate::replay::fork;
use crate::threads::Thread;

/// Allocates in a fork that runs an invoke. It must not collect, because the parent identifies objects by address.
pub(super) fn obtain_without_collecting(size: usize, placement: Placement) -> Option<Range<usize>> {
    let memory = overdraw(size, placement).or_else(|| overdraw(size, Placement::Old));
    if memory.is_none() {
        fork::forbid("allocates more than the heap has room for");
    }
    memory
}

/// The parts of the heap from which objects are allocated from now on, until the next collection.
pub fn free_ranges() -> [Range<usize>; 2] {
    let spaces = &heap().spaces;
    [
        spaces.old.top..spaces.old.limit,
        spaces.eden.top..spaces.survivors.start.min(spaces.spare.start),
    ]
}

/// The survivors and the old space.
pub(super) fn occupied_outside_eden() -> [Range<usize>; 2] {
    let spaces = &heap().spaces;
    [spaces.survivors.range(), spaces.old_extent()]
}

/// Keeps idle pages, and a large eden, out of a checkpoint: a fork takes time for each page. Returns the bytes of young
/// objects. They count towards the checkpoint's memory, because the next young collection ends the sharing of their pages.
pub fn prepare_for_checkpoint(thread: &mut Thread) -> usize {
    const LARGE_EDEN: usize = 32 << 20;
    if heap().spaces.eden.used() > LARGE_EDEN {
        collect_early(thread, Cause::Allocation);
    }
    let mut heap = heap();
    heap.is_eden_shared = true;
    heap.spaces.trim_young();
    heap.spaces.eden.used() + heap.spaces.survivors.used()
}

/// After a fork, writes split the old space's huge pages, which slows every access. Restoring them copies the whole old
/// space, so this does it only once the bytes that page faults have `copied` exceed half of that. Returns whether it did.
pub fn restore_huge_pages(copied: usize) -> bool {
    let spaces = &heap().spaces;
    let is_due = copied > spaces.old_extent().len() / 2;
    if is_due {
        spaces.collapse_old();
    }
    is_due
}
