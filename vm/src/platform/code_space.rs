//! Memory for machine code. A block goes back to the space when it is dropped.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::Range;

use parking_lot::Mutex;

use super::memory::Reservation;

const SIZE: usize = 512 << 20;
const ALIGNMENT: usize = 32;

pub struct CodeSpace {
    memory: Reservation,
    free: Mutex<FreeRanges>,
}

/// One function's code.
pub struct CodeBlock {
    space: &'static CodeSpace,
    addresses: Range<usize>,
}

impl CodeSpace {
    pub fn reserve() -> io::Result<Self> {
        let memory = Reservation::anywhere(SIZE)?;
        memory.protect(libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC)?;
        let mut free = FreeRanges::default();
        free.give(memory.start()..memory.end());
        Ok(Self { memory, free: free.into() })
    }

    /// A copy of `code`, unless the space is full.
    pub fn add(&'static self, code: &[u8]) -> Option<CodeBlock> {
        let start = self.free.lock().take(code.len().next_multiple_of(ALIGNMENT))?;
        // SAFETY: the range is unused memory of this space.
        unsafe { std::ptr::copy_nonoverlapping(code.as_ptr(), start as *mut u8, code.len()) };
        Some(CodeBlock { space: self, addresses: start..start + code.len() })
    }
}

impl CodeBlock {
    pub fn addresses(&self) -> Range<usize> {
        self.addresses.clone()
    }
}

impl Drop for CodeBlock {
    fn drop(&mut self) {
        let range = self.addresses.start..self.addresses.end.next_multiple_of(ALIGNMENT);
        self.space.memory.release(range.clone());
        self.space.free.lock().give(range);
    }
}

/// Disjoint ranges, no two of which touch.
#[derive(Default)]
struct FreeRanges {
    end_by_start: BTreeMap<usize, usize>,
    /// The length and the start of each.
    by_length: BTreeSet<(usize, usize)>,
}

impl FreeRanges {
    /// Takes from the shortest range that is long enough.
    fn take(&mut self, length: usize) -> Option<usize> {
        let &(_, start) = self.by_length.range((length, 0)..).next()?;
        let end = self.remove(start)?;
        self.insert(start + length..end);
        Some(start)
    }

    fn give(&mut self, mut range: Range<usize>) {
        range.end = self.remove(range.end).unwrap_or(range.end);
        if let Some((&start, &end)) = self.end_by_start.range(..range.start).next_back()
            && end == range.start
        {
            self.remove(start);
            range.start = start;
        }
        self.insert(range);
    }

    fn insert(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            self.end_by_start.insert(range.start, range.end);
            self.by_length.insert((range.len(), range.start));
        }
    }

    fn remove(&mut self, start: usize) -> Option<usize> {
        let end = self.end_by_start.remove(&start)?;
        self.by_length.remove(&(end - start, start));
        Some(end)
    }
}

#[cfg(test)]
mod tests {
    use super::FreeRanges;

    #[test]
    fn the_best_fit_is_reused_and_neighbours_join() {
        let mut free = FreeRanges::default();
        free.give(0..100);
        let starts = [30, 10, 20, 10, 30].map(|length| free.take(length));
        assert_eq!(starts, [0, 30, 40, 60, 70].map(Some));
        assert_eq!(free.take(1), None);
        free.give(0..30);
        free.give(40..60);
        assert_eq!(free.take(20), Some(40));
        assert_eq!(free.take(31), None);
        free.give(40..60);
        free.give(30..40);
        assert_eq!(free.take(60), Some(0));
    }
}
