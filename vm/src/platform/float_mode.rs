//! The floating-point mode. Java needs rounding to nearest, subnormal numbers and no traps, and C code
//! may change any of those. Java's arithmetic uses SSE alone, so only that unit's register matters.

use std::arch::asm;
use std::mem::MaybeUninit;

const JAVA: u32 = 0x1F80;
/// These bits only record what has happened.
const STATUS: u32 = 0x3F;

#[inline(always)]
fn read() -> u32 {
    let mut register = MaybeUninit::<u32>::uninit();
    // SAFETY: the instruction fills the word.
    unsafe {
        asm!("stmxcsr [{}]", in(reg) register.as_mut_ptr(), options(nostack, preserves_flags));
        register.assume_init()
    }
}

#[cold]
fn write(register: u32) {
    // SAFETY: the value is Rust's own mode, or one that goes back to the C code that has set it.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &register, options(nostack, readonly)) };
}

#[inline(always)]
pub fn is_javas() -> bool {
    read() & !STATUS == JAVA
}

/// Undoes whatever C code that has just returned has done to the mode.
#[inline(always)]
pub fn reset() {
    if !is_javas() {
        write(JAVA);
    }
}

/// Java's mode for as long as this lives, and then again that of the C code which has called.
pub struct JavaMode(Option<u32>);

impl JavaMode {
    #[inline(always)]
    pub fn enter() -> Self {
        let callers = Some(read()).filter(|register| register & !STATUS != JAVA);
        if callers.is_some() {
            write(JAVA);
        }
        Self(callers)
    }
}

impl Drop for JavaMode {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(callers) = self.0 {
            write(callers);
        }
    }
}
