//! The heap's shared state: its spaces and policy, and which collection runs in a pause.

use std::io;
use std::ops::Range;
use std::sync::OnceLock;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};

use super::concurrent::{FIRST_BUDGET, Paused};
use super::full::Reach;
use super::history::{Collection, Collector};
use super::policy::{OldCollector, Policy};
use super::recorded;
use super::references::Clearing;
use super::spaces::Spaces;
use super::usage::{Occupancy, Usage};
use super::{
    LiveObjects, Obj, Pin, births, concurrent, full, growth, history, references, unloading, young,
};
use crate::config::{TagSet, config};
use crate::logging;
use crate::model::field::Layouts;
use crate::model::{Root, metaspace};
use crate::platform::clock;
use crate::replay::{self, Event};
use crate::stack::depth;
use crate::stack::depth::Occasion;
use crate::threads;
use crate::threads::{Operation, Thread, World, upcalls};

pub(super) const BUFFER: usize = 32 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    /// In eden, at the start of a new thread-local buffer.
    Buffer,
    Eden,
    Old,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum Cause {
    Allocation,
    Explicit,
    /// A young array is to be made old, so that it can be pinned.
    CriticalArray,
    /// Classes or machine code have piled up.
    Metadata,
    Stress,
}

impl Cause {
    /// In HotSpot's words, which monitoring libraries and readers of logs know.
    pub fn text(self) -> &'static str {
        match self {
            Self::Allocation | Self::Stress => "Allocation Failure",
            Self::Metadata => "Metadata GC Threshold",
            Self::CriticalArray => "GCLocker Initiated GC",
            Self::Explicit => "System.gc()",
        }
    }
}

/// On what condition a young collection begins a concurrent marking.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trigger {
    /// If the old space needs one, with this many more bytes in it.
    Occupancy(usize),
    /// In any case. All of it is left to the marker's thread, and its result is verified.
    Stress,
}

pub(super) struct Heap {
    pub spaces: Spaces,
    pub policy: Policy,
    totals: Usage,
    pub allocations: u64,
    /// Why the concurrent marking that is under way was begun.
    pub marking: Option<Trigger>,
    /// How many classes that can be unloaded the last full collection has left.
    unloadable: usize,
    /// Whether a checkpoint has eden's pages too. Fresh ones are then cheaper than copies.
    pub is_eden_shared: bool,
}

static HEAP: OnceLock<Mutex<Heap>> = OnceLock::new();

pub(super) fn heap() -> MutexGuard<'static, Heap> {
    HEAP.get().expect("the heap is made before any thread").lock()
}

pub fn initialise(max_heap: usize, initial_heap: usize) -> io::Result<()> {
    let policy = Policy::new(max_heap, initial_heap);
    let policy = if config().travels { policy.with_small_eden() } else { policy };
    let spaces = Spaces::reserve(max_heap, policy.max_eden(), policy.max_survivor())?;
    if config().travels {
        let [whole, eden] = spaces.extents();
        births::enable(whole, eden)?;
    }
    let initial = if initial_heap == 0 { policy.committed(0) } else { initial_heap };
    let mut heap = Heap {
        spaces,
        policy,
        totals: Usage { initial, ..Usage::default() },
        allocations: 0,
        marking: None,
        unloadable: 0,
        is_eden_shared: false,
    };
    heap.size_spaces();
    HEAP.set(Mutex::new(heap)).map_err(|_| io::Error::other("a process has only one heap"))
}

pub fn usage() -> Usage {
    let heap = heap();
    let used = heap.spaces.used();
    let peak = heap.totals.peak.max(used);
    let committed = heap.policy.committed(used);
    let [eden, survivors] = [&heap.spaces.eden, &heap.spaces.survivors].map(|space| Occupancy {
        used: space.used(),
        capacity: space.used().max(space.limit - space.start),
    });
    let old_used = used - eden.used - survivors.used;
    let old_room = committed.saturating_sub(eden.capacity + survivors.capacity);
    let old = Occupancy { used: old_used, capacity: old_room.max(old_used) };
    Usage { used, peak, committed, max: heap.policy.max_heap, eden, survivors, old, ..heap.totals }
}

