//! The heap's address space and its side tables.
//!
//! One reservation holds, in rising order, the old space, eden and two survivor spaces. The old space
//! has room for the whole heap plus all young objects, so promotion cannot fail. It can always be
//! walked from its start to its top, above which lie only [`PinnedRanges`]. Eden is never walked.

#![expect(unsafe_code, reason = "it reads and writes the heap's words")]

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::allocate::write_filler;
use super::card_starts::CardStarts;
use super::free_lists::{FreeLists, fits};
use super::live_words::LiveWords;
use super::pinned_ranges::PinnedRanges;
use super::sweep::Sweeper;
use super::{Primitive, SharedSlice};
use crate::model::layout::ALIGNMENT;
use crate::platform::memory::{self, HUGE_PAGE, Reservation};

/// A 32-bit reference reaches 32 GiB, less the low addresses and the young spaces.
pub const MAX_HEAP: usize = 26 << 30;
const WINDOW: Range<usize> = 4 << 30..32 << 30;
/// A card table here has an address that fits in the write barrier's store.
const CARD_WINDOW: Range<usize> = 64 << 20..256 << 20;

pub const CARD: usize = 512;
pub const DIRTY: u8 = 1;
const SPACE_ALIGNMENT: usize = HUGE_PAGE;
/// About the bytes that a worker of a young collection is lent at a time.
const LOAN: usize = 32 << 10;
/// Small free chunks are lent in batches of at most this many.
const CHUNKS_PER_LOAN: usize = 64;
const ALLOCATED_BY_START_UP: usize = 400 << 10;

/// The card table's address, less the index of the heap's first card.
static CARD_BIAS: AtomicUsize = AtomicUsize::new(0);
static YOUNG_START: AtomicUsize = AtomicUsize::new(usize::MAX);
static PINNABLE_END: AtomicUsize = AtomicUsize::new(0);

#[inline(always)]
fn card_of(address: usize) -> *mut u8 {
    CARD_BIAS.load(Relaxed).wrapping_add(address / CARD) as *mut u8
}

pub fn card_bias() -> usize {
    CARD_BIAS.load(Relaxed)
}

/// Records a reference store at a heap address.
#[inline(always)]
pub fn mark_card(address: usize) {
    // SAFETY: the card table covers the whole heap.
    unsafe { DIRTY.store(card_of(address)) }
}

pub fn mark_cards(range: Range<usize>) {
    if !range.is_empty() && !is_young(range.start) {
        let count = (range.end - 1) / CARD - range.start / CARD + 1;
        // SAFETY: the card table covers the whole heap.
        unsafe { SharedSlice::new(card_of(range.start), count) }.fill(DIRTY);
    }
}

#[inline(always)]
pub fn is_young(address: usize) -> bool {
    address >= YOUNG_START.load(Relaxed)
}

/// Whether an array that ends at `end` may be pinned. The old space past the heap's maximum size is reserved for
/// promotion, and must stay free of pinned arrays.
pub fn may_pin_up_to(end: usize) -> bool {
    end <= PINNABLE_END.load(Relaxed)
}

/// A large object gets a chunk of its own.
fn loan_for(size: usize) -> usize {
    if size > LOAN / 8 { size } else { LOAN }
}

/// A bump-allocated range: `start..top` is in use, and `top..limit` may be handed out.
#[derive(Clone, Copy)]
pub struct Space {
    pub start: usize,
    pub top: usize,
    pub limit: usize,
    /// The end of the pages that may still be resident, if that lies past the top.
    touched: usize,
}

impl Space {
    fn new(start: usize, size: usize) -> Self {
        Self { start, top: start, limit: start + size, touched: start }
    }

    /// Empties the space. Its pages stay until they are trimmed.
    pub fn clear(&mut self) {
        self.touched = self.touched.max(self.top);
        self.top = self.start;
    }

    /// Gives the pages past `end` back to the system.
    fn trim(&mut self, memory: &Reservation, end: usize) {
        // Round up to whole huge pages, so that small changes of the limit cost no system calls.
        let end = end.max(self.top).next_multiple_of(HUGE_PAGE);
        if end < self.touched {
            memory.release(end..self.touched.next_multiple_of(HUGE_PAGE));
            self.touched = end;
        }
    }

    #[inline(always)]
    pub fn take(&mut self, size: usize) -> Option<usize> {
        (self.top + size <= self.limit).then(|| {
            self.top += size;
            self.top - size
        })
    }

    /// Frees `chunk` if nothing has been taken since.
    fn retract(&mut self, chunk: &Range<usize>) -> bool {
        let is_last = chunk.end == self.top;
        if is_last {
            self.touched = self.touched.max(self.top);
            self.top = chunk.start;
        }
        is_last
    }

    pub fn used(&self) -> usize {
        self.top - self.start
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.top
    }
}

pub struct Spaces {
    memory: Reservation,
    cards: Reservation,
    pub card_starts: Arc<CardStarts>,
    pub old: Space,
    /// Hands out what the last concurrent marking has freed. The next marking replaces it, and a full collection drops it.
    sweeper: Option<Sweeper>,
    pinned_ranges: PinnedRanges,
    pub eden: Space,
    pub survivors: Space,
    /// The empty survivor space.
    pub spare: Space,
}

