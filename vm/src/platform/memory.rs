//! Address space: lazily committed reservations, and the C heap.

use std::fs::File;
use std::io;
use std::ops::Range;

use memmap2::MmapOptions;

pub const PAGE: usize = 4096;
pub const HUGE_PAGE: usize = 2 << 20;
pub const ALLOWS_UNALIGNED_ACCESS: bool = true;

/// Zeroed memory that costs nothing until it is touched.
pub struct Reservation {
    start: usize,
    size: usize,
}

impl Reservation {
    pub fn anywhere(size: usize) -> io::Result<Self> {
        Self::map(0, size, 0)
    }

    /// For a stack, which mostly uses a page or two and must not be given a huge one.
    pub fn for_stack(size: usize) -> io::Result<Self> {
        let stack = Self::map(0, size, libc::MAP_STACK)?;
        // Before Linux 6.7 the flag alone does not do it.
        stack.advise(stack.start..stack.end(), libc::MADV_NOHUGEPAGE);
        Ok(stack)
    }

    /// Reserves `size` bytes inside `window`, at the lowest free multiple of `step`.
    pub fn within(window: Range<usize>, step: usize, size: usize) -> io::Result<Self> {
        let mut failure = io::Error::from(io::ErrorKind::OutOfMemory);
        for start in window.clone().step_by(step).take_while(|start| start + size <= window.end) {
            match Self::map(start, size, libc::MAP_FIXED_NOREPLACE) {
                Ok(reservation) => return Ok(reservation),
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    fn map(address: usize, size: usize, flags: i32) -> io::Result<Self> {
        let size = size.next_multiple_of(PAGE);
        let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: without MAP_FIXED an anonymous mapping replaces nothing.
        let start = unsafe { libc::mmap(address as *mut _, size, access, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Self { start: start as usize, size })
    }

    pub fn start(&self) -> usize {
        self.start
    }

    pub fn end(&self) -> usize {
        self.start + self.size
    }

    /// Gives the whole pages inside `range` back to the system. They read as zero afterwards.
    pub fn release(&self, range: Range<usize>) {
        self.advise(range, libc::MADV_DONTNEED);
    }

    /// Asks for huge pages, for a range that is swept from end to end again and again.
    pub fn prefer_huge_pages(&self, range: Range<usize>) {
        self.advise(range, libc::MADV_HUGEPAGE);
    }

    /// Copies small pages into huge ones, which no other process shares. Before Linux 6.1 it does nothing.
    pub fn collapse(&self, range: Range<usize>) {
        self.advise(range, libc::MADV_COLLAPSE);
    }

    /// Makes the memory code that can no longer be written.
    pub fn make_executable(&self) -> io::Result<()> {
        self.protect(libc::PROT_READ | libc::PROT_EXEC)
    }

    pub(super) fn protect(&self, access: i32) -> io::Result<()> {
        // SAFETY: the range is this mapping.
        match unsafe { libc::mprotect(self.start as *mut _, self.size, access) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }

    fn advise(&self, range: Range<usize>, advice: i32) {
        let start = range.start.max(self.start).next_multiple_of(PAGE);
        let end = range.end.min(self.end()) / PAGE * PAGE;
        if start < end {
            // SAFETY: the range is inside this mapping, which is only reached through raw pointers.
            unsafe { libc::madvise(start as *mut _, end - start, advice) };
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: this value owns the mapping.
        unsafe { libc::munmap(self.start as *mut _, self.size) };
    }
}

const ALLOCATOR_STEP: usize = 16 << 20;

/// Has `malloc` grow its arenas in large steps. By default each new page costs a system call.
pub fn tune_allocator() {
    // SAFETY: `mallopt` only changes settings, under the allocator's own lock.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, ALLOCATOR_STEP as i32);
        // Setting `M_TOP_PAD` turns off glibc's dynamic `mmap` threshold, so that is set explicitly.
        libc::mallopt(libc::M_MMAP_THRESHOLD, ALLOCATOR_STEP as i32 / 4);
    }
}

/// Asks for huge pages under the first step of a new thread's arena. Start-up fills most of that with
/// classes, and would otherwise spend a quarter of its time on page faults. Returns where the huge pages start.
pub fn allocate_from_huge_pages() -> usize {
    // The arena's first page has been touched, so the rest of that huge page is passed over.
    let top = Vec::<u8>::with_capacity(PAGE).leak().as_ptr() as usize + PAGE;
    let start = top.next_multiple_of(HUGE_PAGE);
    std::hint::black_box(Vec::<u8>::with_capacity((start - top).saturating_sub(PAGE)).leak());
    // SAFETY: the advice changes no contents, whatever lies there.
    unsafe { libc::madvise(start as *mut _, ALLOCATOR_STEP - HUGE_PAGE, libc::MADV_HUGEPAGE) };
    start
}

/// Faults in the whole pages of `range` ahead of their use, as far as they are mapped. Before Linux 5.14 it does nothing.
pub fn prefault(range: Range<usize>) {
    // Each call keeps other threads from mapping memory, so it takes one huge page at most.
    for start in range.clone().step_by(HUGE_PAGE) {
        let size = HUGE_PAGE.min(range.end - start);
        // SAFETY: the advice changes no contents, whatever lies there.
        unsafe { libc::madvise(start as *mut _, size, libc::MADV_POPULATE_WRITE) };
    }
}

/// The most that the process may map, as `ulimit -v` sets it.
pub fn address_space() -> usize {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the call only fills in the structure.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    limit.rlim_cur as usize
}

/// The bytes of the C heap that are in use, and that have been taken from the system.
pub fn c_heap() -> (usize, usize) {
    // SAFETY: the call has no preconditions. Its successor with wider fields needs glibc 2.33.
    let info = unsafe { libc::mallinfo() };
    let [used, arenas, mapped] =
        [info.uordblks, info.arena, info.hblkhd].map(|bytes| bytes as u32 as usize);
    (used + mapped, arenas + mapped)
}

/// Maps a file of the JDK for the life of the process.
pub fn map_installed_file(file: &File) -> io::Result<&'static [u8]> {
    // SAFETY: the mapping is read-only, and an installed JDK's files are never rewritten in place: an
    // upgrade replaces them. The JDK maps its image on the same understanding.
    unsafe { MmapOptions::new().map_copy_read_only(file) }
        .map(|mapping| &**Box::leak(Box::new(mapping)))
}

/// The bytes of the pages that the process has faulted in, and the most that have been resident.
pub fn faulted_and_resident() -> (usize, usize) {
    // SAFETY: all zeroes is a valid structure, and the call only fills it in.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    (usage.ru_minflt as usize * PAGE, (usage.ru_maxrss as usize) << 10)
}
