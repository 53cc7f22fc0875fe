//! Memory for machine code. No address is ever both writable and executable.
//!
//! Threads run code on a page while more is added to it, so its protection cannot be switched. The space
//! is therefore shared memory, mapped read-execute, and is written through a second, read-write mapping
//! of the same pages that lasts for one write.
//!
//! The memory is anonymous, and `mremap` makes the second mapping. A memfd would need a descriptor and
//! count against the limit on file sizes, and `perf` would not apply its map of symbols to it.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_void;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::{io, process, ptr};

use parking_lot::Mutex;
use rustix::mm::{self, Advice, MapFlags, MprotectFlags, MremapFlags, ProtFlags};

use super::memory::PAGE;

const SIZE: usize = 512 << 20;
const ALIGNMENT: usize = 32;
/// The part that core dumps include grows by this much at a time.
const DUMP_STEP: usize = 1 << 20;

/// The VM's space. The lock is held through every write to any space.
static FIRST: Mutex<Option<&'static CodeSpace>> = Mutex::new(None);
/// That space, once a checkpoint shares its pages.
static SHARED: OnceLock<&'static CodeSpace> = OnceLock::new();

/// The start of the VM's space, or zero.
static START: AtomicUsize = AtomicUsize::new(0);

/// Whether the address lies in the VM's space. It is fit for a signal handler.
pub fn contains(address: usize) -> bool {
    let start = START.load(Relaxed);
    start != 0 && (start..start + SIZE).contains(&address)
}

/// Prepares for a checkpoint, which has to be taken while the guard lives. From now on no code is freed, since the
/// checkpoint may run it.
pub(super) fn share() -> impl Drop {
    let first = FIRST.lock();
    first.inspect(|space| _ = SHARED.set(space));
    first
}

/// Gives a process that is resumed from a checkpoint pages of its own. It neither allocates nor locks.
pub(super) fn unshare() {
    if let Some(space) = SHARED.get()
        && space.copy_in_place().is_ok()
    {
        space.owner.store(process::id(), Relaxed);
    }
}

/// It is never unmapped.
pub struct CodeSpace {
    start: usize,
    /// A child of `fork` shares the pages. It may run the code, but must not add or free any.
    owner: AtomicU32,
    /// No code has ever been past this many bytes.
    used: AtomicUsize,
    allocator: Mutex<Allocator>,
}

struct Allocator {
    free: FreeRanges,
    /// Core dumps include this many bytes. Dumping shared pages allocates them, so the rest is left out.
    dumped: usize,
}

/// One function's code. Dropping it frees the memory.
pub struct CodeBlock {
    space: &'static CodeSpace,
    addresses: Range<usize>,
}

