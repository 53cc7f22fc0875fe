//! The heap's sizes and the collectors' totals, as monitoring tools are told them.

use std::time::Duration;

/// The bytes that a space holds, and those that it may hold before it is collected.
#[derive(Clone, Copy, Default)]
pub struct Occupancy {
    /// By live and dead objects.
    pub used: usize,
    /// At least `used`.
    pub capacity: usize,
}

/// A snapshot of the heap's sizes in bytes, and of what collecting has cost.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// In all spaces.
    pub used: usize,
    /// The most that has been used.
    pub peak: usize,
    /// What was used after the last collection.
    pub left_by_collection: usize,
    /// As `-Xms` says.
    pub initial: usize,
    /// What the heap may use before it has to grow.
    pub committed: usize,
    /// As `-Xmx` says.
    pub max: usize,
    /// Where objects are allocated.
    pub eden: Occupancy,
    /// The one of the two survivor spaces that is in use.
    pub survivors: Occupancy,
    /// The old space.
    pub old: Occupancy,
    /// How many young collections there have been.
    pub young_collections: u64,
    /// How many full ones there have been.
    pub full_collections: u64,
    /// How many concurrent markings have ended, each in a young collection's pause.
    pub markings: u64,
    /// The sum of the young collections' pauses.
    pub young_time: Duration,
    /// The sum of the full ones' pauses.
    pub full_time: Duration,
}

impl Usage {
    /// How many collections there have been that can free or move young objects, and old ones.
    pub(crate) fn collections_by_generation(&self) -> [u64; 2] {
        [self.young_collections, self.markings].map(|count| count + self.full_collections)
    }
}
