//! The thread-local allocation buffer (TLAB): a piece of eden in which one thread allocates by moving a pointer.
//!
//! It is zeroed a step at a time, just ahead of that pointer. So the processor fetches the next step while the program
//! works, and new objects are in its nearest cache. While `top` is below `end`, at least [`Tlab::SLACK`] zeroed bytes
//! lie past `end`.

#![expect(unsafe_code, reason = "it reads and writes the heap's words")]

use std::cell::Cell;
use std::ops::Range;

use super::allocate::{write_array_header, write_header};
use super::births;
use crate::model::Class;
use crate::platform::copy;

const ZEROING_STEP: usize = 2 << 10;

#[derive(Default)]
pub struct Tlab {
    top: Cell<usize>,
    /// Where the fast paths stop: at the sample point, or earlier if more has to be zeroed.
    end: Cell<usize>,
    /// The byte whose allocation is to be sampled, or else `limit`.
    sample_point: Cell<usize>,
    /// The buffer's end, less the slack.
    limit: Cell<usize>,
    zeroed_to: Cell<usize>,
    /// Where `top` was when `counted` was last brought up to date.
    counted_to: Cell<usize>,
    counted: Cell<u64>,
    /// While the thread's objects get births: where those start that have none yet.
    births_due_from: Cell<Option<usize>>,
}

impl Tlab {
    /// The bytes that compiled code may allocate after one comparison of `top` with `end`.
    pub const SLACK: usize = 1024;
    pub const TOP: usize = std::mem::offset_of!(Self, top);
    pub const END: usize = std::mem::offset_of!(Self, end);

    #[inline(always)]
    pub(super) fn take(&self, size: usize) -> Option<usize> {
        let address = self.top.get();
        (address + size <= self.end.get() || self.zero_ahead(size)).then(|| {
            self.top.set(address + size);
            address
        })
    }

    /// Zeroes enough for the fast paths to allocate `size` bytes. False if they would pass the limit or a sample.
    #[cold]
    pub fn zero_ahead(&self, size: usize) -> bool {
        let needed = self.top.get() + size;
        if needed > self.sample_point.get() {
            return false;
        }
        let last = self.limit.get() + Self::SLACK;
        let from = self.zeroed_to.get();
        let to = (needed + Self::SLACK + ZEROING_STEP).next_multiple_of(copy::CACHE_LINE);
        let to = to.clamp(from, last);
        // SAFETY: the range is in the buffer, and nothing has been allocated past `zeroed_to`.
        unsafe { (from as *mut u8).write_bytes(0, to - from) };
        copy::prefetch_range(to..last.min(to + ZEROING_STEP));
        self.zeroed_to.set(to);
        self.set_sample_point(self.sample_point.get());
        true
    }

    fn set_sample_point(&self, address: usize) {
        self.sample_point.set(address);
        self.end.set(address.min(self.zeroed_to.get().saturating_sub(Self::SLACK)));
    }

    /// Gives up the free room.
    pub fn retire(&self) {
        self.reset(0..0);
    }

    /// Says whether the objects that are allocated from now on get births, and returns whether they did.
    pub fn track_births(&self, is_on: bool) -> bool {
        self.assign_births();
        self.births_due_from.replace(is_on.then(|| self.top.get())).is_some()
    }

    #[inline]
    pub fn assign_births(&self) {
        if let Some(start) = self.births_due_from.get().filter(|&start| start < self.top.get()) {
            self.births_due_from.set(Some(self.top.get()));
            self.add_births(start..self.top.get());
        }
    }

    pub(super) fn add_births(&self, objects: Range<usize>) {
        if let Some(mut births) = self.births_due_from.get().and_then(|_| births::lock()) {
            births.add(objects);
        }
    }

    /// Takes `range`, which is not zeroed yet, as the free room.
    pub(super) fn reset(&self, range: Range<usize>) {
        self.assign_births();
        self.births_due_from.update(|from| from.map(|_| range.start));
        self.counted.set(self.allocated());
        self.counted_to.set(range.start);
        self.top.set(range.start);
        self.limit.set(range.end.saturating_sub(Self::SLACK).max(range.start));
        self.zeroed_to.set(range.start);
        self.remove_sample();
    }

    /// Whether an object that has failed the fast path is to be sampled. If the TLAB has no sample point before its
    /// limit, the next one is taken to lie `distance` bytes past the limit.
    pub(super) fn meets_sample(&self, size: usize, distance: usize) -> bool {
        self.sample_point.get() < self.limit.get()
            || self.sample_point.get() + distance < self.top.get() + size
    }

    pub(super) fn place_sample(&self, distance: usize) {
        self.set_sample_point(self.limit.get().min(self.top.get() + distance));
    }

    pub(super) fn remove_sample(&self) {
        self.set_sample_point(self.limit.get());
    }

    /// Counts an object that the thread has allocated outside the buffer's free room.
    pub(super) fn count(&self, size: usize) {
        self.counted.set(self.counted.get() + size as u64);
    }

    /// Swaps the free space of two TLABs. Each thread keeps its own count of allocated bytes.
    pub fn swap(&self, other: &Tlab) {
        self.counted.set(self.allocated());
        other.counted.set(other.allocated());
        self.top.swap(&other.top);
        self.births_due_from.swap(&other.births_due_from);
        self.end.swap(&other.end);
        self.sample_point.swap(&other.sample_point);
        self.limit.swap(&other.limit);
        self.zeroed_to.swap(&other.zeroed_to);
        self.counted_to.set(self.top.get());
        other.counted_to.set(other.top.get());
    }

    /// The bytes that the thread has allocated in its life, in buffers and outside them.
    pub fn allocated(&self) -> u64 {
        self.counted.get() + (self.top.get() - self.counted_to.get()) as u64
    }

    /// The address of a new instance, if the buffer has room.
    #[inline(always)]
    pub fn try_instance(&self, class: &Class, size: usize) -> Option<usize> {
        // SAFETY: the memory is fresh, and as large as the instance.
        self.take(size).map(|address| unsafe { write_header(address, class) }.address())
    }

    /// The address of a new array, if the buffer has room.
    #[inline(always)]
    pub fn try_array(&self, class: &Class, length: usize) -> Option<usize> {
        // SAFETY: the memory is fresh, and as large as the array.
        self.take(class.array_size(length))
            .map(|address| unsafe { write_array_header(address, class, length) }.address())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_that_may_be_allocated_is_zeroed_and_nothing_else_is_written() {
        const DIRT: u64 = u64::MAX;
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut words = vec![DIRT; random.usize(1..5000)];
            let start = words.as_mut_ptr() as usize;
            let buffer = start..start + 8 * (words.len() - 1);
            // SAFETY: every address that is passed lies in `words`.
            let word_at = |address: usize| unsafe { &mut *(address as *mut u64) };
            let tlab = Tlab::default();
            tlab.reset(buffer.clone());
            loop {
                let size = 8 << random.u32(..10);
                let Some(address) = tlab.take(size) else { break };
                let promised = address..tlab.end.get() + Tlab::SLACK;
                assert!(address + size <= tlab.end.get() && promised.end <= buffer.end);
                assert!(promised.step_by(8).all(|each| *word_at(each) == 0));
                assert!((start..address).step_by(8).all(|each| *word_at(each) == 1));
                (address..address + size).step_by(8).for_each(|each| *word_at(each) = 1);
            }
            assert!(buffer.end - tlab.top.get() < Tlab::SLACK + (8 << 9));
            assert_eq!(*word_at(buffer.end), DIRT);
        }
    }
}
