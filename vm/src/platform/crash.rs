//! Catching the signals that a crash raises.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;

use super::memory::Reservation;

/// The handler has a stack of its own, since an overflowed one may be what crashed.
pub const STACK_SIZE: usize = 512 << 10;

const SIGNALS: [(c_int, &str); 4] = [
    (libc::SIGSEGV, "SIGSEGV"),
    (libc::SIGBUS, "SIGBUS"),
    (libc::SIGILL, "SIGILL"),
    (libc::SIGFPE, "SIGFPE"),
];

/// Takes the signal's name and the faulting address.
type Handler = fn(&str, usize) -> !;

static HANDLER: OnceLock<Handler> = OnceLock::new();

pub fn install(handler: Handler) {
    HANDLER.get_or_init(|| handler);
    for (signal, _) in SIGNALS {
        // SAFETY: all zeroes is a valid action, and `on_signal` has the signature that the flags name.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = on_signal as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

extern "C" fn on_signal(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    let name = SIGNALS.iter().find(|known| known.0 == signal).map_or("a signal", |known| known.1);
    // SAFETY: the kernel passes valid information.
    HANDLER.wait()(name, unsafe { (*info).si_addr() } as usize)
}

/// Has the calling thread handle a crash on `stack`.
pub fn use_stack(stack: &Reservation) {
    let stack = libc::stack_t {
        ss_sp: stack.start() as *mut _,
        ss_flags: 0,
        ss_size: stack.end() - stack.start(),
    };
    // SAFETY: the kernel only records the range.
    unsafe { libc::sigaltstack(&stack, std::ptr::null_mut()) };
}

/// Ends the process without running any exit handler, none of which can be trusted any more.
pub fn exit_at_once(status: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(status) }
}
