//! Pinned arrays that a full collection has left above the old space's top, and placement around them.
//!
//! The gap below a pinned range is allocated from until an object does not fit, and the remainder then counts as used.
//! A pinned range holds no references, and so needs no cards. The gap before one is always either empty or large enough
//! for the header of a filler object.

use std::collections::VecDeque;
use std::ops::Range;

use super::free_lists::fits;

/// The pinned ranges, by ascending address.
#[derive(Clone, Default)]
pub struct PinnedRanges(VecDeque<Range<usize>>);

impl PinnedRanges {
    pub fn new(sorted: impl IntoIterator<Item = Range<usize>>) -> Self {
        Self(sorted.into_iter().collect())
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(Range::len).sum()
    }

    /// The bytes of the ranges whose starts pass the test.
    pub fn bytes_where(&self, test: impl Fn(usize) -> bool) -> usize {
        self.0.iter().filter(|pinned| test(pinned.start)).map(Range::len).sum()
    }

    pub fn end(&self) -> Option<usize> {
        self.0.back().map(|pinned| pinned.end)
    }

    /// Removes the lowest pinned range if an object of this size does not fit between `top` and it.
    #[inline]
    pub fn pass(&mut self, top: usize, size: usize) -> Option<Range<usize>> {
        if fits(size, self.room(top)?) { None } else { self.0.pop_front() }
    }

    /// The bytes between `top` and the lowest pinned range.
    #[inline]
    pub fn room(&self, top: usize) -> Option<usize> {
        self.0.front().map(|pinned| pinned.start - top)
    }

    /// The first place for an object at or above `top`. Removes the pinned ranges below that.
    pub fn place(&mut self, mut top: usize, size: usize) -> usize {
        while let Some(pinned) = self.pass(top, size) {
            top = pinned.end;
        }
        top
    }

    /// The free bytes that such an object uses up: its own, and those that it skips.
    pub fn cost(&self, top: usize, size: usize) -> usize {
        let mut left = self.clone();
        let end = left.place(top, size) + size;
        end - top - (self.bytes() - left.bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_object_goes_before_an_island_only_if_the_rest_can_be_filled() {
        let place = |size| PinnedRanges::new([64..96, 128..160]).place(16, size);
        assert_eq!(place(32), 16);
        assert_eq!(place(48), 16);
        assert_eq!(place(40), 160);
        assert_eq!(place(56), 160);
    }

    #[test]
    fn skipped_room_adds_to_the_cost_and_a_passed_island_does_not() {
        let pinned_ranges = PinnedRanges::new([64..1064, 2000..2016]);
        assert_eq!(pinned_ranges.cost(16, 32), 32);
        assert_eq!(pinned_ranges.cost(16, 56), 48 + 56);
    }
}
