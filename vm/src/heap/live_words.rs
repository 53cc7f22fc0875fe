//! The mark bitmap, and the view of it that a query of the heap gets.

#![expect(unsafe_code, reason = "it reads and writes the heap's words")]

use std::ops::Range;

use super::Obj;
use super::spaces::Spaces;
use crate::model::layout;
use crate::threads::World;

pub(super) const WORD: usize = layout::ALIGNMENT;
pub(super) const BITS: usize = u64::BITS as usize;

/// One bit for each word of the spaces in use, which are laid end to end.
pub(super) struct LiveWords {
    /// Old, eden and survivors, each with the index of its first bit.
    pub regions: [(Range<usize>, usize); 3],
    pub bits: Vec<u64>,
}

impl LiveWords {
    pub fn new(spaces: &Spaces) -> Self {
        Self::of([spaces.old_extent(), spaces.eden.range(), spaces.survivors.range()])
    }

    /// For all that the old space may grow to. The bits take memory only once they are set.
    pub fn of_old_space(spaces: &Spaces) -> Self {
        let end = spaces.old.limit;
        Self::of([spaces.old.start..end, end..end, end..end])
    }

    fn of(ranges: [Range<usize>; 3]) -> Self {
        let mut total = 0;
        let regions = ranges.map(|range| {
            let first = total;
            total += range.len() / WORD;
            (range, first)
        });
        Self { regions, bits: vec![0; total / BITS + 1] }
    }

    #[inline(always)]
    pub fn index(&self, address: usize) -> usize {
        let region = usize::from(address >= self.regions[1].0.start)
            + usize::from(address >= self.regions[2].0.start);
        let (range, first) = &self.regions[region];
        first + (address - range.start) / WORD
    }

    #[inline(always)]
    pub fn is_marked(&self, address: usize) -> bool {
        let index = self.index(address);
        self.bits[index / BITS] >> (index % BITS) & 1 != 0
    }

    #[inline]
    pub fn mark(&mut self, address: usize, size: usize) {
        let mut index = self.index(address);
        let end = index + size / WORD;
        while index < end {
            let count = (BITS - index % BITS).min(end - index);
            self.bits[index / BITS] |= (u64::MAX >> (BITS - count)) << (index % BITS);
            index += count;
        }
    }

    /// The first live word at or after `address` and before `end`, both in one region.
    #[inline]
    pub fn next_live(&self, address: usize, end: usize) -> Option<usize> {
        self.next_set(address, end, |bits| bits)
    }

    /// The first run of dead words in `range`. It is empty, and at the range's end, if there is none.
    #[inline]
    pub fn next_gap(&self, range: Range<usize>) -> Range<usize> {
        let start = self.next_set(range.start, range.end, |bits| !bits).unwrap_or(range.end);
        start..self.next_live(start, range.end).unwrap_or(range.end)
    }

    #[inline(always)]
    fn next_set(&self, mut address: usize, end: usize, view: impl Fn(u64) -> u64) -> Option<usize> {
        while address < end {
            let index = self.index(address);
            let rest = view(self.bits[index / BITS]) >> (index % BITS);
            if rest != 0 {
                return Some(address + rest.trailing_zeros() as usize * WORD)
                    .filter(|&live| live < end);
            }
            address += (BITS - index % BITS) * WORD;
        }
        None
    }

    /// Shows `visit` each live object and its size, in rising order. It may move the object down.
    #[inline]
    pub fn each_object<'t>(&self, mut visit: impl FnMut(Obj<'t>, usize)) {
        for (region, _) in &self.regions {
            let mut next = region.start;
            while let Some(address) = self.next_live(next, region.end) {
                // SAFETY: the first live word after an object's end starts an object.
                let object = unsafe { Obj::at_nonzero(address) };
                let size = object.size();
                visit(object, size);
                next = address + size;
            }
        }
    }
}

/// The objects that a marking has reached, for as long as the world stays stopped.
pub struct LiveObjects<'w> {
    pub world: &'w World<'w>,
    pub(super) words: LiveWords,
}

impl<'w> LiveObjects<'w> {
    pub fn contains(&self, object: Obj) -> bool {
        self.words.is_marked(object.address())
    }

    /// In the order of their addresses.
    pub fn each(&self, mut visit: impl FnMut(Obj<'w>)) {
        self.words.each_object(|object, _| visit(object));
    }

    /// Which of the bitmap's elements has the object's start. It rises with the address.
    pub fn block_of(&self, object: Obj) -> usize {
        self.words.index(object.address()) / BITS
    }
}
