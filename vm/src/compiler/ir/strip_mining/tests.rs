use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Opcode, Value, types};
use cranelift_codegen::verify_function;

use super::{StripExit, mine};
use crate::compiler::ir::Emitter;
use crate::compiler::ir::target::{self, Verification};
use crate::compiler::ir::vector::tests::emit_poll;
use crate::compiler::ir::vector::{Candidate, Polling};

/// Mines `for (counter = 0; counter < length; counter += step) check(index(counter), length)`. Returns the conditional
/// branches and the polls that are left.
fn left_of(step: i32, index: fn(&mut Emitter, Value) -> Value) -> [usize; 2] {
    let (mut ir, [length]) = Emitter::new::<extern "C" fn(i32)>();
    let [header, exit] = [(); 2].map(|()| ir.new_block());
    let zero = ir.int(types::I32, 0);
    ir.jump(header, &[zero]);
    let counter = ir.join_at(header, types::I32);
    let strip_exit = StripExit::emit(&mut ir, exit);
    let is_done = ir.ins().icmp(IntCC::SignedGreaterThanOrEqual, counter, length);
    ir.branch_if(is_done, exit);
    let index = index(&mut ir, counter);
    let is_outside = ir.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, index, length);
    ir.branch_if(is_outside, exit);
    let next = ir.add(counter, step as usize);
    let poll = emit_poll(&mut ir);
    ir.branch_if(poll, exit);
    ir.jump(header, &[next]);
    let candidate = Candidate { header, latch: ir.block(), poll };
    ir.switch_to(exit);
    ir.ins().return_(&[]);

    mine(&mut ir, &[candidate], &[strip_exit], Polling::Requests(emit_poll));
    let function = &ir.function;
    verify_function(function, &*target::host(Verification::On).unwrap()).unwrap();
    let insts = || function.layout.blocks().flat_map(|block| function.layout.block_insts(block));
    [Opcode::Brif, Opcode::AtomicLoad]
        .map(|opcode| insts().filter(|&inst| function.dfg.insts[inst].opcode() == opcode).count())
}

#[test]
fn one_branch_stands_for_the_test_the_range_check_and_the_poll() {
    assert_eq!(left_of(2, |ir, counter| ir.add(counter, 1)), [1, 0]);
}

#[test]
fn a_check_of_another_index_stays() {
    assert_eq!(left_of(1, |ir, counter| ir.ins().imul(counter, counter)), [2, 0]);
}

#[test]
fn a_loop_that_calls_keeps_its_poll() {
    extern "C" fn work() {}
    let calling = |ir: &mut Emitter, counter| {
        ir.call0(work, []);
        counter
    };
    assert_eq!(left_of(1, calling), [2, 1]);
}

#[test]
fn a_loop_that_counts_down_only_loses_its_strip_exit() {
    assert_eq!(left_of(-1, |_, counter| counter), [3, 1]);
}
