//! Changing a loop as its plan says: emitting the end of the strip, and removing what that makes needless.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Function, Inst, InstBuilder, InstructionData, Opcode, Value, types};

use super::plan::{Check, Plan};
use crate::compiler::ir::inspect::constant;
use crate::compiler::ir::{Emitter, WORD};

/// The most iterations between two polls.
const STRIP: u64 = 4096;

impl Plan {
    pub fn apply(&self, ir: &mut Emitter, strip_exit: Inst) {
        let end = before(ir, self.entry, |ir| self.end(ir));
        let is_past = before(ir, strip_exit, |ir| {
            ir.ins().icmp(IntCC::SignedGreaterThanOrEqual, self.counter, end)
        });
        ir.function.dfg.inst_args_mut(strip_exit)[0] = is_past;
        for check in &self.checks {
            always_take(&mut ir.function, check.branch, check.stays);
        }
        if let Some(branch) = self.needless_poll {
            remove_poll(&mut ir.function, branch);
        }
    }

    /// Emits the first value of the counter that is not in the strip. If the first iteration has to be checked, that is
    /// the initial value. The arithmetic is done in words, where nothing overflows.
    fn end(&self, ir: &mut Emitter) -> Value {
        let [initial, step] = [self.initial, self.step].map(|value| widen(ir, value));
        let zero = ir.int(WORD, 0);
        let past_ints = ir.int(WORD, 1 << 31);
        let iterations = ir.int(WORD, STRIP);
        let mut length = ir.ins().imul(step, iterations);
        // The counter's next value must be an int too.
        let mut ranges = vec![(ir.ins().iadd(initial, step), [None, None])];
        ranges
            .extend(self.checks.iter().map(|check| (check.first(ir, initial), check.passing(ir))));
        for (first, [start, end]) in ranges {
            let room = ir.ins().isub(end.unwrap_or(past_ints), first);
            length = ir.ins().smin(length, room);
            let start = start.unwrap_or_else(|| ir.int(WORD, i64::from(i32::MIN) as u64));
            let is_below = ir.ins().icmp(IntCC::SignedLessThan, first, start);
            length = ir.ins().select(is_below, zero, length);
        }
        let length = ir.ins().smax(length, zero);
        let end = ir.ins().iadd(initial, length);
        ir.convert(end, types::I32)
    }
}

impl Check {
    /// Emits what is compared in the first iteration.
    fn first(&self, ir: &mut Emitter, initial: Value) -> Value {
        self.terms.iter().fold(initial, |sum, &(opcode, term)| {
            let term = widen(ir, term);
            if opcode == Opcode::Iadd { ir.ins().iadd(sum, term) } else { ir.ins().isub(sum, term) }
        })
    }

    /// Emits the start and the end of the values that pass. Where one is missing, all ints on that side do.
    fn passing(&self, ir: &mut Emitter) -> [Option<Value>; 2] {
        let limit = widen(ir, self.limit);
        match self.relation {
            IntCC::UnsignedLessThan => [Some(ir.int(WORD, 0)), Some(limit)],
            IntCC::SignedLessThan => [None, Some(limit)],
            IntCC::SignedLessThanOrEqual => [None, Some(ir.add(limit, 1))],
            IntCC::SignedGreaterThan => [Some(ir.add(limit, 1)), None],
            _ => [Some(limit), None],
        }
    }
}

/// An invariant int as a word. A constant is made anew, since the loop may define it.
fn widen(ir: &mut Emitter, value: Value) -> Value {
    match constant(&ir.function, value) {
        Some(bits) => ir.int(WORD, bits as i32 as u64),
        None => ir.convert(value, WORD),
    }
}

/// Has `emit` add its instructions in front of the one that ends a block.
fn before<R>(ir: &mut Emitter, last: Inst, emit: impl FnOnce(&mut Emitter) -> R) -> R {
    let block = ir.function.layout.inst_block(last).expect("the instruction is in a block");
    ir.function.layout.remove_inst(last);
    ir.switch_to(block);
    let result = emit(ir);
    ir.function.layout.append_inst(last, block);
    result
}

/// Turns a conditional branch into a jump to one of its successors.
pub fn always_take(function: &mut Function, branch: Inst, successor: usize) {
    let InstructionData::Brif { blocks, .. } = function.dfg.insts[branch] else {
        unreachable!("the branch is conditional")
    };
    let destination = blocks[successor];
    function.dfg.insts[branch] = InstructionData::Jump { opcode: Opcode::Jump, destination };
}

/// Cranelift would keep the poll's atomic load, though nothing uses it.
fn remove_poll(function: &mut Function, branch: Inst) {
    let defining = |value: Value| function.dfg.value_def(value).unwrap_inst();
    let test = defining(function.dfg.inst_args(branch)[0]);
    let load = defining(function.dfg.inst_args(test)[0]);
    always_take(function, branch, 1);
    [test, load].into_iter().for_each(|inst| function.layout.remove_inst(inst));
}