pub fn reset_peak() {
    heap().totals.peak = 0;
}

impl Heap {
    fn collections(&self) -> u64 {
        self.totals.young_collections + self.totals.full_collections
    }

    fn size_spaces(&mut self) {
        let retained = self.spaces.retained();
        let eden = self.policy.eden_size(retained);
        self.spaces.resize_young(eden, self.policy.survivor_size(retained));
        self.spaces.trim_old(self.policy.old_footprint(retained));
    }

    pub(super) fn take(&mut self, size: usize, placement: Placement) -> Option<Range<usize>> {
        let eden = &mut self.spaces.eden;
        let size = match placement {
            // Under stress there are no buffers, so that every allocation is counted here.
            Placement::Buffer if config().collect_every.is_none() => {
                BUFFER.min(eden.limit - eden.top).max(size)
            }
            Placement::Buffer | Placement::Eden => size,
            Placement::Old if self.wants_marking(size) => return None,
            Placement::Old => return self.take_in_old(size),
        };
        self.spaces.eden.take(size).map(|start| start..start + size)
    }

    /// Takes a free chunk, or grows the old space unless it is due for a full collection.
    fn take_in_old(&mut self, size: usize) -> Option<Range<usize>> {
        match self.spaces.take_free(size) {
            Some(start) => Some(start..start + size),
            None if self.wants_full(size) => None,
            None => self.grow_old(size),
        }
    }

    fn wants_full(&self, request: usize) -> bool {
        self.policy.wants_full(self.spaces.retained(), request, self.old_collector())
    }

    fn wants_marking(&self, request: usize) -> bool {
        self.marking.is_none()
            && self.old_collector() == OldCollector::Concurrent
            && self.policy.wants_marking(self.spaces.old_used() + request)
    }

    /// A log cannot say when a concurrent marking clears references, and a checkpoint would not have its thread.
    fn old_collector(&self) -> OldCollector {
        if config().counts_ticks {
            OldCollector::Full
        } else {
            self.policy.old_collector(self.spaces.retained())
        }
    }

    fn grow_old(&mut self, size: usize) -> Option<Range<usize>> {
        // The next collection may have to copy all that eden holds.
        let committed = self.spaces.footprint() + self.spaces.eden.used();
        self.policy.fits(committed, self.spaces.old_cost(size)).then(|| {
            let start = self.spaces.take_old(size);
            self.size_spaces();
            start..start + size
        })
    }

    /// Collects as little as will make room for the request.
    pub(super) fn collect_for(
        &mut self,
        world: &World,
        size: usize,
        placement: Placement,
    ) -> Option<Range<usize>> {
        if placement != Placement::Old || self.wants_marking(size) {
            let trigger = Trigger::Occupancy(size);
            let prefers_full = self.collect_young(world, Cause::Allocation, trigger);
            if !prefers_full && !self.wants_full(0) && !metaspace::wants_collection() {
                let memory = match placement {
                    Placement::Old => self.take_in_old(size),
                    _ => self.take(size, placement),
                };
                if memory.is_some() {
                    return memory;
                }
            }
        }
        let mut collect_and_take = |clearing| {
            self.collect_full(world, Cause::Allocation, clearing);
            let fits = self.policy.fits(self.spaces.retained(), size);
            fits.then(|| self.take(size, placement).or_else(|| self.grow_old(size)))?
        };
        // Objects that only a debugger's ids keep alive are freed before soft references are cleared.
        collect_and_take(Clearing::Weak).or_else(|| {
            Root::without_tools_pins(world, |had_pins| {
                let retried = had_pins.then(|| collect_and_take(Clearing::Weak)).flatten();
                retried.or_else(|| collect_and_take(Clearing::WeakAndSoft))
            })
        })
    }

