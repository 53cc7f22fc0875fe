//! For each card of the old space, where the object that covers its first byte begins.
//!
//! The concurrent marker reads it while the program allocates, so the entries are atomic.

#![expect(unsafe_code, reason = "the table lies in reserved memory")]

use std::io;
use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::spaces::CARD;
use crate::model::layout::ALIGNMENT;
use crate::platform::memory::Reservation;

pub struct CardStarts {
    space: Range<usize>,
    /// How many words before each card its object begins.
    table: Reservation,
}

impl CardStarts {
    pub fn reserve(space: Range<usize>) -> io::Result<Self> {
        let table = Reservation::anywhere(space.len().div_ceil(CARD) * size_of::<u32>())?;
        Ok(Self { space, table })
    }

    #[inline]
    fn entry(&self, card: usize) -> &AtomicU32 {
        assert!(self.space.contains(&card));
        let index = (card - self.space.start) / CARD;
        // SAFETY: the table has a zeroed entry for each card of the space.
        unsafe { AtomicU32::from_ptr((self.table.start() as *mut u32).add(index)) }
    }

    #[inline]
    pub fn note_object(&self, object: Range<usize>) {
        let mut card = object.start.next_multiple_of(CARD);
        while card < object.end {
            self.entry(card).store(((card - object.start) / ALIGNMENT) as u32, Relaxed);
            card += CARD;
        }
    }

    /// The object that covers the first byte of a card in use.
    pub fn object_covering(&self, card: usize) -> usize {
        card - self.entry(card).load(Relaxed) as usize * ALIGNMENT
    }
}
