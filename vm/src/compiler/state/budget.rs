//! The thread's budget of ticks, which stays in a register from a tick until the next safepoint or exit.

use cranelift_codegen::ir::Value;

use crate::compiler::ir::{Emitter, Region, WORD};
use crate::compiler::lower::thread;
use crate::threads::offsets;

/// Where the budget is. Code that counts no ticks leaves it in the thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Budget {
    InThread,
    /// The thread's copy is out of date.
    Held(Value),
}

impl Budget {
    pub fn value(self, ir: &mut Emitter) -> Value {
        match self {
            Self::InThread => thread::load(ir, WORD, offsets::TICK_BUDGET),
            Self::Held(value) => value,
        }
    }

    /// Counts a tick, and returns what is left.
    pub fn count(&mut self, ir: &mut Emitter) -> Value {
        let before = self.value(ir);
        let left = ir.add(before, 1_usize.wrapping_neg());
        *self = Self::Held(left);
        left
    }

    /// Hands the budget back to the thread, where the VM may change it.
    pub fn store(&mut self, ir: &mut Emitter) {
        if let Self::Held(value) = std::mem::replace(self, Self::InThread) {
            let thread = ir.thread();
            ir.store(Region::Vm, value, thread, offsets::TICK_BUDGET);
        }
    }
}
