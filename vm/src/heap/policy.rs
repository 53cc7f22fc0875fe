//! How large eden is and when the old space is collected. Decisions rest on sizes, never on a clock.
//!
//! The heap's resident memory stays within its limit even during a collection, when each survivor exists twice.

use crate::model::layout::ALIGNMENT;

/// An average that follows recent samples, and is the plain mean while there are few.
#[derive(Clone, Copy, Default)]
struct WeightedAverage {
    value: f64,
    /// Saturates: wrapping to zero would make a sample's weight, `1 / samples`, infinite.
    samples: u32,
}

impl WeightedAverage {
    const WEIGHT: f64 = 0.3;

    fn add(&mut self, sample: f64) {
        self.samples = self.samples.saturating_add(1);
        let weight = Self::WEIGHT.max(1.0 / f64::from(self.samples));
        self.value += weight * (sample - self.value);
    }
}

const FIRST_EDEN: usize = 8 << 20;
const LARGEST_EDEN: usize = 512 << 20;
const FIRST_FULL_COLLECTION: usize = 48 << 20;
/// Eden doubles while a collection's work exceeds this share of it.
const TOLERABLE_SURVIVAL: f64 = 0.02;
/// Doubling a large eden costs much memory, so the tolerated share is at least its size divided by this.
const TOLERANCE_SCALE: f64 = (5_u64 << 30) as f64;
/// Eden is kept so small that a young collection has about this much to copy, which bounds its pause.
const MOST_COPIED: usize = 64 << 20;
/// The old space has room for this many young collections' copies. While most objects survive, little of it is dead.
const YOUNG_PER_OLD: usize = 4;
/// A full collection of up to this much takes no longer than the longest young ones.
const CHEAP_TO_COMPACT: usize = 80 << 20;
/// A heap of up to this size has no room to spare for a concurrent marking, and its full collections are short.
const SMALL_HEAP: usize = 256 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OldCollector {
    Full,
    /// A full collection is then the last resort.
    Concurrent,
}

pub struct Policy {
    pub max_heap: usize,
    initial_heap: usize,
    largest_eden: usize,
    eden: usize,
    survival: WeightedAverage,
    /// About what the last young collection has copied.
    copied: usize,
    /// What the old space's last collection has left.
    live: usize,
    /// What the last full collection has left.
    live_after_full: usize,
    /// What the old space may hold by the end of its next collection.
    goal: usize,
    /// How far the old space may grow if a concurrent marking cannot keep it in bounds.
    last_resort: usize,
}

impl Policy {
    pub fn new(max_heap: usize, initial_heap: usize) -> Self {
        let mut policy = Self {
            max_heap,
            initial_heap,
            largest_eden: LARGEST_EDEN,
            eden: 0,
            survival: WeightedAverage::default(),
            copied: 0,
            live: 0,
            live_after_full: 0,
            goal: 0,
            last_resort: 0,
        };
        policy.eden = FIRST_EDEN.max(initial_heap / 16).min(policy.max_eden());
        policy.after_full(0);
        policy
    }

    /// For a process that takes checkpoints. After each one, this process and every resumed copy take a page fault for each
    /// page of eden, so a small eden is cheaper.
    pub fn with_small_eden(self) -> Self {
        let largest_eden = LARGEST_EDEN / 4;
        Self { largest_eden, eden: self.eden.min(largest_eden), ..self }
    }

    pub fn max_eden(&self) -> usize {
        (self.max_heap / 3).min(self.largest_eden)
    }

    pub fn max_survivor(&self) -> usize {
        self.max_eden() / 4
    }

    /// The heap is full when live objects leave less than this, which keeps it from thrashing.
    fn working_room(&self) -> usize {
        (self.max_heap / 32).min(FIRST_EDEN)
    }

    pub fn fits(&self, used: usize, request: usize) -> bool {
        used + request + self.working_room() <= self.max_heap
    }

    /// Eden's size. It is a whole number of words, since the last TLAB takes the remainder and the mark bitmap has a
    /// bit for each word. The free memory must hold eden, a copy of all of eden, and both survivor spaces.
    pub fn eden_size(&self, used: usize) -> usize {
        let free = self.max_heap.saturating_sub(used);
        self.eden.min(free / 3) / ALIGNMENT * ALIGNMENT
    }

    pub fn survivor_size(&self, used: usize) -> usize {
        self.eden_size(used) / 4
    }

    /// The most pages that the old space may keep beside the young spaces and the collector's tables.
    pub fn old_footprint(&self, used: usize) -> usize {
        let tables = self.max_heap / 16;
        self.max_heap - tables - self.eden_size(used) - 2 * self.survivor_size(used)
    }

    pub fn goal(&self) -> usize {
        self.goal
    }

    /// After a marking: whether a full collection would be short and free much, or would give eden the room that free
    /// chunks take.
    pub fn prefers_compaction(&self, footprint: usize) -> bool {
        let is_eden_cramped = self.eden_size(footprint) < self.eden_size(self.live) / 2;
        self.live <= CHEAP_TO_COMPACT.min(footprint / 4)
            || is_eden_cramped && self.live < footprint / 2
    }

    pub fn has_doubled_since_full(&self) -> bool {
        self.live > 2 * self.live_after_full
    }

    pub fn old_collector(&self, footprint: usize) -> OldCollector {
        if self.max_heap <= SMALL_HEAP || footprint <= CHEAP_TO_COMPACT {
            OldCollector::Full
        } else {
            OldCollector::Concurrent
        }
    }

