//! Records which parts of the C stack hold compiled frames, so that code is freed only once nothing returns to it,
//! and so that a profiler finds those frames.

#![expect(unsafe_code, reason = "frames are raw memory")]

use std::cell::Cell;
use std::ptr;

use super::{Header, Stack, Walk};
use crate::platform::registers;

/// One entry from the VM into machine code. It lies on the C stack, above the frames of that code.
pub(super) struct Activation {
    outer: *const Activation,
    /// During a call back into the VM, the stack pointer, which is below those frames. Otherwise [`RUNNING`].
    lowest: Cell<usize>,
    /// The frame that has called the code's outermost frame.
    caller: *mut Header,
}

const RUNNING: usize = usize::MAX;

/// How machine code is entered from the top frame.
#[derive(Clone, Copy)]
pub enum Entry {
    Call,
    /// It takes that frame over.
    Osr,
}

impl Stack {
    /// Runs `enter`, which calls machine code.
    #[inline(always)]
    pub fn activating<R>(&self, entry: Entry, enter: impl FnOnce() -> R) -> R {
        let caller = match entry {
            Entry::Call => self.top.get(),
            Entry::Osr => self.top().map_or(ptr::null_mut(), |frame| frame.raw().0),
        };
        let activation =
            Activation { outer: self.activation.get(), lowest: Cell::new(RUNNING), caller };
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

    /// The VM is about to return to the machine code that has called it.
    #[inline(always)]
    pub fn note_return_to_machine_code(&self) {
        // SAFETY: as above.
        if let Some(activation) = unsafe { self.activation.get().as_ref() } {
            activation.lowest.set(RUNNING);
        }
    }

    /// For the thread's own signal handler: the frames that can be walked at this instruction. If machine code is running,
    /// its frames are not among them, and lie on the C stack below the address that is also given.
    pub fn walk_when_interrupted(&self) -> (Walk<'_>, Option<usize>) {
        // SAFETY: the innermost activation lies further out on the interrupted stack.
        match unsafe { self.activation.get().as_ref() } {
            Some(activation) if activation.lowest.get() == RUNNING => {
                (Walk::from(self, activation.caller), Some(ptr::from_ref(activation).addr()))
            }
            _ => (self.walk(), None),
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
