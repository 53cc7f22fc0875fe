//! Lazy sweeping: turns the dead objects that a concurrent marking has found into free chunks, as allocation needs them.
//!
//! The old space stays walkable. A chunk is a filler, and what has not been swept is still a row of dead objects.
//! Those may refer to memory that has been reused, and may be swept during a young collection, so nothing reads their fields.

#![expect(unsafe_code, reason = "it writes fillers")]

use std::ops::Range;
use std::sync::Arc;

use super::allocate::write_filler;
use super::card_starts::CardStarts;
use super::free_lists::FreeLists;
use super::live_words::LiveWords;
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
    #[inline]
    pub fn take(&mut self, size: usize) -> Option<usize> {
        let left = self.chunks.take(size).or_else(|| self.sweep_for(size))?;
        if !left.is_empty() {
            // SAFETY: the rest of the chunk is free, and the lists leave room for a filler.
            unsafe { write_filler(left.start, left.len()) };
        }
        self.free_bytes -= size;
        self.card_starts.note_object(left.end..left.end + size);
        Some(left.end)
    }

    fn sweep_for(&mut self, size: usize) -> Option<Range<usize>> {
        for _ in 0..GAPS_PER_REQUEST + size / BYTES_PER_GAP {
            let gap = self.live.next_gap(self.unswept.clone());
            self.unswept.start = gap.end;
            if gap.is_empty() {
                break;
            }
            self.fill(gap.clone());
            self.chunks.add(gap.clone());
            if gap.len() >= size
                && let Some(left) = self.chunks.take(size)
            {
                return Some(left);
            }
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