    pub fn wants_full(&self, footprint: usize, request: usize, collector: OldCollector) -> bool {
        footprint + request
            > match collector {
                OldCollector::Full => self.goal,
                OldCollector::Concurrent => self.last_resort,
            }
    }

    /// A marking begins half-way to the goal.
    pub fn wants_marking(&self, old_used: usize) -> bool {
        old_used > self.live.midpoint(self.goal)
    }

    pub fn is_marking_behind(&self, old_used: usize) -> bool {
        old_used > self.live.midpoint(self.goal).midpoint(self.goal)
    }

    /// About the memory that the heap occupies between collections.
    pub fn committed(&self, used: usize) -> usize {
        (self.goal + self.eden).max(used).min(self.max_heap)
    }

    pub fn after_young(&mut self, allocated: usize, work: usize) {
        // A collection that was asked for early says nothing about eden's size.
        if allocated < self.eden / 2 {
            return;
        }
        let survival = work as f64 / allocated as f64;
        self.survival.add(survival);
        // The average alone remembers start-up for too long, and one sample alone may be a spike.
        let tolerable = TOLERABLE_SURVIVAL.max(self.eden as f64 / TOLERANCE_SCALE);
        if survival.min(self.survival.value) > tolerable {
            self.eden = (self.eden * 2).min(self.max_eden());
        }
        // The cast saturates, so no survivors means no bound.
        let bound = (MOST_COPIED as f64 / survival) as usize;
        self.eden = self.eden.min(bound.max(MOST_COPIED / 2));
        self.copied = work.min(MOST_COPIED);
        self.goal = self.goal.max(self.live + self.least_growth()).min(self.last_resort);
    }

    /// How much the old space may grow between its collections, however little is live.
    fn least_growth(&self) -> usize {
        self.eden.max(YOUNG_PER_OLD * self.copied)
    }

    pub fn after_full(&mut self, live: usize) {
        self.live_after_full = live;
        self.set_goals(live);
    }

    fn set_goals(&mut self, live: usize) {
        let wanted = (live * 2)
            .max(live + self.least_growth())
            .max(FIRST_FULL_COLLECTION)
            .max(self.initial_heap * 2 / 3);
        let free = self.max_heap.saturating_sub(live);
        self.live = live;
        self.last_resort = (live + free * 2 / 3).min(self.max_heap - self.working_room());
        self.goal = wanted.min(self.last_resort);
    }

    pub fn after_marking(&mut self, live: usize, footprint: usize) {
        // Sweeping does not shrink the footprint. So `last_resort` stays above the footprint, with room for one young
        // collection's copies. Otherwise a fall in live data would lower it and force a full collection.
        let allowed = self.last_resort.min(footprint + MOST_COPIED);
        self.set_goals(live);
        self.last_resort = self.last_resort.max(allowed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_average_survives_more_samples_than_its_count_can_hold() {
        let mut average = WeightedAverage { value: 1.0, samples: u32::MAX - 2 };
        for _ in 0..100 {
            average.add(3.0);
            assert!((1.0..=3.0).contains(&average.value));
        }
        assert!((average.value - 3.0).abs() < 1e-9);
    }

    #[test]
    fn eden_grows_only_while_objects_survive() {
        let mut policy = Policy::new(4 << 30, 0);
        policy.after_young(FIRST_EDEN, FIRST_EDEN / 4);
        for _ in 0..10 {
            policy.after_young(policy.eden_size(0), 0);
        }
        assert_eq!(policy.eden_size(0), 2 * FIRST_EDEN);
    }

    #[test]
    fn the_old_space_is_not_collected_after_each_young_collection_that_copies_much() {
        let mut policy = Policy::new(4 << 30, 0);
        let mut promoted = 0;
        while promoted < 2 * FIRST_FULL_COLLECTION {
            let eden = policy.eden_size(promoted);
            policy.after_young(eden, eden);
            promoted += eden;
            assert!(
                !policy.wants_full(promoted, 0, OldCollector::Full)
                    && !policy.wants_marking(promoted)
            );
        }
    }

    #[test]
    fn a_large_eden_grows_only_for_many_survivors() {
        let settled = |percent: usize| {
            let mut policy = Policy::new(8 << 30, 0);
            for _ in 0..20 {
                let eden = policy.eden_size(0);
                policy.after_young(eden, eden / 100 * percent);
            }
            policy.eden_size(0) >> 20
        };
        assert_eq!([1, 4, 8].map(settled), [8, 256, 512]);
    }

    #[test]
    fn free_chunks_are_compacted_away_only_if_they_cramp_eden_or_dwarf_a_small_live_set() {
        let prefers_compaction = |live: usize, footprint: usize| {
            let mut policy = Policy::new(2000 << 20, 2000 << 20);
            policy.after_marking(live << 20, footprint << 20);
            policy.prefers_compaction(footprint << 20)
        };
        assert!(prefers_compaction(200, 1900));
        assert!(!prefers_compaction(200, 1000));
        assert!(!prefers_compaction(1500, 1900));
        assert!(prefers_compaction(60, 1000));
        assert!(!prefers_compaction(60, 120));
    }

    #[test]
    fn a_copy_of_all_of_eden_never_takes_the_heap_past_its_limit() {
        let policy = Policy::new(64 << 20, 1 << 30);
        for used in (0..=70).map(|mebibytes| mebibytes << 20) {
            let young = 2 * policy.eden_size(used) + 2 * policy.survivor_size(used);
            assert!(young <= policy.max_heap.saturating_sub(used));
        }
    }
}
