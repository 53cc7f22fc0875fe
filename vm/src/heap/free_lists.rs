//! Free chunks of the heap, by size. It is bookkeeping only, and touches no memory of the heap.

use std::collections::BTreeSet;
use std::ops::Range;

use super::object::{compress, expand};
use crate::model::layout::{ALIGNMENT, ELEMENTS};

/// Chunks of fewer words than this have a list for each size.
const SMALL_WORDS: usize = u64::BITS as usize;

/// Whether an object of `size` bytes may go into `room`. What is left must be nothing, or large enough for a filler.
#[inline(always)]
pub fn fits(size: usize, room: usize) -> bool {
    room == size || room >= size + ELEMENTS
}

pub struct FreeLists {
    /// `small[n]` has the chunks of `n` words, each as its compressed address.
    small: [Vec<u32>; SMALL_WORDS],
    /// Has a bit for each of those lists that is not empty.
    non_empty: u64,
    /// The size and the start of each other chunk.
    large: BTreeSet<(usize, usize)>,
}

impl Default for FreeLists {
    fn default() -> Self {
        let small = std::array::from_fn(|_| Vec::new());
        Self { small, non_empty: 0, large: BTreeSet::new() }
    }
}

impl FreeLists {
    pub fn add(&mut self, chunk: Range<usize>) {
        let words = chunk.len() / ALIGNMENT;
        if words >= SMALL_WORDS {
            self.large.insert((chunk.len(), chunk.start));
        } else if words > 0 {
            self.small[words].push(compress(chunk.start));
            self.non_empty |= 1 << words;
        }
    }

    /// Removes the smallest chunk that an object of this size fits.
    pub fn remove_fitting(&mut self, size: usize) -> Option<Range<usize>> {
        self.remove_exact(size).or_else(|| self.remove_smallest(size + ELEMENTS))
    }

    pub fn remove_any(&mut self) -> Option<Range<usize>> {
        self.remove_smallest(0)
    }

    fn remove_exact(&mut self, size: usize) -> Option<Range<usize>> {
        let words = size / ALIGNMENT;
        if words < SMALL_WORDS {
            self.remove_small(words)
        } else {
            self.remove_large(size..size + 1)
        }
    }

    fn remove_smallest(&mut self, least: usize) -> Option<Range<usize>> {
        let words = least / ALIGNMENT;
        let sufficient = if words < SMALL_WORDS { self.non_empty >> words } else { 0 };
        match sufficient {
            0 => self.remove_large(least..usize::MAX),
            _ => self.remove_small(words + sufficient.trailing_zeros() as usize),
        }
    }

    fn remove_small(&mut self, words: usize) -> Option<Range<usize>> {
        let start = expand(self.small[words].pop()?);
        if self.small[words].is_empty() {
            self.non_empty &= !(1 << words);
        }
        Some(start..start + words * ALIGNMENT)
    }

    fn remove_large(&mut self, sizes: Range<usize>) -> Option<Range<usize>> {
        let (size, start) = *self.large.range((sizes.start, 0)..(sizes.end, 0)).next()?;
        self.large.remove(&(size, start));
        Some(start..start + size)
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    #[test]
    fn a_request_gets_the_smallest_chunk_that_can_hold_it_and_none_is_given_twice() {
        for seed in 0..20 {
            let mut random = Rng::with_seed(seed);
            let mut lists = FreeLists::default();
            let mut model: Vec<Range<usize>> = Vec::new();
            let mut top = 4096;
            for _ in 0..500 {
                let size = random.usize(2..2 * SMALL_WORDS) * ALIGNMENT;
                if random.bool() {
                    lists.add(top..top + size);
                    model.push(top..top + size);
                    top += size + ELEMENTS;
                    continue;
                }
                let usable =
                    |chunk: &&Range<usize>| chunk.len() == size || chunk.len() >= size + 16;
                let smallest = model.iter().filter(usable).map(Range::len).min();
                let removed = lists.remove_fitting(size);
                assert_eq!(removed.as_ref().map(Range::len), smallest, "seed {seed}");
                if let Some(removed) = removed {
                    let index = model.iter().position(|chunk| *chunk == removed);
                    model.swap_remove(index.expect("the bytes were free"));
                }
            }
        }
    }
}
