//! Object ids that are the same in every replay of a run.
//!
//! An object's *birth* is the number of the last record of the log before its allocation, and how much the run has
//! allocated since that record. Scalar replacement is off in such a replay, so all tiers allocate the same objects.
//!
//! Allocation stays a bump of a pointer: the births of objects in eden follow from a list of runs of addresses. A collection
//! writes those of the survivors to a side table. What tools allocate has no birth.

#![expect(unsafe_code, reason = "it reads and writes the heap's words")]

use std::io;
use std::ops::Range;
use std::sync::OnceLock;

use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};

use super::Obj;
use crate::model::layout::ALIGNMENT;
use crate::platform::memory::{HUGE_PAGE, Reservation};
use crate::threads::Thread;

/// The bits of a birth that count words since the record.
const WORD_BITS: u32 = 28;
/// No two objects start within so many bytes.
const GRANULE: usize = 16;

/// Births rise in the order of allocation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Serialize, Deserialize)]
pub struct Birth(u64);

/// Objects in eden that were allocated one after another.
struct Run {
    addresses: Range<usize>,
    first: Birth,
}

impl Run {
    fn birth_at(&self, address: usize) -> Birth {
        Birth(self.first.0 + ((address - self.addresses.start) / ALIGNMENT) as u64)
    }

    fn end(&self) -> Birth {
        self.birth_at(self.addresses.end)
    }
}

/// The side table. Its entry, or *stamp*, for each 16 bytes of heap is zero, or the birth of the object that starts there,
/// shifted left by one. The low bit is set if the object starts at byte 8.
struct Stamps {
    memory: Reservation,
    heap: Range<usize>,
}

impl Stamps {
    fn new(heap: Range<usize>) -> io::Result<Self> {
        let memory = Reservation::anywhere(heap.len() / GRANULE * size_of::<u64>())?;
        // `fork` copies a page-table entry for each page, so huge pages make it quicker. The start of this table keeps
        // small pages, since a small heap uses only a little of it.
        memory.prefer_huge_pages(memory.start() + 2 * HUGE_PAGE..memory.end());
        Ok(Self { memory, heap })
    }

    fn index(&self, address: usize) -> usize {
        (address - self.heap.start) / GRANULE
    }

    fn words(&mut self) -> &mut [u64] {
        // SAFETY: this value owns the memory, which has a word for each granule.
        unsafe {
            std::slice::from_raw_parts_mut(
                self.memory.start() as *mut u64,
                self.heap.len() / GRANULE,
            )
        }
    }

    fn set(&mut self, address: usize, birth: Birth) {
        let index = self.index(address);
        self.words()[index] = birth.0 << 1 | (address % GRANULE / ALIGNMENT) as u64;
    }

    fn get(&mut self, address: usize) -> Option<Birth> {
        let index = self.index(address);
        Some(Birth(self.words()[index] >> 1)).filter(|birth| birth.0 != 0)
    }

    fn find(&mut self, birth: Birth, addresses: Range<usize>) -> Option<usize> {
        let indices =
            self.index(addresses.start)..self.index(addresses.end.next_multiple_of(GRANULE));
        let words = self.words().get(indices.clone())?;
        let found = words.iter().rposition(|word| word >> 1 == birth.0)?;
        let half = (words[found] & 1) as usize * ALIGNMENT;
        Some(self.heap.start + (indices.start + found) * GRANULE + half)
    }

    fn clear(&mut self, addresses: Range<usize>) {
        let indices =
            self.index(addresses.start)..self.index(addresses.end.next_multiple_of(GRANULE));
        self.words()[indices].fill(0);
    }
}

pub(super) struct Births {
    next: Birth,
    eden: Range<usize>,
    /// Since the last collection, oldest first.
    runs: Vec<Run>,
    /// The indices of the runs, by address. It is brought up to date on demand.
    by_address: Vec<u32>,
    stamps: Stamps,
    /// During a full collection, the table that is being replaced.
    former: Option<Stamps>,
}

static BIRTHS: OnceLock<Mutex<Births>> = OnceLock::new();

/// `eden` is the most that eden may ever cover.
pub(super) fn enable(heap: Range<usize>, eden: Range<usize>) -> io::Result<()> {
    let stamps = Stamps::new(heap)?;
    let births = Births {
        next: Birth(1),
        eden,
        runs: Vec::new(),
        by_address: Vec::new(),
        stamps,
        former: None,
    };
    BIRTHS.get_or_init(|| Mutex::new(births));
    Ok(())
}

