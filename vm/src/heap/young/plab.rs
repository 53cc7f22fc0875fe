//! A promotion-local allocation buffer (PLAB): the memory that one worker copies into without taking a lock.
//!
//! What is left of a chunk is always nothing or large enough for a filler.

use std::mem;
use std::ops::Range;

use crate::heap::free_lists::{FreeLists, fits};

#[derive(Default)]
pub struct Plab {
    current: Range<usize>,
    /// The other chunks that the worker has been lent.
    pub chunks: FreeLists,
}

impl Plab {
    #[inline(always)]
    pub fn take(&mut self, size: usize) -> Option<usize> {
        if !fits(size, self.current.end - self.current.start) {
            self.change_chunk(size)?;
        }
        self.current.start += size;
        Some(self.current.start - size)
    }

    #[inline(never)]
    fn change_chunk(&mut self, size: usize) -> Option<()> {
        let next = self.chunks.remove_fitting(size)?;
        self.chunks.add(mem::replace(&mut self.current, next));
        Some(())
    }

    /// Undoes the last [`Plab::take`].
    pub fn put_back(&mut self, size: usize) {
        self.current.start -= size;
    }

    /// The memory that has not been used.
    pub fn into_chunks(mut self) -> impl Iterator<Item = Range<usize>> {
        self.chunks.add(self.current);
        std::iter::from_fn(move || self.chunks.remove_any())
    }
}
