//! The free chunks of the old space, by size. It is bookkeeping only, and touches no memory of the heap.
//!
//! An object is cut from the end of a chunk, so the chunk's filler keeps its header. What is left is either
//! nothing or large enough for a filler.

use std::collections::BTreeSet;
use std::ops::Range;

use super::object::{compress, expand};
use crate::model::layout::{ALIGNMENT, ELEMENTS};

/// Chunks of fewer words than this have a list for each size.
const SMALL_WORDS: usize = u64::BITS as usize;

pub struct FreeLists {
    /// The chunk that was used last. Objects that are promoted together stay together.
    current: Range<usize>,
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
        Self { current: 0..0, small, non_empty: 0, large: BTreeSet::new() }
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

    /// Cuts `size` bytes from the end of a chunk, and returns the rest of the chunk. The allocation starts where that ends.
    #[inline]
    pub fn take(&mut self, size: usize) -> Option<Range<usize>> {
        let room = self.current.len();
        if room != size && room < size + ELEMENTS {
            let next = self.remove_exact(size).or_else(|| self.remove_smallest(size + ELEMENTS))?;
            let previous = std::mem::replace(&mut self.current, next);
            self.add(previous);
        }
        self.current.end -= size;
        Some(self.current.clone())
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
    fn a_request_fails_only_if_no_chunk_can_hold_it_and_no_byte_is_given_twice() {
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
                let fits = |chunk: &Range<usize>| chunk.len() == size || chunk.len() >= size + 16;
                let Some(left) = lists.take(size) else {
                    assert!(!model.iter().any(fits), "seed {seed}");
                    continue;
                };
                let chunk = model.iter_mut().find(|chunk| **chunk == (left.start..left.end + size));
                let chunk = chunk.expect("the bytes were free");
                assert!(fits(chunk), "seed {seed}");
                *chunk = left;
            }
        }
    }
}
