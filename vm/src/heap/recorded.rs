//! The collector in a recording and its replay.
//!
//! Collections come at different moments in the two, and in different tiers. So what the program can see of them
//! happens only at moments that the log has: a tick, `System.gc`, or an allocation that every tier leaves to the VM.
//!
//! - Only a collection at such a moment clears references. While recording, the VM asks for a logged tick shortly
//!   before eden is full, so nearly all collections are of this kind. A replay clears just what the log says.
//! - Only an allocation at such a moment may fail. Others may exceed the heap's limit. A thread that finds the heap full
//!   at a tick retires its TLAB and deoptimises, so that its next allocation takes the logged slow path.

use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::collect::{self, Placement};
use super::obtain;
use super::references::{Clearing, is_finaliser};
use super::tracked_references;
use crate::model::{Root, Strength};
use crate::replay::fork;
use crate::replay::{self, Event, Mode, scheduler};
use crate::threads::{Request, Thread, World};

/// The id of the thread that is collecting at a logged moment, or zero.
static CLEARING_THREAD: AtomicU64 = AtomicU64::new(0);
/// The references that it has cleared, chained like the pending ones.
pub(super) static UNLOGGED: LazyLock<&'static Root> =
    LazyLock::new(|| Root::new(Strength::Strong, None));
static IS_COLLECTION_DUE: AtomicBool = AtomicBool::new(false);

pub(super) fn is_clearing(thread: &Thread) -> bool {
    CLEARING_THREAD.load(Relaxed) == thread.id().0
}

/// What a collection may clear of what it would like to.
pub(super) fn limit(world: &World, wanted: Clearing) -> Clearing {
    let may_clear = replay::vm_mode() == Mode::Live || is_clearing(world.current());
    if may_clear { wanted } else { Clearing::Nothing }
}

/// A logged moment, at which `collect` may clear references. A replay skips `collect`, clears the references that the
/// log lists, and gives `None`.
pub(super) fn clearing_references<R>(
    thread: &mut Thread,
    collect: impl FnOnce(&mut Thread) -> R,
) -> Option<R> {
    match replay::mode(thread) {
        Mode::Inspecting if fork::is_fork() => None,
        Mode::Live | Mode::Inspecting => Some(collect(thread)),
        Mode::Replaying => {
            tracked_references::replay_changes(thread);
            None
        }
        Mode::Recording => {
            CLEARING_THREAD.store(thread.id().0, Relaxed);
            let result = collect(thread);
            CLEARING_THREAD.store(0, Relaxed);
            tracked_references::log_changes(thread, UNLOGGED.get(thread));
            UNLOGGED.set(None);
            Some(result)
        }
    }
}

/// While recording, has the collection that is due wait for the thread's next tick. False if it is to run at once.
pub(super) fn defer_collection(thread: &Thread) -> bool {
    let is_recording = replay::mode(thread) == Mode::Recording;
    if is_recording {
        IS_COLLECTION_DUE.store(true, Relaxed);
        scheduler::request_stop(thread);
    }
    is_recording || fork::is_fork()
}

/// Collects, if that has been deferred.
pub fn at_logged_moment(thread: &mut Thread) {
    if !replay::input(thread, Event::References, || IS_COLLECTION_DUE.swap(false, Relaxed)) {
        return;
    }
    let room = clearing_references(thread, |thread| {
        obtain::collect_and_obtain(thread, 0, Placement::Eden)
    });
    if replay::input(thread, Event::Allocation, || room.flatten().is_none()) {
        thread.control.request(Request::LOG_ALLOCATION);
        let context = thread.context();
        context.tlab.retire();
        thread.frames().for_each(|frame| context.stack.mark_for_deoptimisation(frame));
    }
}

/// An array of arrays may fill the heap with no tick. So there is a logged moment after each buffer's worth of rows.
#[inline]
pub(super) fn between_rows(thread: &mut Thread, row: usize, row_size: usize) {
    if replay::is_logged(thread)
        && row > 0
        && row.is_multiple_of(collect::BUFFER.div_ceil(row_size))
    {
        at_logged_moment(thread);
    }
}

/// [`obtain::obtain`], with the outcome that the recorded run has had.
#[inline]
pub(super) fn obtain(
    thread: &mut Thread,
    size: usize,
    placement: Placement,
) -> Option<Range<usize>> {
    if fork::is_fork() {
        return super::forks::obtain_without_collecting(size, placement);
    }
    // A full heap may be waiting for the finaliser, which may therefore use the working room.
    let for_finaliser =
        |thread: &Thread| is_finaliser(thread).then(|| obtain::overdraw(size, placement))?;
    if !replay::is_logged(thread) {
        return obtain::obtain(thread, size, placement).or_else(|| for_finaliser(thread));
    }
    let is_heap_full = thread.control.is_requested(Request::LOG_ALLOCATION);
    if is_heap_full || size > collect::BUFFER {
        let take = if is_heap_full { obtain::collect_and_obtain } else { obtain::obtain };
        let attempt =
            |thread: &mut Thread| take(thread, size, placement).or_else(|| for_finaliser(thread));
        let memory = clearing_references(thread, attempt).flatten();
        if !replay::input(thread, Event::Allocation, || memory.is_some()) {
            return None;
        }
        thread.control.withdraw(Request::LOG_ALLOCATION);
        if memory.is_some() {
            return memory;
        }
    }
    let memory =
        obtain::obtain(thread, size, placement).or_else(|| obtain::overdraw(size, placement));
    if memory.is_none() {
        replay::cannot_repeat(thread, "a heap that is full beyond its working room");
    } else if obtain::is_collection_near() {
        defer_collection(thread);
    }
    memory
}
