//! The trampolines between Rust and compiled code (System V, x86-64).
//!
//! Compiled code keeps its thread in `r15`, which Rust functions preserve.

use std::arch::naked_asm;

/// Calls compiled code with its first four arguments, and the two words at `base`.
///
/// # Safety
/// `code` is the entry point of a compiled method or loop, and the arguments are as it expects them.
/// Two words can be read at `base`.
#[unsafe(naked)]
pub unsafe extern "C" fn enter(
    base: usize,
    caller: usize,
    depth: usize,
    method: usize,
    thread: usize,
    code: usize,
) -> u64 {
    naked_asm!(
        ".cfi_startproc",
        "push r15",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset r15, -16",
        "mov r15, r8",
        "mov rax, r9",
        "mov r8, [rdi]",
        "mov r9, [rdi + 8]",
        "call rax",
        "pop r15",
        ".cfi_def_cfa_offset 8",
        "ret",
        ".cfi_endproc",
    )
}

/// Defines a function of four integer arguments for compiled code to call. It jumps to `$target`, with
/// the thread as a fifth argument.
macro_rules! with_thread {
    ($(#[$doc:meta])* fn $name:ident($a:ty, $b:ty, $c:ty, $d:ty) -> $result:ty = $target:path) => {
        $(#[$doc])*
        ///
        /// # Safety
        /// Only compiled code calls this, because the thread must be in its register.
        #[unsafe(naked)]
        pub unsafe extern "C" fn $name(_: $a, _: $b, _: $c, _: $d) -> $result {
            std::arch::naked_asm!("mov r8, r15", "jmp {}", sym $target)
        }

        // The assembler does not check the target's signature.
        const _: () = {
            const fn check<Thread>(_: extern "C" fn($a, $b, $c, $d, Thread) -> $result) {}
            check($target)
        };
    };
}
pub(crate) use with_thread;
