//! A method's entry points: where the interpreter's calls go, and where compiled code's do.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::Code;
use crate::model::metaspace::AtomicRef;
use crate::model::upcalls;

/// Where calls of a method go.
pub struct Entry {
    /// The code that the interpreter runs for a call. It is null before the first call, after probes have changed, and
    /// once the interpreter is to call the machine code instead.
    code: AtomicRef<Code>,
    /// For compiled code. Until the method is compiled, this leads into the interpreter.
    machine_code: AtomicUsize,
    is_worth_calling: AtomicBool,
}

fn interpreter_entry() -> usize {
    upcalls::get().interpreter_entry
}

impl Default for Entry {
    fn default() -> Self {
        Self {
            code: AtomicRef::default(),
            machine_code: interpreter_entry().into(),
            is_worth_calling: false.into(),
        }
    }
}

impl Entry {
    pub const MACHINE_CODE: usize = std::mem::offset_of!(Self, machine_code);

    #[inline(always)]
    pub fn get(&self) -> Option<&'static Code> {
        self.code.get()
    }

    pub fn set(&self, code: &'static Code) {
        self.code.set(Some(code));
    }

    pub fn clear(&self) {
        self.code.set(None);
        self.clear_compiled();
    }

    #[inline]
    pub fn compiled(&self) -> Option<usize> {
        Some(self.machine_code.load(Ordering::Acquire))
            .filter(|&address| address != interpreter_entry())
    }

    /// The machine code, if the interpreter should call it. If so, this also clears the interpreter's entry.
    #[inline]
    pub fn preferred(&self) -> Option<usize> {
        let address = self.compiled().filter(|_| self.is_worth_calling.load(Ordering::Relaxed))?;
        if self.get().is_some() {
            self.code.set(None);
        }
        Some(address)
    }

    pub fn set_compiled(&self, address: usize, is_worth_calling: bool) {
        self.is_worth_calling.store(is_worth_calling, Ordering::Relaxed);
        self.machine_code.store(address, Ordering::Release);
        // This makes the next call find the machine code. A rare call would otherwise wait for its next sample.
        if is_worth_calling {
            self.code.set(None);
        }
    }

    pub fn clear_compiled(&self) {
        self.machine_code.store(interpreter_entry(), Ordering::Release);
    }
}
