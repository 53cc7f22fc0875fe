//! Handles the signals that a crash raises, and ensures that the process ends even if reporting fails.
//!
//! One thread reports, on a stack that was set aside for it. If it crashes again or takes too long,
//! what it has so far is published. Nothing here allocates or takes a lock.

use std::arch::naked_asm;
use std::ffi::c_int;
use std::io;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32};

use super::exit_hooks::ExitHooks;
use super::guard::Faults;
use super::memory::Reservation;
use super::{code_space, guard, library, signals, unwind};

const RIP: usize = libc::REG_RIP as usize;
const RSP: usize = libc::REG_RSP as usize;

pub(super) const SIGNALS: [(c_int, &str); 5] = [
    (libc::SIGABRT, "SIGABRT"),
    (libc::SIGSEGV, "SIGSEGV"),
    (libc::SIGBUS, "SIGBUS"),
    (libc::SIGILL, "SIGILL"),
    (libc::SIGFPE, "SIGFPE"),
];

/// `EX_SOFTWARE`.
pub const STATUS: c_int = 70;
const REPORT_STACK: usize = 256 << 10;
const SECONDS_TO_REPORT: u32 = 30;
const SECONDS_TO_PUBLISH: u32 = 10;

pub struct Handlers {
    /// Composes the report. It takes the signal's name, and the address if it is a fault.
    pub on_crash: fn(&str, Option<usize>),
    /// Writes out the report as far as it has come. It is called at most once, on any thread.
    pub publish: fn(),
}

static INSTALLED: OnceLock<(Handlers, Reservation)> = OnceLock::new();
/// What a program that embeds the VM had installed for [`SIGNALS`].
static HOST_ACTIONS: OnceLock<[libc::sigaction; SIGNALS.len()]> = OnceLock::new();
/// The kernel's id of the thread that reports, or zero.
static REPORTER: AtomicI32 = AtomicI32::new(0);

pub fn install(handlers: Handlers) -> io::Result<()> {
    let stack = Reservation::anywhere(REPORT_STACK)?;
    INSTALLED.get_or_init(|| (handlers, stack));
    guard::prepare();
    if library::is_embedded() {
        HOST_ACTIONS.get_or_init(|| SIGNALS.map(|(signal, _)| action_of(signal)));
    }
    for (signal, _) in SIGNALS {
        handle(signal, on_signal as *const () as usize);
    }
    Ok(())
}

fn action_of(signal: c_int) -> libc::sigaction {
    // SAFETY: all zeroes is a valid action, which the call only fills in.
    unsafe {
        let mut action = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action
    }
}

/// Gives a signal in the code of a program that embeds the VM to the handler that it had. False if it had none.
fn pass_to_host(signal: c_int, info: &libc::siginfo_t, context: &mut libc::ucontext_t) -> bool {
    let address = context.uc_mcontext.gregs[RIP] as usize;
    let is_ours = unwind::own_code().contains(&address) || code_space::contains(address);
    let mut actions = SIGNALS.iter().zip(HOST_ACTIONS.get().into_iter().flatten());
    let handler =
        actions.find(|(known, _)| known.0 == signal).map(|(_, action)| action.sa_sigaction);
    let Some(handler) = handler.filter(|&handler| handler > libc::SIG_IGN && !is_ours) else {
        return false;
    };
    type Handler = extern "C" fn(c_int, &libc::siginfo_t, &mut libc::ucontext_t);
    // SAFETY: the host has installed this function, and one that takes fewer arguments ignores the rest.
    let handler = unsafe { std::mem::transmute::<usize, Handler>(handler) };
    handler(signal, info, context);
    true
}

/// `handler` is a C function that takes a signal's number, information and context, or fewer.
pub(super) fn handle(signal: c_int, handler: usize) {
    // SAFETY: all zeroes is a valid action, and the handler has the signature that the flags name.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = handler;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER;
        libc::sigaction(signal, &action, std::ptr::null_mut());
    }
}

