//! Running code that may fault, and carrying on if it does.

use std::arch::naked_asm;
use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;

use super::sys::ThreadKey;

/// The faults that a guard survives. Any other is a crash.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Faults {
    /// Touching a mapped page that its file no longer has.
    MissingPage,
    All,
}

struct Guard {
    /// Zero until the guarded call has begun.
    stack_pointer: Cell<usize>,
    survives: Faults,
}

/// Holds the address of the thread's innermost guard. A thread-local would not do: in a library, reading one can call `malloc`.
static INNERMOST: OnceLock<ThreadKey> = OnceLock::new();

/// Makes [`guarded`] fit for the calling thread's signal handlers, by doing now what its first use may allocate for.
pub fn prepare() {
    // SAFETY: there is no work.
    unsafe { guarded(Faults::All, || ()) };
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
    fn run<F: FnMut()>(mut work: F, guard: &Guard) {
        let function = call::<F> as *const ();
        // SAFETY: the function takes this closure, and the guard outlives the call.
        unsafe { saving_registers((&raw mut work).cast(), function, guard.stack_pointer.as_ptr()) }
    }
    extern "C" fn forget(_: *mut c_void) {}
    let innermost = *INNERMOST.get_or_init(|| ThreadKey::new(forget).expect("a key is free"));
    let guard = Guard { stack_pointer: Cell::new(0), survives: faults };
    let outer = innermost.get();
    let mut result = None;
    innermost.set((&raw const guard).expose_provenance());
    run(|| result = Some(work()), &guard);
    innermost.set(outer);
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
    let innermost = INNERMOST.get().map_or(0, |key| key.get());
    // SAFETY: the key is zero, or has a guard that is further out on this thread's stack.
    let guard = unsafe { (innermost as *const Guard).as_ref() };
    let covering = guard.filter(|guard| guard.survives == Faults::All || signal == libc::SIGBUS);
    let Some(stack_pointer @ 1..) = covering.map(|guard| guard.stack_pointer.get()) else {
        return false;
    };
    // The guard's call has left its return address right below.
    let return_address = (stack_pointer as *const i64).wrapping_sub(1);
    // SAFETY: that call is still in progress.
    registers.gregs[libc::REG_RIP as usize] = unsafe { return_address.read() };
    registers.gregs[libc::REG_RSP as usize] = stack_pointer as i64;
    true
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
