//! The two registers that the VM looks at: the stack pointer, and the floating-point mode.
//!
//! Java needs rounding to nearest, subnormal numbers and no traps, and C code may change any of those.
//! Java's arithmetic uses SSE alone, so only MXCSR matters.

use std::arch::asm;
use std::mem::MaybeUninit;

const JAVA: u32 = 0x1F80;
/// These bits only record what has happened.
const STATUS: u32 = 0x3F;

#[inline(always)]
fn read_mxcsr() -> u32 {
    let mut register = MaybeUninit::<u32>::uninit();
    // SAFETY: the instruction fills the word.
    unsafe {
        asm!("stmxcsr [{}]", in(reg) register.as_mut_ptr(), options(nostack, preserves_flags));
        register.assume_init()
    }
}

#[cold]
fn write_mxcsr(register: u32) {
    // SAFETY: the value is Rust's own mode, or one that goes back to the C code that has set it.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &register, options(nostack, readonly)) };
}

#[inline(always)]
pub fn has_java_float_mode() -> bool {
    read_mxcsr() & !STATUS == JAVA
}

/// Undoes whatever C code that has just returned has done to the mode.
#[inline(always)]
pub fn reset_float_mode() {
    if !has_java_float_mode() {
        write_mxcsr(JAVA);
    }
}

/// Java's mode for as long as this lives, and then again that of the C code which has called.
pub struct JavaFloatMode(Option<u32>);

impl JavaFloatMode {
    #[inline(always)]
    pub fn enter() -> Self {
        let callers = Some(read_mxcsr()).filter(|register| register & !STATUS != JAVA);
        if callers.is_some() {
            write_mxcsr(JAVA);
        }
        Self(callers)
    }
}

impl Drop for JavaFloatMode {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(callers) = self.0 {
            write_mxcsr(callers);
        }
    }
}

#[inline(always)]
pub fn stack_pointer() -> usize {
    let pointer;
    // SAFETY: only reads a register.
    unsafe { asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack, preserves_flags)) };
    pointer
}