extern "C" fn on_signal(signal: c_int, info: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    // SAFETY: a signal that the kernel has raised itself comes with an address.
    let address = (info.si_code > 0).then(|| unsafe { info.si_addr() } as usize);
    if address.is_some() && guard::recover(signal, &mut context.uc_mcontext) {
        return;
    }
    if pass_to_host(signal, info, context) {
        return;
    }
    let name = SIGNALS.iter().find(|known| known.0 == signal).map_or("a signal", |known| known.1);
    die(&mut || {
        if signal == libc::SIGSEGV && address == Some(context.uc_mcontext.gregs[RIP] as usize) {
            undo_call(&mut context.uc_mcontext);
        }
        (INSTALLED.wait().0.on_crash)(name, address)
    })
}

/// Has the calling thread run `report` and end the process, unless another thread is doing so.
pub fn die(mut report: &mut dyn FnMut()) -> ! {
    extern "C" fn run(report: &mut &mut dyn FnMut()) -> ! {
        // Disable the signal stack. A guarded fault would reuse it from the top, and overwrite the crash's frames.
        let none =
            libc::stack_t { ss_sp: std::ptr::null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };
        // SAFETY: the thread has left its signal stack.
        unsafe { libc::sigaltstack(&none, std::ptr::null_mut()) };
        report();
        publish_and_exit()
    }
    // SAFETY: the call has no preconditions.
    let own = unsafe { libc::gettid() };
    match REPORTER.compare_exchange(0, own, SeqCst, SeqCst) {
        Ok(_) => {}
        Err(reporter) if reporter == own => publish_and_exit(),
        Err(_) => wait_for_the_end(),
    }
    handle(libc::SIGALRM, publish_and_exit as *const () as usize);
    signals::unblock(SIGNALS.map(|(signal, _)| signal).into_iter().chain([libc::SIGALRM]));
    // SAFETY: only this thread ever gets here, so the stack is its own.
    unsafe {
        libc::alarm(SECONDS_TO_REPORT);
        call_on_stack(&mut report, run, INSTALLED.wait().1.end())
    }
}

/// Writes the report out, unless that has been begun.
pub fn publish() {
    static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
    if !HAS_BEGUN.swap(true, SeqCst) {
        // SAFETY: the signal leads back here.
        unsafe { libc::alarm(SECONDS_TO_PUBLISH) };
        (INSTALLED.wait().0.publish)();
    }
}

/// Lets the reporting thread wait for as long as `wait` takes. What it does afterwards has a time limit again.
pub fn without_time_limit<R>(wait: impl FnOnce() -> R) -> R {
    // SAFETY: the call has no preconditions.
    let limit = |seconds| unsafe { libc::alarm(seconds) };
    limit(0);
    let result = wait();
    limit(SECONDS_TO_PUBLISH);
    result
}

/// Runs no exit handler, since none can be trusted any more.
extern "C" fn publish_and_exit() -> ! {
    static HAS_TOLD_HOST: AtomicBool = AtomicBool::new(false);
    publish();
    if !HAS_TOLD_HOST.swap(true, SeqCst) {
        ExitHooks::installed().abort.inspect(|hook| hook());
    }
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(STATUS) }
}

/// Keeps an orderly exit from cutting a report short, and from hiding its status.
pub fn wait_if_dying() {
    if REPORTER.load(SeqCst) != 0 {
        wait_for_the_end();
    }
}

pub fn wait_for_the_end() -> ! {
    loop {
        // SAFETY: the call has no preconditions.
        unsafe { libc::pause() };
    }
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

/// The function whose frame lies right under those that make the report.
pub(super) fn stub() -> usize {
    call_on_stack as *const () as usize
}

/// Calls `function(data)` on the stack that ends at `top`. An unwinder finds its way back from there.
#[unsafe(naked)]
unsafe extern "C" fn call_on_stack(
    data: &mut &mut dyn FnMut(),
    function: extern "C" fn(&mut &mut dyn FnMut()) -> !,
    top: usize,
) -> ! {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "mov rsp, rdx",
        "call rsi",
        "ud2",
        ".cfi_endproc",
    )
}