impl CodeSpace {
    /// Fails if the system refuses executable memory, or a second mapping of it.
    pub fn reserve() -> io::Result<&'static Self> {
        let mut first = FIRST.lock();
        let start = map(ProtFlags::EXEC)? as usize;
        let mut free = FreeRanges::default();
        free.give(start..start + SIZE);
        let allocator = Mutex::new(Allocator { free, dumped: 0 });
        let space = Self { start, owner: process::id().into(), used: 0.into(), allocator };
        space.advise_dump(SIZE, Advice::LinuxDontDump);
        space.writable(start..start + PAGE)?;
        let space = &*Box::leak(Box::new(space));
        START.store(first.get_or_insert(space).start, Relaxed);
        Ok(space)
    }

    fn copy_in_place(&self) -> io::Result<()> {
        let copy = map(ProtFlags::WRITE)?;
        // SAFETY: the new mapping gets the same code, and no thread runs while it replaces the old.
        unsafe {
            ptr::copy_nonoverlapping(self.start as *const u8, copy.cast(), self.used.load(Relaxed));
            mm::mprotect(copy, SIZE, MprotectFlags::READ | MprotectFlags::EXEC)?;
            mm::mremap_fixed(copy, SIZE, SIZE, MremapFlags::MAYMOVE, self.start as *mut _)?;
        }
        Ok(())
    }

    /// A copy of `code`, unless the space is full or cannot be written.
    pub fn add(&'static self, code: &[u8]) -> Option<CodeBlock> {
        let start = self.allocate(code.len().next_multiple_of(ALIGNMENT))?;
        let block = CodeBlock { space: self, addresses: start..start + code.len() };
        let _writing = FIRST.lock();
        let view = self.writable(pages_touching(block.addresses())).ok()?;
        let target = view.start.cast::<u8>().wrapping_add(start % PAGE);
        // SAFETY: the view covers the block, which nothing else uses yet.
        unsafe { ptr::copy_nonoverlapping(code.as_ptr(), target, code.len()) };
        Some(block)
    }

    fn allocate(&self, length: usize) -> Option<usize> {
        let mut allocator = self.allocator.lock();
        let start = allocator.free.take(length)?;
        let used = start + length - self.start;
        self.used.fetch_max(used, Relaxed);
        if used > allocator.dumped {
            allocator.dumped = used.next_multiple_of(DUMP_STEP);
            self.advise_dump(allocator.dumped, Advice::LinuxDoDump);
        }
        Some(start)
    }

    /// Frees `range`, and returns to the system the pages that this leaves empty.
    fn free(&self, range: Range<usize>) {
        let _writing = FIRST.lock();
        if SHARED.get().is_some() {
            return;
        }
        // The lock keeps new code off those pages meanwhile.
        let mut allocator = self.allocator.lock();
        let touched = pages_touching(range.clone());
        let free = allocator.free.give(range);
        let start = touched.start.max(free.start.next_multiple_of(PAGE));
        let end = touched.end.min(free.end / PAGE * PAGE);
        if start < end
            && let Ok(view) = self.writable(start..end)
        {
            // SAFETY: no block lies on these pages. On failure they merely stay allocated.
            let _ = unsafe { mm::madvise(view.start, view.length, Advice::LinuxRemove) };
        }
    }

    /// Maps some pages of the space a second time.
    fn writable(&self, pages: Range<usize>) -> io::Result<WritableView> {
        if process::id() != self.owner.load(Relaxed) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let length = pages.len();
        // SAFETY: with an old size of zero, the call leaves the shared mapping as it is and adds another.
        let start = unsafe { mm::mremap(pages.start as *mut _, 0, length, MremapFlags::MAYMOVE) }?;
        let view = WritableView { start, length };
        // SAFETY: both calls affect only the new mapping. In this order, no child inherits it writable.
        unsafe {
            mm::madvise(start, length, Advice::LinuxDontFork)?;
            mm::mprotect(start, length, MprotectFlags::READ | MprotectFlags::WRITE)?;
        }
        Ok(view)
    }

    fn advise_dump(&self, length: usize, advice: Advice) {
        // SAFETY: the advice concerns only core dumps of this mapping.
        let _ = unsafe { mm::madvise(self.start as *mut _, length, advice) };
    }
}

impl CodeBlock {
    pub fn addresses(&self) -> Range<usize> {
        self.addresses.clone()
    }
}

impl Drop for CodeBlock {
    fn drop(&mut self) {
        self.space.free(self.addresses.start..self.addresses.end.next_multiple_of(ALIGNMENT));
    }
}

fn map(access: ProtFlags) -> io::Result<*mut c_void> {
    let flags = MapFlags::SHARED | MapFlags::NORESERVE;
    // SAFETY: a mapping at an address of the kernel's choice replaces nothing.
    Ok(unsafe { mm::mmap_anonymous(ptr::null_mut(), SIZE, ProtFlags::READ | access, flags) }?)
}

fn pages_touching(range: Range<usize>) -> Range<usize> {
    range.start / PAGE * PAGE..range.end.next_multiple_of(PAGE)
}

/// A temporary read-write mapping of some pages of the space.
struct WritableView {
    start: *mut c_void,
    length: usize,
}

