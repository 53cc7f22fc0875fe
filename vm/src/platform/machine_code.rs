//! The two doors between compiled code and Rust (System V, x86-64).
//!
//! Compiled code keeps its thread in `r15`, which Rust functions preserve.

use std::arch::naked_asm;

/// Calls compiled code with its first four arguments.
///
/// # Safety
/// `code` is a compiled method or loop entry, and the arguments are as it expects them.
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
        "call r9",
        "pop r15",
        ".cfi_def_cfa_offset 8",
        "ret",
        ".cfi_endproc",
    )
}

/// Defines `$name` as a function that compiled code calls like a method, and that passes its thread to
/// `$target` as a fifth argument.
macro_rules! with_thread {
    ($name:ident, $target:path) => {
        #[unsafe(naked)]
        pub unsafe extern "C" fn $name() {
            std::arch::naked_asm!("mov r8, r15", "jmp {}", sym $target)
        }
    };
}
pub(crate) use with_thread;

/// The extensions of this processor, by the names of Cranelift's flags.
pub fn processor_features() -> impl Iterator<Item = &'static str> {
    use std::arch::is_x86_feature_detected as has;
    let features = [
        ("has_sse3", has!("sse3")),
        ("has_ssse3", has!("ssse3")),
        ("has_sse41", has!("sse4.1")),
        ("has_sse42", has!("sse4.2")),
        ("has_popcnt", has!("popcnt")),
        ("has_avx", has!("avx")),
        ("has_bmi1", has!("bmi1")),
        ("has_bmi2", has!("bmi2")),
        ("has_lzcnt", has!("lzcnt")),
    ];
    features.into_iter().filter_map(|(name, is_present)| is_present.then_some(name))
}

/// Whether one instruction rounds a double to a whole number.
pub fn can_round() -> bool {
    std::arch::is_x86_feature_detected!("sse4.1")
}

/// Whether every operation on vectors that the compiler uses is a few instructions.
pub fn has_vectors() -> bool {
    std::arch::is_x86_feature_detected!("avx")
}

pub const TARGET: &str = "x86_64-unknown-linux-gnu";
