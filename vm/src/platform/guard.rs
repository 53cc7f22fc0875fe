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
    let mut result = None;
    let outer = (GUARD.get(), SURVIVES.replace(faults));
    run(|| result = Some(work()));
    GUARD.set(outer.0);
    SURVIVES.set(outer.1);
    result
}

/// If a guard covers the fault, changes `registers` so that the thread goes on after it.
pub(super) fn recover(signal: c_int, registers: &mut libc::mcontext_t) -> bool {
    let first_accessor = accessors as *const () as usize;
    let within_accessors =
        (registers.gregs[libc::REG_RIP as usize] as usize).wrapping_sub(first_accessor);
    if signal == libc::SIGBUS && within_accessors < ACCESSORS * ACCESSOR_SIZE {
        registers.gregs[libc::REG_RIP as usize] =
            (first_accessor + ACCESSORS * ACCESSOR_SIZE) as i64;
        return true;
    }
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

/// Calls `function(data)` with all callee-saved registers pushed, and stores the stack pointer in `guard`. The signal
/// handler can then abandon the call by restoring only that.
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

/// What an [`accessor`] returns for a missing page. A successful load may return the same bits by chance.
pub const FAULTED: u64 = 0x9E37_79B9_7F4A_7C15;
const ACCESSORS: usize = 8;
const ACCESSOR_SIZE: usize = 8;

/// A C function that loads so many bytes from its first argument, or stores its second there.
#[inline(always)]
pub fn accessor(bytes: u32, writes: bool) -> *const () {
    let index = bytes.ilog2() as usize * 2 + usize::from(writes);
    (accessors as *const u8).wrapping_add(index * ACCESSOR_SIZE).cast()
}

#[inline(always)]
pub fn has_accessor(bytes: usize) -> bool {
    matches!(bytes, 1 | 2 | 4 | 8)
}

/// Calls an [`accessor`], which costs less than a guard. It stores if there is a value.
///
/// # Safety
/// There is an accessor for so many bytes. They may be accessed, or lie past the end of a mapped file.
#[inline(always)]
pub unsafe fn access(address: usize, bytes: usize, value: Option<u64>) -> u64 {
    type Accessor = unsafe extern "C" fn(usize, u64) -> u64;
    let function = accessor(bytes as u32, value.is_some());
    // SAFETY: promised by the caller, and a load ignores its second argument.
    unsafe { std::mem::transmute::<*const (), Accessor>(function)(address, value.unwrap_or(0)) }
}

/// The accessors, `ACCESSOR_SIZE` bytes apart, followed by the code at which any of them resumes after a fault.
#[unsafe(naked)]
unsafe extern "C" fn accessors() {
    naked_asm!(
        "2:",
        ".set .Laccessor, 0",
        concat!(
            r#".irp access, "movzx eax, byte ptr [rdi]", "mov [rdi], sil", "#,
            r#""movzx eax, word ptr [rdi]", "mov [rdi], si", "mov eax, [rdi]", "mov [rdi], esi", "#,
            r#""mov rax, [rdi]", "mov [rdi], rsi""#,
        ),
        "xor eax, eax",
        "\\access",
        "ret",
        ".set .Laccessor, .Laccessor + {size}",
        ".org 2b + .Laccessor, 0xcc",
        ".endr",
        "mov rax, {faulted}",
        "ret",
        size = const ACCESSOR_SIZE,
        faulted = const FAULTED,
    )
}
