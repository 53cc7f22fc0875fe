//! Records which parts of the C stack hold compiled frames, so that code is freed only once nothing returns to it.

#![expect(unsafe_code, reason = "frames are raw memory")]

use std::cell::Cell;
use std::ptr;

use super::Stack;
use crate::platform::registers;

/// One entry from the VM into machine code. It lies on the C stack, above the frames of that code.
pub(super) struct Activation {
    outer: *const Activation,
    /// The stack pointer at the latest call back into the VM, which is below those frames.
    lowest: Cell<usize>,
}

impl Stack {
    /// Runs `enter`, which calls machine code.
    #[inline(always)]
    pub fn activating<R>(&self, enter: impl FnOnce() -> R) -> R {
        let activation = Activation { outer: self.activation.get(), lowest: Cell::new(usize::MAX) };
        self.activation.set(&raw const activation);
        let result = enter();
        self.activation.set(activation.outer);
        result
    }

    /// Machine code has called the VM, which may reach a safepoint.
    #[inline(always)]
    pub fn note_call_from_machine_code(&self) {
        // SAFETY: the innermost activation lasts as long as its machine code runs.
        if let Some(activation) = unsafe { self.activation.get().as_ref() } {
            activation.lowest.set(registers::stack_pointer());
        }
    }

    /// Visits every word of the compiled code's C frames, as a conservative scan for return addresses.
    pub fn each_machine_word(&self, mut visit: impl FnMut(usize)) {
        let mut next = self.activation.get();
        // SAFETY: the thread is stopped further in than all its activations, which therefore last.
        while let Some(activation) = unsafe { next.as_ref() } {
            let words = activation.lowest.get()..ptr::from_ref(activation).addr();
            for address in words.step_by(size_of::<usize>()) {
                // SAFETY: the word lies between two live frames of that stack.
                visit(unsafe { (address as *const usize).read_volatile() });
            }
            next = activation.outer;
        }
    }
}
