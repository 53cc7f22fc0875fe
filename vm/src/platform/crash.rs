//! Catching the signals that a crash raises.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::OnceLock;

use super::guard::{self, Faults};
use super::memory::Reservation;

/// The handler has a stack of its own, since an overflowed one may be what crashed.
pub const STACK_SIZE: usize = 512 << 10;

const RIP: usize = libc::REG_RIP as usize;
const RSP: usize = libc::REG_RSP as usize;

const SIGNALS: [(c_int, &str); 5] = [
    (libc::SIGABRT, "SIGABRT"),
    (libc::SIGSEGV, "SIGSEGV"),
    (libc::SIGBUS, "SIGBUS"),
    (libc::SIGILL, "SIGILL"),
    (libc::SIGFPE, "SIGFPE"),
];

/// A crash may have left a lock taken that its report needs.
const SECONDS_TO_REPORT: u32 = 60;

/// Takes the signal's name, and the address if it is a fault.
type Handler = fn(&str, Option<usize>) -> !;

thread_local! {
    static HAS_CRASHED: Cell<bool> = const { Cell::new(false) };
}

static HANDLER: OnceLock<Handler> = OnceLock::new();

pub fn install(handler: Handler) {
    HANDLER.get_or_init(|| handler);
    for (signal, _) in SIGNALS {
        // SAFETY: all zeroes is a valid action, and `on_signal` has the signature that the flags name.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = on_signal as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

extern "C" fn on_signal(signal: c_int, info: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    // SAFETY: a signal that the kernel has raised itself comes with an address.
    let address = (info.si_code > 0).then(|| unsafe { info.si_addr() } as usize);
    if address.is_some() && guard::recover(signal, &mut context.uc_mcontext) {
        return;
    }
    // SAFETY: these only arrange for the process to end.
    unsafe {
        if HAS_CRASHED.replace(true) {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
        libc::signal(libc::SIGALRM, libc::SIG_DFL);
        libc::alarm(SECONDS_TO_REPORT);
    }
    if signal == libc::SIGSEGV && address == Some(context.uc_mcontext.gregs[RIP] as usize) {
        undo_call(&mut context.uc_mcontext);
    }
    let name = SIGNALS.iter().find(|known| known.0 == signal).map_or("a signal", |known| known.1);
    HANDLER.wait()(name, address)
}

/// After a call through a bad pointer there is no code to unwind from, but there is a caller.
fn undo_call(registers: &mut libc::mcontext_t) {
    let top = registers.gregs[RSP] as *const i64;
    // SAFETY: the read holds nothing, and is guarded.
    if let Some(caller) = unsafe { guard::guarded(Faults::All, || top.read_volatile()) } {
        registers.gregs[RIP] = caller.wrapping_sub(1);
        registers.gregs[RSP] += 8;
    }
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
