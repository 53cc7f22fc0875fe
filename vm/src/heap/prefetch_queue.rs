//! A short queue that holds work back until its memory has had time to reach the cache.
//!
//! Tracing a large heap misses the cache at nearly every object. With the queue, many misses overlap.

use crate::platform::copy;

const LENGTH: usize = 16;

#[derive(Default)]
pub struct PrefetchQueue {
    items: [usize; LENGTH],
    /// How many items have ever been taken, and added.
    taken: usize,
    added: usize,
}

impl PrefetchQueue {
    /// Adds an item that will need the object at `address`. If the queue was full, it gives the oldest item.
    #[inline(always)]
    pub fn push(&mut self, item: usize, address: usize) -> Option<usize> {
        copy::prefetch(address);
        let oldest = if self.added - self.taken == LENGTH { self.pop() } else { None };
        self.items[self.added % LENGTH] = item;
        self.added += 1;
        oldest
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<usize> {
        let oldest = (self.taken < self.added).then(|| self.items[self.taken % LENGTH])?;
        self.taken += 1;
        Some(oldest)
    }
}
