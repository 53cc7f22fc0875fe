//! Lazy sweeping: turns the dead objects that a concurrent marking has found into free chunks, as allocation needs them.
//!
//! The old space stays walkable. A chunk is a filler, and what has not been swept is still a row of dead objects.
//! Those may refer to memory that has been reused, so nothing reads their fields.

#![expect(unsafe_code, reason = "it writes fillers")]

use std::ops::Range;
use std::sync::Arc;

use super::allocate::write_filler;
use super::card_starts::CardStarts;
use super::free_lists::{FreeLists, fits};
use super::live_words::LiveWords;
use crate::model::layout::ELEMENTS;
use crate::platform::memory::HUGE_PAGE;

/// A request gives up after sweeping this many gaps, and one more for every [`BYTES_PER_GAP`] that it asks for.
const GAPS_PER_REQUEST: usize = 32;
const BYTES_PER_GAP: usize = 32;

pub struct Sweeper {
    live: LiveWords,
    /// It starts at an object.
    unswept: Range<usize>,
    chunks: FreeLists,
    /// What the dead objects took, swept or not, less what has been reused.
    free_bytes: usize,
    card_starts: Arc<CardStarts>,
}

impl Sweeper {
    pub fn new(
        live: LiveWords,
        space: Range<usize>,
        free_bytes: usize,
        card_starts: Arc<CardStarts>,
    ) -> Self {
        Self { live, unswept: space, chunks: FreeLists::default(), free_bytes, card_starts }
    }

    pub fn free_bytes(&self) -> usize {
        self.free_bytes
    }

    /// Whether this is a dead object that has yet to be swept.
    #[inline]
    pub fn is_dead(&self, address: usize) -> bool {
        self.unswept.contains(&address) && !self.live.is_marked(address)
    }

    /// Memory for an object, which must be written before the old space is next walked.
    pub fn take(&mut self, size: usize) -> Option<usize> {
        let start = self.lend(size, size)?.start;
        self.card_starts.note_object(start..start + size);
        Some(start)
    }

    /// A chunk that can hold an object of `size` bytes. If it is cut from a larger one, it has `wanted` bytes.
    pub fn lend(&mut self, size: usize, wanted: usize) -> Option<Range<usize>> {
        let mut chunk = self.chunks.remove_fitting(size).or_else(|| self.sweep_for(size))?;
        if chunk.len() >= wanted + ELEMENTS {
            let left = chunk.start..chunk.end - wanted;
            chunk.start = left.end;
            // SAFETY: the rest of the chunk is free. It keeps its start, and so its entries for cards.
            unsafe { write_filler(left.start, left.len()) };
            self.chunks.add(left);
        }
        self.free_bytes -= chunk.len();
        Some(chunk)
    }

    /// Takes a filler as a free chunk.
    pub fn add(&mut self, chunk: Range<usize>) {
        self.free_bytes += chunk.len();
        self.chunks.add(chunk);
    }

    fn sweep_for(&mut self, size: usize) -> Option<Range<usize>> {
        for _ in 0..GAPS_PER_REQUEST + size / BYTES_PER_GAP {
            let gap = self.live.next_gap(self.unswept.clone());
            self.unswept.start = gap.end;
            if gap.is_empty() {
                break;
            }
            self.fill(gap.clone());
            if fits(size, gap.len()) {
                return Some(gap);
            }
            self.chunks.add(gap);
        }
        None
    }

    fn fill(&self, gap: Range<usize>) {
        // SAFETY: the gap is a row of dead objects.
        unsafe { write_filler(gap.start, gap.len()) };
        self.card_starts.note_object(gap);
    }

    /// Shows `release` whole huge pages, from `start` on, whose contents will never be read. Call it before any sweeping.
    pub fn each_unused_range(&self, start: usize, mut release: impl FnMut(Range<usize>)) {
        let mut page = start.next_multiple_of(HUGE_PAGE);
        while page < self.unswept.end {
            let end = self.live.next_live(page, self.unswept.end).unwrap_or(self.unswept.end);
            // The first page keeps the filler's header.
            let unused = page + HUGE_PAGE..end / HUGE_PAGE * HUGE_PAGE;
            if !unused.is_empty() {
                self.fill(self.card_starts.object_covering(page)..end);
                release(unused);
            }
            page = (end + 1).next_multiple_of(HUGE_PAGE);
        }
    }
}