/// `None` unless [`enable`] has turned on the tracking of births.
#[inline]
pub(super) fn lock() -> Option<MutexGuard<'static, Births>> {
    BIRTHS.get().map(Mutex::lock)
}

/// The thread has read the record with this number.
#[inline]
pub fn note_record(thread: &Thread, number: u64) {
    if let Some(births) = BIRTHS.get() {
        thread.context().tlab.assign_births();
        births.lock().next = Birth(number << WORD_BITS);
    }
}

/// Whether the run has come past this birth. Call it on the running thread, or while that thread is at a stop.
pub fn has_happened(birth: Birth) -> bool {
    lock().is_some_and(|births| birth < births.next)
}

pub fn of(object: Obj) -> Option<Birth> {
    lock()?.at(object.address())
}

/// The object, unless it is yet to be born or has been collected. `hint` is where it has last been seen.
pub fn find(_in_vm: &Thread, birth: Birth, hint: usize) -> Option<Obj<'_>> {
    let occupied = super::forks::occupied_outside_eden();
    let births = &mut *lock().filter(|births| birth < births.next)?;
    let hinted = Some(hint..hint + ALIGNMENT).filter(|_| births.stamps.heap.contains(&hint));
    let mut stamped = hinted.into_iter().chain(occupied);
    let address = births
        .in_eden(birth)
        .or_else(|| stamped.find_map(|range| births.stamps.find(birth, range)))?;
    // SAFETY: a stamp marks the start of an object, and `in_eden` has walked to one. What a dead object refers to is
    // intact for as long as the object itself is.
    Some(unsafe { Obj::at_nonzero(address) })
}

impl Births {
    /// Gives the next births to the objects at these addresses. A range outside eden must hold exactly one object.
    pub fn add(&mut self, addresses: Range<usize>) {
        let run = Run { addresses, first: self.next };
        self.next = run.end();
        match self.runs.last_mut() {
            _ if !self.eden.contains(&run.addresses.start) => {
                self.stamps.set(run.addresses.start, run.first)
            }
            Some(last) if last.addresses.end == run.addresses.start && last.end() == run.first => {
                last.addresses.end = run.addresses.end;
            }
            _ => self.runs.push(run),
        }
    }

    fn at(&mut self, address: usize) -> Option<Birth> {
        if !self.eden.contains(&address) {
            return self.former.as_mut().unwrap_or(&mut self.stamps).get(address);
        }
        let Self { runs, by_address, .. } = self;
        let start_of = |index: &u32| runs[*index as usize].addresses.start;
        if by_address.len() < runs.len() {
            by_address.extend(by_address.len() as u32..runs.len() as u32);
            by_address.sort_by_key(start_of);
        }
        let before = by_address.partition_point(|index| start_of(index) <= address);
        let run = &runs[by_address[before.checked_sub(1)?] as usize];
        run.addresses.contains(&address).then(|| run.birth_at(address))
    }

    fn in_eden(&self, birth: Birth) -> Option<usize> {
        let run = self.runs[..self.runs.partition_point(|run| run.first <= birth)].last()?;
        if birth >= run.end() {
            return None;
        }
        let mut address = run.addresses.start;
        while run.birth_at(address) < birth {
            // SAFETY: a run's objects are contiguous, and this one lies before its last.
            address += unsafe { Obj::at_nonzero(address) }.size();
        }
        (run.birth_at(address) == birth).then_some(address)
    }

    /// A collection has put the object at `from` at `to`.
    #[inline]
    pub fn moved(&mut self, from: usize, to: usize) {
        if let Some(birth) = self.at(from) {
            self.stamps.set(to, birth);
        }
    }

    /// Clears the old entry of an object that has moved outside a collection, as when a redefinition grows it.
    pub fn vacate(&mut self, address: usize) {
        let index = self.stamps.index(address);
        self.stamps.words()[index] = 0;
    }

    /// Starts an empty table, so that the dead leave no stamps behind.
    pub fn begin_full_collection(&mut self) {
        let empty = Stamps::new(self.stamps.heap.clone()).expect("address space is plentiful");
        self.former = Some(std::mem::replace(&mut self.stamps, empty));
    }

    /// A collection has emptied eden and this survivor space.
    pub fn end_collection(&mut self, vacated: Range<usize>) {
        if self.former.take().is_none() {
            self.stamps.clear(vacated);
        }
        self.runs.clear();
        self.by_address.clear();
    }
}
