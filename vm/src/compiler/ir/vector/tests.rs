use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Opcode, Type, Value, types};
use cranelift_codegen::verify_function;

use super::plan::{Carried, Check, Plan};
use super::{Candidate, Polling, emit};
use crate::compiler::ir::target::{self, Verification};
use crate::compiler::ir::{Emitter, Region, WORD};

pub fn emit_poll(ir: &mut Emitter) -> Value {
    let thread = ir.thread();
    let flags = ir.flags(Region::Vm);
    let requests = ir.ins().atomic_load(types::I32, flags, thread);
    let mask = ir.int(types::I32, 1);
    ir.ins().band(requests, mask)
}

/// What the body of a test's loop can use.
#[derive(Clone, Copy)]
struct Iteration {
    array: Value,
    index: Value,
    carried: Value,
}

impl Iteration {
    fn address(self, ir: &mut Emitter, size: u32) -> Value {
        let index = ir.ins().uextend(WORD, self.index);
        let distance = ir.shift_left(index, size.ilog2());
        ir.ins().iadd(self.array, distance)
    }

    fn element(self, ir: &mut Emitter, ty: Type) -> Value {
        let address = self.address(ir, ty.bytes());
        ir.load(ty, Region::Heap, address, 0)
    }

    /// Stores `value` in the element, and carries it to the next iteration.
    fn store(self, ir: &mut Emitter, value: Value) -> Value {
        let address = self.address(ir, 4);
        ir.store(Region::Heap, value, address, 0);
        value
    }
}

/// Plans `for (index = 0; index < length; index++) carried = body()`. If there is a plan, the vector
/// loop must pass Cranelift's verifier.
fn plan(carried: Type, body: impl FnOnce(&mut Emitter, Iteration) -> Value) -> Option<Plan> {
    let (mut ir, [array, length]) = Emitter::new::<extern "C" fn(usize, i32)>();
    let [header, exit] = [(); 2].map(|()| ir.new_block());
    let zero = ir.int(types::I32, 0);
    let initial = ir.convert(zero, carried);
    ir.jump(header, &[zero, initial]);
    ir.switch_to(header);
    let [index, carried] = [types::I32, carried].map(|ty| ir.add_parameter(header, ty));
    let is_done = ir.ins().icmp(IntCC::SignedGreaterThanOrEqual, index, length);
    ir.branch_if(is_done, exit);
    let carried = body(&mut ir, Iteration { array, index, carried });
    let index = ir.add(index, 1);
    let poll = emit_poll(&mut ir);
    ir.branch_if(poll, exit);
    ir.jump(header, &[index, carried]);
    let candidate = Candidate { header, latch: ir.block(), poll };
    ir.switch_to(exit);
    ir.ins().return_(&[]);

    let polling = Polling::Requests(emit_poll);
    let graph = ControlFlowGraph::with_function(&ir.function);
    let plan = Plan::of(&ir.function, &graph, candidate, polling)?;
    emit::emit(&mut ir, &plan, polling);
    verify_function(&ir.function, &*target::host(Verification::On).unwrap()).unwrap();
    Some(plan)
}

#[test]
fn an_integer_sum_is_a_reduction_that_the_loop_test_bounds() {
    let sum = plan(types::I32, |ir, iteration| {
        let element = iteration.element(ir, types::I32);
        ir.ins().iadd(iteration.carried, element)
    });
    let Plan { carried, checks, .. } = sum.unwrap();
    assert!(matches!(carried[..], [Carried::Counter, Carried::Reduction(Opcode::Iadd, _)]));
    assert!(matches!(checks[..], [Check::Bound { relation: IntCC::SignedLessThan, .. }]));
}

#[test]
fn an_update_in_place_is_vectorised() {
    let squares = plan(types::F32, |ir, iteration| {
        let element = iteration.element(ir, types::F32);
        let square = ir.ins().fmul(element, element);
        iteration.store(ir, square)
    });
    assert_eq!(squares.unwrap().carried, [Carried::Counter, Carried::Replaced]);
}

#[test]
fn a_floating_point_sum_keeps_its_order() {
    let sum = plan(types::F64, |ir, iteration| {
        let element = iteration.element(ir, types::F64);
        ir.ins().fadd(iteration.carried, element)
    });
    assert!(sum.is_none());
}

#[test]
fn a_prefix_sum_depends_on_the_iteration_before() {
    let prefix_sums = plan(types::I32, |ir, iteration| {
        let element = iteration.element(ir, types::I32);
        let sum = ir.ins().iadd(iteration.carried, element);
        iteration.store(ir, sum)
    });
    assert!(prefix_sums.is_none());
}

#[test]
fn elements_must_be_adjacent() {
    let every_other = plan(types::I32, |ir, iteration| {
        let address = iteration.address(ir, 8);
        let element = ir.load(types::I32, Region::Heap, address, 0);
        ir.ins().iadd(iteration.carried, element)
    });
    assert!(every_other.is_none());
}

#[test]
fn a_call_rules_vectorisation_out() {
    extern "C" fn observe(_: i32) {}
    let observed = plan(types::I32, |ir, iteration| {
        let element = iteration.element(ir, types::I32);
        ir.call1(observe, [element]);
        ir.ins().iadd(iteration.carried, element)
    });
    assert!(observed.is_none());
}