impl Spaces {
    pub fn reserve(max_heap: usize, max_eden: usize, max_survivor: usize) -> io::Result<Self> {
        let eden = max_eden.next_multiple_of(SPACE_ALIGNMENT);
        let survivor = max_survivor.next_multiple_of(SPACE_ALIGNMENT);
        let old = max_heap.next_multiple_of(SPACE_ALIGNMENT) + eden + survivor;
        let total = old + eden + 2 * survivor;
        let memory = Reservation::within(WINDOW, 256 << 20, total)?;
        let card_bytes = total / CARD + size_of::<u64>();
        let cards = Reservation::within(CARD_WINDOW, CARD_WINDOW.start, card_bytes)
            .or_else(|_| Reservation::anywhere(card_bytes))?;
        let start = memory.start();
        let card_starts = Arc::new(CardStarts::reserve(start..start + old)?);
        CARD_BIAS.store(cards.start().wrapping_sub(start / CARD), Relaxed);
        YOUNG_START.store(start + old, Relaxed);
        PINNABLE_END.store(start + max_heap, Relaxed);
        // Small programs stay on small pages, which keeps their footprint down.
        memory.prefer_huge_pages(start + 4 * SPACE_ALIGNMENT..start + old);
        memory.prefer_huge_pages(start + old + SPACE_ALIGNMENT..start + old + eden);
        // The pages cost less in one call than in a fault each.
        memory::prefault(start + old..start + old + ALLOCATED_BY_START_UP);
        Ok(Self {
            memory,
            cards,
            card_starts,
            old: Space::new(start, old),
            sweeper: None,
            pinned_ranges: PinnedRanges::default(),
            eden: Space::new(start + old, eden),
            survivors: Space::new(start + old + eden, survivor),
            spare: Space::new(start + old + eden + survivor, survivor),
        })
    }

    /// What objects take, dead ones too until a collection has found them.
    pub fn used(&self) -> usize {
        self.old_used() + self.survivors.used() + self.eden.used()
    }

    pub fn old_used(&self) -> usize {
        let free = self.sweeper.as_ref().map_or(0, Sweeper::free_bytes);
        self.old.used() + self.pinned_ranges.bytes() - free
    }

    /// What counts towards the heap's limit. That includes the free chunks, as they may be too small to use.
    pub fn footprint(&self) -> usize {
        self.retained() + self.eden.used()
    }

    /// The footprint outside eden.
    pub fn retained(&self) -> usize {
        self.old.used() + self.pinned_ranges.bytes() + self.survivors.used()
    }

    /// From the old space's start to the end of its last object.
    pub fn old_extent(&self) -> Range<usize> {
        self.old.start..self.pinned_ranges.end().unwrap_or(self.old.top)
    }

    /// What [`Spaces::take_old`] would add to the bytes in use.
    pub fn old_cost(&self, size: usize) -> usize {
        self.pinned_ranges.cost(self.old.top, size)
    }

    /// Memory in the old space that dead objects have left.
    pub fn take_free(&mut self, size: usize) -> Option<usize> {
        self.sweeper.as_mut()?.take(size)
    }

    /// Frees all that lies below the old space's top and is not marked in `live`.
    pub fn begin_sweeping(&mut self, live: LiveWords, live_bytes: usize) {
        let live_above_top = self.pinned_ranges.bytes_where(|start| live.is_marked(start));
        let free = self.old.used() + live_above_top - live_bytes;
        self.sweeper = Some(Sweeper::new(live, self.old.range(), free, self.card_starts.clone()));
    }

    /// Whether a concurrent marking has found the object dead, and it has yet to be swept.
    #[inline]
    pub fn is_dead(&self, address: usize) -> bool {
        self.sweeper.as_ref().is_some_and(|sweeper| sweeper.is_dead(address))
    }

    /// Gives the pages of large free chunks back to the system, but for those in the old space's first `kept` bytes.
    pub fn release_free(&self, kept: usize) {
        if let Some(sweeper) = &self.sweeper {
            sweeper.each_unused_range(self.old.start + kept, |range| self.memory.release(range));
        }
    }

    /// Memory at the old space's top.
    #[inline]
    pub fn take_old(&mut self, size: usize) -> usize {
        self.pass_pinned(size);
        let address = self.old.take(size).expect("the old space has room for the whole heap");
        self.card_starts.note_object(address..address + size);
        address
    }

    /// Moves the old space's top to where an object of this size fits.
    #[inline]
    fn pass_pinned(&mut self, size: usize) {
        while let Some(pinned) = self.pinned_ranges.pass(self.old.top, size) {
            self.fill(self.old.top..pinned.start);
            self.old.top = pinned.end;
            self.card_starts.note_object(pinned);
        }
    }

