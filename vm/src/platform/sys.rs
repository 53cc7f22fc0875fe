//! Small services of Linux and the C library, for the modules that need no other `unsafe`.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::os::unix::thread::JoinHandleExt;
use std::sync::{OnceLock, mpsc};
use std::time::Duration;
use std::{io, thread};

use super::memory::PAGE;

/// Zero if there is no such clock.
#[inline]
pub fn clock_time(clock: libc::clockid_t) -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only fills in the structure.
    unsafe { libc::clock_gettime(clock, &mut time) };
    Duration::new(time.tv_sec.max(0) as u64, time.tv_nsec as u32)
}

/// The clock of the calling thread's processor time.
pub fn thread_cpu_clock() -> libc::clockid_t {
    let mut clock = 0;
    // SAFETY: the thread is alive, and the call only fills in the id.
    unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
    clock
}

/// The system's load over the last 1, 5 and 15 minutes, as far as it is known.
pub fn load_averages() -> Vec<f64> {
    let mut averages = [0.0; 3];
    // SAFETY: there is room for as many as are asked for.
    let count = unsafe { libc::getloadavg(averages.as_mut_ptr(), averages.len() as i32) };
    averages[..count.max(0) as usize].to_vec()
}

static FIRST_PROCESS: OnceLock<u32> = OnceLock::new();

/// Has `work` run with the status when the process exits, though not when it is killed or crashes. The VM may be
/// stopped by then, so `work` must not use it.
pub fn on_exit(work: fn(i32)) {
    unsafe extern "C" {
        fn on_exit(function: extern "C" fn(i32, *mut c_void), argument: *mut c_void) -> i32;
    }
    extern "C" fn run(status: i32, work: *mut c_void) {
        // A child that C has forked inherits the handler, and none of the threads.
        if FIRST_PROCESS.get() == Some(&std::process::id()) {
            // SAFETY: the argument is the function that was registered with this one.
            unsafe { std::mem::transmute::<*mut c_void, fn(i32)>(work)(status) };
        }
    }
    FIRST_PROCESS.get_or_init(std::process::id);
    // SAFETY: both functions live as long as the process.
    unsafe { on_exit(run, work as *mut c_void) };
}

pub fn installed_memory() -> u64 {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) }.max(0) as u64 * PAGE as u64
}

/// How many processors the process may be scheduled on.
pub fn affinity_count() -> u32 {
    affinity().iter().map(|word| word.count_ones()).sum::<u32>().max(1)
}

/// A bit for each processor, with room for the most that Linux supports.
type Processors = [u64; 8192 / 64];

fn affinity() -> Processors {
    let mut mask: Processors = [0; _];
    // SAFETY: the call fills in no more than the size that it is told.
    unsafe {
        libc::sched_getaffinity(libc::getpid(), size_of_val(&mask), mask.as_mut_ptr().cast())
    };
    mask
}

/// Starts a short-lived helper, and keeps it off the caller's processor if there is another. Linux often starts a thread
/// on its parent's, and takes milliseconds to move one of the two.
pub fn spawn_elsewhere(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let (placing, placed) = mpsc::channel::<()>();
    let helper = thread::Builder::new().name(name.into()).spawn(move || {
        // The helper must not end yet: its id would then be 0, which stands for the caller.
        let _ = placed.recv();
        work();
    })?;
    let mut mask = affinity();
    // SAFETY: the call has no preconditions.
    if let Ok(own) = usize::try_from(unsafe { libc::sched_getcpu() }) {
        mask[own / 64] &= !(1 << (own % 64));
    }
    // SAFETY: the helper is alive, and the call only reads the mask. It refuses an empty one.
    unsafe {
        libc::pthread_setaffinity_np(
            helper.as_pthread_t(),
            size_of_val(&mask),
            mask.as_ptr().cast(),
        )
    };
    drop(placing);
    Ok(())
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

/// Sets the calling thread's name, which `top` and native debuggers show. The kernel keeps the first 15 bytes.
pub fn set_thread_name(name: &str) {
    let terminated = format!("{name}\0");
    // SAFETY: the call reads a C string, and keeps no pointer to it.
    unsafe { libc::prctl(libc::PR_SET_NAME, terminated.as_ptr()) };
}

/// Whether this is the thread that the process began with.
pub fn is_first_thread() -> bool {
    // SAFETY: neither call has preconditions.
    unsafe { libc::gettid() == libc::getpid() }
}

/// The extent of the calling thread's C stack, which grows downwards.
pub fn stack_bounds() -> Range<usize> {
    let mut attributes = MaybeUninit::uninit();
    let mut start = std::ptr::null_mut();
    let mut size = 0;
    // SAFETY: the attributes are read only after they were filled in, and destroyed once.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut size);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    start as usize..start as usize + size
}

/// A slot of thread-specific data whose value is a number. It is never deleted.
#[derive(Clone, Copy)]
pub struct ThreadKey(libc::pthread_key_t);

impl ThreadKey {
    /// `destructor` gets the value of a thread that ends, unless that is zero.
    pub fn new(destructor: extern "C" fn(*mut c_void)) -> Option<Self> {
        let mut key = 0;
        // SAFETY: the destructor is safe to call with any value.
        (unsafe { libc::pthread_key_create(&mut key, Some(destructor)) } == 0).then_some(Self(key))
    }

    pub fn get(self) -> usize {
        // SAFETY: the key exists.
        unsafe { libc::pthread_getspecific(self.0) }.addr()
    }

    pub fn set(self, value: usize) {
        // SAFETY: the key exists.
        unsafe { libc::pthread_setspecific(self.0, std::ptr::without_provenance(value)) };
    }
}

/// The kernel's id of the calling thread.
pub fn os_thread_id() -> i32 {
    // SAFETY: the call has no preconditions.
    unsafe { libc::gettid() }
}

/// Whether a thread of this process waits in the kernel for something that may take any time.
pub fn is_asleep(os_thread: i32) -> bool {
    let status = std::fs::read(format!("/proc/self/task/{os_thread}/stat")).unwrap_or_default();
    status.rsplit(|&byte| byte == b')').next().is_some_and(|rest| rest.starts_with(b" S"))
}

/// The name that the kernel has for a thread of this process.
pub fn thread_name(os_thread: i32) -> String {
    let name = std::fs::read(format!("/proc/self/task/{os_thread}/comm")).unwrap_or_default();
    String::from_utf8_lossy(name.trim_ascii_end()).into_owned()
}

/// How many threads this process has.
pub fn os_thread_count() -> usize {
    std::fs::read_dir("/proc/self/task").map_or(0, Iterator::count)
}
