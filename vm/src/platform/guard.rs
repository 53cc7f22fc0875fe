//! Running code that may fault, and carrying on if it does.

use std::arch::naked_asm;
use std::cell::Cell;
use std::ffi::c_int;

/// The faults that a guard survives. Any other is a crash.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Faults {
    /// Touching a mapped page that its file no longer has.
    MissingPage,
    All,
}

thread_local! {
    /// The stack pointer of the innermost guard, or zero.
    static GUARD: Cell<usize> = const { Cell::new(0) };
    static SURVIVES: Cell<Faults> = const { Cell::new(Faults::All) };
}

/// Gives `None` if `work` faults. It may be called in a signal handler.
///
/// # Safety
/// `work` can be abandoned wherever it may fault: it holds no lock there, and has nothing to drop.
#[inline]
pub unsafe fn guarded<R>(faults: Faults, mut work: impl FnMut() -> R) -> Option<R> {
    extern "C" fn call<F: FnMut()>(work: *mut F) {
        // SAFETY: `run` lends the closure for this call.
        unsafe { (*work)() }
    }
    fn run<F: FnMut()>(mut work: F) {
        let function = call::<F> as *const ();
        // SAFETY: the function takes this closure, and the cell lives as long as the thread.
        unsafe { saving_registers((&raw mut work).cast(), function, GUARD.with(Cell::as_ptr)) }
    }
    let (mut result, outer) = (None, (GUARD.get(), SURVIVES.replace(faults)));
    run(|| result = Some(work()));
    GUARD.set(outer.0);
    SURVIVES.set(outer.1);
    result
}

/// If a guard covers the fault, changes `registers` so that the thread goes on after it.
pub(super) fn recover(signal: c_int, registers: &mut libc::mcontext_t) -> bool {
    let is_covered = GUARD.get() != 0 && (SURVIVES.get() == Faults::All || signal == libc::SIGBUS);
    if is_covered {
        // The guard's call has left its return address right below.
        let return_address = (GUARD.get() as *const i64).wrapping_sub(1);
        // SAFETY: that call is still in progress.
        registers.gregs[libc::REG_RIP as usize] = unsafe { return_address.read() };
        registers.gregs[libc::REG_RSP as usize] = GUARD.get() as i64;
    }
    is_covered
}

/// Calls `function(data)`, and relies on it for no register but the stack pointer, which it publishes.
#[unsafe(naked)]
unsafe extern "C" fn saving_registers(data: *mut (), function: *const (), guard: *mut usize) {
    naked_asm!(
        ".cfi_startproc",
        ".irp register, rbx, rbp, r12, r13, r14, r15",
        "push \\register",
        ".cfi_adjust_cfa_offset 8",
        ".endr",
        "push rax",
        ".cfi_adjust_cfa_offset 8",
        "mov [rdx], rsp",
        "call rsi",
        ".irp register, rax, r15, r14, r13, r12, rbp, rbx",
        "pop \\register",
        ".cfi_adjust_cfa_offset -8",
        ".endr",
        "ret",
        ".cfi_endproc",
    )
}