    /// Adds to `chunks` memory of the old space that objects of this size fit: free chunks if there are any. The space
    /// cannot be walked until each has been filled or [returned](Spaces::return_old).
    pub fn lend_old(&mut self, size: usize, chunks: &mut FreeLists) {
        let wanted = loan_for(size);
        let mut lent = 0;
        for _ in 0..CHUNKS_PER_LOAN {
            let sweeper = self.sweeper.as_mut().filter(|_| lent < wanted);
            let Some(chunk) = sweeper.and_then(|sweeper| sweeper.lend(size, wanted)) else { break };
            lent += chunk.len();
            chunks.add(chunk);
        }
        if lent == 0 {
            self.pass_pinned(size);
            let room = self.pinned_ranges.room(self.old.top).filter(|&room| !fits(wanted, room));
            let length = room.unwrap_or(wanted);
            let start = self.take_old(length);
            chunks.add(start..start + length);
        }
    }

    pub fn return_old(&mut self, chunk: Range<usize>) {
        if !self.old.retract(&chunk) {
            self.fill(chunk.clone());
            self.sweeper.iter_mut().for_each(|sweeper| sweeper.add(chunk.clone()));
        }
    }

    /// Like [`Spaces::lend_old`], for the spare survivor space. `None` if the object does not fit.
    pub fn lend_spare(&mut self, size: usize) -> Option<Range<usize>> {
        let room = (self.spare.limit - self.spare.top) / ALIGNMENT * ALIGNMENT;
        let length = Some(loan_for(size).min(room)).filter(|&length| fits(size, length))?;
        self.spare.take(length).map(|start| start..start + length)
    }

    pub fn return_spare(&mut self, chunk: Range<usize>) {
        if !self.spare.retract(&chunk) {
            // SAFETY: nothing lives in the chunk, and it is large enough for a filler.
            unsafe { write_filler(chunk.start, chunk.len()) };
        }
    }

    /// Keeps the old space walkable, with a dummy array.
    #[cold]
    fn fill(&self, gap: Range<usize>) {
        if !gap.is_empty() {
            // SAFETY: nothing lives in the gap, and the room before a pinned range holds a header.
            unsafe { write_filler(gap.start, gap.len()) };
            self.card_starts.note_object(gap);
        }
    }

    /// Empties the old space, except for the pinned ranges.
    pub fn restart_old(&mut self, pinned_ranges: PinnedRanges) {
        self.old.top = self.old_extent().end;
        self.old.clear();
        self.sweeper = None;
        self.pinned_ranges = pinned_ranges;
    }

    /// Gives the old space's unused pages back to the system, but for those in its first `kept` bytes.
    pub fn trim_old(&mut self, kept: usize) {
        let end = self.old_extent().end.max(self.old.start + kept);
        self.old.trim(&self.memory, end);
    }

    /// Sets the sizes of the young spaces, and gives back the pages that they no longer need.
    pub fn resize_young(&mut self, eden: usize, survivor: usize) {
        self.eden.limit = (self.eden.start + eden).max(self.eden.top);
        self.eden.trim(&self.memory, self.eden.limit);
        self.spare.limit = self.spare.start + survivor;
        self.spare.trim(&self.memory, self.spare.limit);
        self.survivors.trim(&self.memory, self.survivors.start + survivor);
    }

    /// Gives back the young spaces' pages that hold no objects.
    pub fn trim_young(&mut self) {
        self.eden.trim(&self.memory, self.eden.top);
        self.spare.trim(&self.memory, self.spare.top);
    }

    pub fn collapse_old(&self) {
        self.memory.collapse(self.old_extent());
    }

    /// All of the heap, and the most of it that eden may cover.
    pub fn extents(&self) -> [Range<usize>; 2] {
        let eden_end = self.survivors.start.min(self.spare.start);
        [self.memory.start()..self.memory.end(), self.eden.start..eden_end]
    }

    /// Overwrites the first bytes of an empty eden, so that a stale reference fails at once.
    pub fn poison_eden(&mut self, bytes: usize) {
        assert!(
            self.eden.used() == 0
                && self.eden.start + bytes <= self.survivors.start.min(self.spare.start)
        );
        // SAFETY: the range lies in eden, where nothing lives.
        unsafe { (self.eden.start as *mut u8).write_bytes(0xDB, bytes) };
    }

    /// Cleans the old space's dirty cards and returns the runs of memory that they covered.
    pub fn take_dirty_runs(&mut self) -> Vec<Range<usize>> {
        let words = self.old.used().div_ceil(CARD).div_ceil(size_of::<u64>());
        // SAFETY: the world is stopped, and the table is aligned and padded to whole words.
        let words =
            unsafe { std::slice::from_raw_parts_mut(self.cards.start() as *mut u64, words) };
        let mut runs: Vec<Range<usize>> = Vec::new();
        for (index, word) in words.iter_mut().enumerate().filter(|(_, word)| **word != 0) {
            let cards = std::mem::take(word).to_ne_bytes();
            for within in (0..cards.len()).filter(|&within| cards[within] == DIRTY) {
                let start = self.old.start + (index * cards.len() + within) * CARD;
                let end = (start + CARD).min(self.old.top);
                match runs.last_mut() {
                    Some(last) if last.end == start => last.end = end,
                    _ if start < end => runs.push(start..end),
                    _ => {}
                }
            }
        }
        runs
    }
}
