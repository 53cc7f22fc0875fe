//! Signals that the program handles. The C handler only counts them; a thread takes them from here.

use std::ffi::c_int;
use std::mem::MaybeUninit;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use libc::{SIG_DFL, SIG_IGN, sighandler_t};

const LIMIT: usize = 65;

/// By number, from one.
const NAMES: [&str; 31] = [
    "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2",
    "PIPE", "ALRM", "TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG",
    "XCPU", "XFSZ", "VTALRM", "PROF", "WINCH", "IO", "PWR", "SYS",
];
const ALIASES: [(&str, c_int); 3] =
    [("IOT", libc::SIGABRT), ("CLD", libc::SIGCHLD), ("POLL", libc::SIGIO)];

/// Asks for a dump of all threads.
pub const DUMP: c_int = libc::SIGQUIT;
/// These ask the process to end.
pub const SHUTDOWN: [c_int; 3] = [libc::SIGHUP, libc::SIGINT, libc::SIGTERM];

static ARRIVED: [AtomicU32; LIMIT] = [const { AtomicU32::new(0) }; LIMIT];
/// How many have arrived and have not yet been dropped as a [`Pending`].
static PENDING: AtomicU32 = AtomicU32::new(0);

/// The address of a semaphore, which unlike a lock may be posted from a handler.
static ANY_ARRIVED: LazyLock<usize> = LazyLock::new(|| {
    let semaphore = Box::leak(Box::new(MaybeUninit::<libc::sem_t>::uninit())).as_mut_ptr();
    // SAFETY: there is room for a semaphore, which never moves.
    unsafe { libc::sem_init(semaphore, 0, 0) };
    semaphore as usize
});

/// What happens when a signal arrives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Disposition {
    Default,
    Ignore,
    /// It comes out of [`next`].
    Queue,
    /// The address of a C function.
    Call(usize),
}

/// A signal that has arrived. Drop it once it has reached the thread that acts on it.
pub struct Pending(c_int);

impl Pending {
    pub fn number(&self) -> c_int {
        self.0
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        PENDING.fetch_sub(1, Ordering::SeqCst);
    }
}

pub fn is_any_pending() -> bool {
    PENDING.load(Ordering::SeqCst) > 0
}

extern "C" fn count(signal: c_int) {
    PENDING.fetch_add(1, Ordering::SeqCst);
    ARRIVED[signal as usize].fetch_add(1, Ordering::SeqCst);
    // SAFETY: `set` made the semaphore before it installed this handler.
    unsafe { libc::sem_post(*ANY_ARRIVED as *mut libc::sem_t) };
}

/// The number of a signal, named without `SIG`.
pub fn number(name: &str) -> Option<c_int> {
    NAMES
        .into_iter()
        .zip(1..)
        .chain(ALIASES)
        .find(|(known, _)| *known == name)
        .map(|(_, number)| number)
}

/// The VM keeps these for crash reports and thread dumps.
pub fn is_reserved(signal: c_int) -> bool {
    matches!(signal, libc::SIGFPE | libc::SIGILL | libc::SIGSEGV | DUMP)
}

/// Whether this is a request to end that the process was started to ignore, as by `nohup`.
pub fn is_ignored_shutdown(signal: c_int) -> bool {
    SHUTDOWN.contains(&signal) && exchange(signal, None) == Some(SIG_IGN)
}

/// Lets the calling thread take these signals, and gives the mask that it had.
pub fn unblock(signals: impl IntoIterator<Item = c_int>) -> libc::sigset_t {
    change_mask(libc::SIG_UNBLOCK, signals)
}

pub(super) fn block(signals: impl IntoIterator<Item = c_int>) {
    change_mask(libc::SIG_BLOCK, signals);
}

fn change_mask(how: c_int, signals: impl IntoIterator<Item = c_int>) -> libc::sigset_t {
    // SAFETY: a set of zeros is empty, and the calls only read and fill in the two sets.
    unsafe {
        let [mut change, mut old]: [libc::sigset_t; 2] = std::mem::zeroed();
        for signal in signals {
            libc::sigaddset(&mut change, signal);
        }
        libc::pthread_sigmask(how, &change, &mut old);
        old
    }
}

/// The signal by which the JDK gets a thread out of a system call when its channel is closed.
pub fn jdk_wake_up() -> c_int {
    libc::SIGRTMAX() - 2
}

/// Gives the disposition that the signal had, or `None` if it cannot be changed.
pub fn set(signal: c_int, disposition: Disposition) -> Option<Disposition> {
    LazyLock::force(&ANY_ARRIVED);
    let counting = count as extern "C" fn(c_int) as sighandler_t;
    let handler = match disposition {
        Disposition::Default => SIG_DFL,
        Disposition::Ignore => SIG_IGN,
        Disposition::Queue => counting,
        Disposition::Call(address) => address,
    };
    Some(match exchange(signal, Some(handler))? {
        SIG_DFL => Disposition::Default,
        SIG_IGN => Disposition::Ignore,
        address if address == counting => Disposition::Queue,
        address => Disposition::Call(address),
    })
}

fn exchange(signal: c_int, handler: Option<sighandler_t>) -> Option<sighandler_t> {
    // SAFETY: an action of zeros is valid, and has an empty mask.
    let [mut new, mut old]: [libc::sigaction; 2] = unsafe { std::mem::zeroed() };
    new.sa_flags = libc::SA_RESTART;
    let new = handler.map_or(std::ptr::null(), |handler| {
        new.sa_sigaction = handler;
        &raw const new
    });
    // SAFETY: both actions outlive the call. A handler's address is the program's affair.
    (unsafe { libc::sigaction(signal, new, &mut old) } == 0).then_some(old.sa_sigaction)
}

/// Makes a failed write an error and not the end of the process.
///
/// A handler that does nothing serves, since child processes would inherit an ignored signal.
pub fn survive_failed_writes() {
    extern "C" fn nothing(_: c_int) {}
    for signal in [libc::SIGPIPE, libc::SIGXFSZ] {
        exchange(signal, Some(nothing as extern "C" fn(c_int) as sighandler_t));
    }
}

pub fn raise(signal: c_int) {
    // SAFETY: any number may be passed.
    unsafe { libc::raise(signal) };
}

/// Waits for a queued signal.
pub fn next() -> Pending {
    let take = |count: &AtomicU32| {
        count.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |count| count.checked_sub(1))
    };
    loop {
        if let Some(signal) = ARRIVED.iter().position(|count| take(count).is_ok()) {
            return Pending(signal as c_int);
        }
        // SAFETY: the semaphore is initialised and is never freed.
        unsafe { libc::sem_wait(*ANY_ARRIVED as *mut libc::sem_t) };
    }
}