    /// A young collection, unless the old space is due for a full one.
    pub(super) fn collect_early(&mut self, world: &World, cause: Cause) {
        if self.wants_full(0) || self.collect_young(world, cause, Trigger::Occupancy(0)) {
            self.collect_full(world, cause, Clearing::Weak);
        }
    }

    /// A young collection, whose pause also begins and ends concurrent markings. True if a marking has ended and a full
    /// collection should follow.
    pub(super) fn collect_young(&mut self, world: &World, cause: Cause, trigger: Trigger) -> bool {
        let started = clock::monotonic();
        let before = self.spaces.used();
        let allocated = self.spaces.eden.used();
        (upcalls::get().on_collection_start)();
        let mut marker = concurrent::pause();
        let dirty = self.spaces.take_dirty_runs();
        let clearing = recorded::limit(world, Clearing::Weak);
        let work = young::collect(&mut self.spaces, world, &dirty, clearing);
        self.policy.after_young(allocated, work);

        marker.add_dirty(dirty);
        let prefers_full = self.advance_marking(world, marker, trigger);
        self.totals.young_collections += 1;
        self.totals.young_time += clock::monotonic() - started;
        self.finish(Collector::Young, cause, before, started);
        prefers_full
    }

    fn advance_marking(&mut self, world: &World, mut marker: Paused, trigger: Trigger) -> bool {
        let first_pause = match trigger {
            Trigger::Occupancy(request) => self.wants_marking(request).then_some(FIRST_BUDGET),
            Trigger::Stress => (self.marking.is_none() && !config().counts_ticks).then_some(0),
        };
        if let Some(budget) = first_pause {
            self.marking = Some(trigger);
            marker.begin(&self.spaces, budget);
        }
        // A program can dirty cards faster than the marker scans them, and then only a remark can catch up.
        if self.spaces.old_used() > self.policy.goal() {
            marker.demand_remark();
        }
        let Some(live) = marker.remark_if_due(&mut self.spaces, world) else { return false };
        self.totals.markings += 1;
        self.policy.after_marking(live, self.spaces.retained());
        self.spaces.release_free(self.policy.goal());
        if self.marking.take() == Some(Trigger::Stress) {
            concurrent::verify(&self.spaces, world);
            return false;
        }
        // A marking keeps all classes, so the growth may be in the static fields of dead ones.
        let suspects_classes =
            self.policy.has_doubled_since_full() && unloading::unloadable_count() > self.unloadable;
        suspects_classes || self.policy.prefers_compaction(self.spaces.retained())
    }

    pub(super) fn collect_full(&mut self, world: &World, cause: Cause, clearing: Clearing) {
        let started = clock::monotonic();
        let before = self.spaces.used();
        (upcalls::get().on_collection_start)();
        concurrent::pause().abandon();
        self.marking = None;
        full::collect(&mut self.spaces, world, &Pin::addresses(), recorded::limit(world, clearing));
        self.policy.after_full(self.spaces.used());
        self.unloadable = unloading::unloadable_count();
        metaspace::after_collection(self.spaces.used());
        // A program that is allocating will soon need the pages again.
        let kept = if cause == Cause::Allocation { self.policy.goal() } else { 0 };
        self.spaces.trim_old(kept);
        self.totals.full_collections += 1;
        self.totals.full_time += clock::monotonic() - started;
        self.finish(Collector::Full, cause, before, started);
    }

    fn finish(&mut self, collector: Collector, cause: Cause, before: usize, started: Duration) {
        self.totals.peak = self.totals.peak.max(before);
        self.totals.left_by_collection = self.spaces.used();
        if std::mem::take(&mut self.is_eden_shared) {
            self.spaces.trim_young();
        }
        self.size_spaces();
        let after = self.spaces.used();
        let committed = self.policy.committed(after);
        history::record(Collection {
            collector,
            number: match collector {
                Collector::Young => self.totals.young_collections,
                Collector::Full => self.totals.full_collections,
            },
            cause,
            started,
            ended: clock::monotonic(),
            used_before: before,
            used_after: after,
            committed,
        });
        logging::write(TagSet::Gc, || {
            let number = self.collections() - 1;
            let sizes = format!("{}M->{}M({}M)", before >> 20, after >> 20, committed >> 20);
            let milliseconds = (clock::monotonic() - started).as_secs_f64() * 1e3;
            format!(
                "GC({number}) Pause {collector:?} ({}) {sizes} {milliseconds:.3}ms",
                cause.text()
            )
        });
    }
}

