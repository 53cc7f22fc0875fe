//! How much of the machine the process may use, before any control group has its say.

use super::memory::PAGE;

pub fn installed_memory() -> u64 {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) }.max(0) as u64 * PAGE as u64
}

/// Those that the process may be scheduled on.
pub fn processors() -> u32 {
    // Room for the most that Linux supports.
    let mut mask = [0_u64; 8192 / 64];
    // SAFETY: the call fills in no more than the size that it is told.
    unsafe {
        libc::sched_getaffinity(libc::getpid(), size_of_val(&mask), mask.as_mut_ptr().cast())
    };
    mask.iter().map(|word| word.count_ones()).sum::<u32>().max(1)
}

/// Raises the soft limit on open files to the hard one.
pub fn allow_most_open_files() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the calls only fill in and read the structure.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 {
            limit.rlim_cur = limit.rlim_max;
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
        }
    }
}