impl Drop for WritableView {
    fn drop(&mut self) {
        // SAFETY: this value owns the mapping.
        let _ = unsafe { mm::munmap(self.start, self.length) };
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

    /// Returns the free range that `range` has become part of.
    fn give(&mut self, mut range: Range<usize>) -> Range<usize> {
        range.end = self.remove(range.end).unwrap_or(range.end);
        if let Some((&start, &end)) = self.end_by_start.range(..range.start).next_back()
            && end == range.start
        {
            self.remove(start);
            range.start = start;
        }
        self.insert(range.clone());
        range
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
    use std::{fs, mem, slice};

    use super::*;

    /// `mov eax, number; ret`
    fn returning(number: u8) -> [u8; 6] {
        [0xB8, number, 0, 0, 0, 0xC3]
    }

    fn run(block: &CodeBlock) -> u32 {
        // SAFETY: the tests run only code from `returning`.
        unsafe { mem::transmute::<usize, extern "C" fn() -> u32>(block.addresses.start)() }
    }

    fn contents(block: &CodeBlock) -> &[u8] {
        // SAFETY: the block is readable, and does not change while it lives.
        unsafe { slice::from_raw_parts(block.addresses.start as *const u8, block.addresses.len()) }
    }

    /// The permissions of every mapping of the memory behind `space`, with repeats removed.
    fn permissions(space: &CodeSpace) -> BTreeSet<String> {
        let maps = fs::read_to_string("/proc/self/maps").unwrap();
        let lines: Vec<Vec<_>> = maps.lines().map(|line| line.split(' ').collect()).collect();
        let start = format!("{:x}-", space.start);
        let own = lines.iter().find(|line| line[0].starts_with(&start)).unwrap();
        let is_same_file = |line: &&Vec<&str>| line[3..5] == own[3..5];
        lines.iter().filter(is_same_file).map(|line| line[1].to_owned()).collect()
    }

    fn resident_pages(space: &CodeSpace) -> [u8; 4] {
        let mut pages = [0; 4];
        // SAFETY: the call writes one byte for each page.
        let status = unsafe { libc::mincore(space.start as *mut _, 4 * PAGE, pages.as_mut_ptr()) };
        assert_eq!(status, 0);
        pages
    }

    #[test]
    fn code_runs_and_no_mapping_of_it_is_writable_and_executable() {
        let space = CodeSpace::reserve().unwrap();
        let blocks = [1, 2].map(|number| space.add(&returning(number)).unwrap());
        assert_eq!(blocks.each_ref().map(run), [1, 2]);
        assert_eq!(Vec::from_iter(permissions(space)), ["r-xs"]);
        let _view = space.writable(space.start..space.start + PAGE).unwrap();
        assert_eq!(Vec::from_iter(permissions(space)), ["r-xs", "rw-s"]);
    }

    #[test]
    fn a_page_goes_back_to_the_system_with_its_last_block() {
        let space = CodeSpace::reserve().unwrap();
        let [first, middle, last] =
            [64, 3 * PAGE, 64].map(|length| space.add(&vec![0xCC; length]).unwrap());
        assert_eq!(resident_pages(space), [1, 1, 1, 1]);
        drop(middle);
        assert_eq!(resident_pages(space), [1, 0, 0, 1]);
        assert_eq!([contents(&first), contents(&last)], [[0xCC; 64]; 2]);
        drop(first);
        assert_eq!(resident_pages(space), [0, 0, 0, 1]);
    }

    #[test]
    fn a_child_of_fork_can_run_the_code_but_not_change_it() {
        let space = CodeSpace::reserve().unwrap();
        let block = space.add(&returning(1)).unwrap();
        // SAFETY: the child uses only this space and the C heap, which `fork` leaves usable.
        let child = unsafe { libc::fork() };
        if child == 0 {
            let has_run = run(&block) == 1;
            drop(block);
            let is_refused = space.add(&returning(2)).is_none();
            // SAFETY: `_exit` has no preconditions.
            unsafe { libc::_exit((!(has_run && is_refused)).into()) }
        }
        let mut status = -1;
        // SAFETY: the call only writes the status.
        unsafe { libc::waitpid(child, &mut status, 0) };
        assert_eq!(status, 0);
        assert_eq!(contents(&block), returning(1));
    }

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