/// Runs `work` on the heap with every other thread stopped and every TLAB retired.
pub(super) fn in_pause<R>(thread: &mut Thread, work: impl FnOnce(&mut Heap, &World) -> R) -> R {
    threads::stop_the_world_when_resumed(thread, Operation::Collection, |world| {
        with_heap(world, work)
    })
}

fn with_heap<R>(world: &World, work: impl FnOnce(&mut Heap, &World) -> R) -> R {
    for stopped in world.running() {
        stopped.context().tlab.retire();
        depth::verify(&stopped, Occasion::Collection);
    }
    let mut heap = heap();
    let collections = heap.collections();
    let result = work(&mut heap, world);
    let collected = heap.collections() != collections;
    drop(heap);
    if collected {
        threads::recycling::free_some();
        references::announce();
        history::announce();
        (upcalls::get().on_collection_end)();
    }
    result
}

/// A full collection in a pause that has begun already.
pub fn compact(world: &World) {
    with_heap(world, |heap, world| heap.collect_full(world, Cause::Metadata, Clearing::Weak));
}

/// Makes all objects fit `layouts`, which the caller must then apply. It has called [`compact`] in the same pause.
///
/// False if the heap has no room for that, and nothing has changed.
pub fn grow_objects(world: &World, layouts: &Layouts) -> bool {
    let mut heap = heap();
    let room = growth::room_needed(&heap.spaces, layouts);
    // A replay has a larger heap.
    let fits = replay::input(world.current(), Event::Statistics, || {
        room == 0 || heap.policy.fits(heap.spaces.footprint(), room)
    });
    if room == 0 || !fits {
        return fits;
    }
    growth::grow(&mut heap.spaces, world, layouts);
    heap.size_spaces();
    true
}

#[cfg(test)]
pub(super) fn begin_marking(thread: &mut Thread) {
    in_pause(thread, |heap, world| heap.collect_young(world, Cause::Stress, Trigger::Stress));
}

/// A full collection.
pub fn collect(thread: &mut Thread, cause: Cause) {
    recorded::clearing_references(thread, |thread| {
        in_pause(thread, |heap, world| heap.collect_full(world, cause, Clearing::Weak));
    });
}

/// A full collection, if metadata has grown enough since the last.
pub fn collect_for_metadata(thread: &mut Thread) {
    if metaspace::wants_collection() && !recorded::defer_collection(thread) {
        in_pause(thread, |heap, world| {
            // Another thread may have collected while this one waited to stop the world.
            if metaspace::wants_collection() {
                heap.collect_full(world, Cause::Metadata, Clearing::Weak);
            }
        });
    }
}

pub fn collect_early(thread: &mut Thread, cause: Cause) {
    in_pause(thread, |heap, world| heap.collect_early(world, cause));
}

/// Shows `visit` every reachable object, with the world stopped. It collects nothing.
pub fn each_object(thread: &mut Thread, reach: Reach, mut visit: impl FnMut(&Thread, Obj)) {
    with_live_objects(thread, reach, |live| {
        live.each(|object| visit(live.world.current(), object))
    });
}

/// Runs `work` on the reachable objects, with the world stopped. It collects nothing.
pub fn with_live_objects<R>(
    thread: &mut Thread,
    reach: Reach,
    work: impl FnOnce(&LiveObjects) -> R,
) -> R {
    threads::stop_the_world_when_resumed(thread, Operation::HeapWalk, |world| {
        let words =
            with_heap(world, |heap, world| full::find_reachable(&heap.spaces, world, reach));
        work(&LiveObjects { world, words })
    })
}
