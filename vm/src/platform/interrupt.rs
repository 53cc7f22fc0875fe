//! Having another OS thread run a closure, wherever it is, in a signal handler.

use std::ffi::c_int;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicPtr};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// How long to wait for a thread that may have blocked the signal.
const PATIENCE: Duration = Duration::from_secs(2);

const IDLE: i32 = 0;
const RUNNING: i32 = -1;

static TURN: Mutex<()> = Mutex::new(());
/// The id of the thread that is to run the work, until it takes it or the caller gives up.
static STATE: AtomicI32 = AtomicI32::new(IDLE);
static WORK: AtomicPtr<()> = AtomicPtr::new(std::ptr::null_mut());

/// The JDK has the real-time signal above this one.
pub(super) fn signal() -> c_int {
    libc::SIGRTMAX() - 3
}

/// False if the thread has ended or does not take the signal.
///
/// # Safety
/// `work` is fit for a signal handler on that thread: it neither allocates nor locks.
pub unsafe fn run_on(os_thread: i32, mut work: &mut dyn FnMut()) -> bool {
    let _turn = TURN.lock();
    let signal = signal();
    WORK.store((&raw mut work).cast(), SeqCst);
    STATE.store(os_thread, SeqCst);
    // SAFETY: all zeroes is a valid action, and the signal goes to a thread of this process.
    let is_sent = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_RESTART | libc::SA_ONSTACK;
        libc::sigaction(signal, &action, std::ptr::null_mut());
        libc::tgkill(libc::getpid(), os_thread, signal) == 0
    };
    let deadline = Instant::now() + PATIENCE;
    while STATE.load(SeqCst) != IDLE {
        let is_hopeless = !is_sent || Instant::now() > deadline;
        if is_hopeless && STATE.compare_exchange(os_thread, IDLE, SeqCst, SeqCst).is_ok() {
            return false;
        }
        std::thread::sleep(Duration::from_micros(50));
    }
    true
}

extern "C" fn on_signal(_: c_int) {
    // SAFETY: once the work is taken its owner waits for it, and `errno` is this thread's own.
    unsafe {
        if STATE.compare_exchange(libc::gettid(), RUNNING, SeqCst, SeqCst).is_ok() {
            let errno = *libc::__errno_location();
            (*WORK.load(SeqCst).cast::<&mut dyn FnMut()>())();
            *libc::__errno_location() = errno;
            STATE.store(IDLE, SeqCst);
        }
    }
}
