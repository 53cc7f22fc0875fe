//! Reading the finished IR, for the passes that change it.

use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::{
    Block, BlockArg, Function, Inst, InstructionData, Opcode, Value, ValueDef,
};

/// The jump into a loop, if it has only one.
pub fn loop_entry(graph: &ControlFlowGraph, header: Block, latch: Block) -> Option<Inst> {
    let mut entries = graph.pred_iter(header).filter(|edge| edge.block != latch);
    let first = entries.next()?;
    entries.next().is_none().then_some(first.inst)
}

/// The comparison of integers under which `condition` is as `wanted`: a value, its relation to a limit, and that limit.
pub fn bound(
    function: &Function,
    condition: Value,
    wanted: bool,
    is_limit: impl Fn(Value) -> bool,
) -> Option<(Value, IntCC, Value)> {
    let InstructionData::IntCompare { cond, args: [left, right], .. } =
        definition(function, condition)?
    else {
        return None;
    };
    let relation = if wanted { cond } else { cond.complement() };
    let readings = [(left, relation, right), (right, relation.swap_args(), left)];
    readings.into_iter().find(|&(_, _, limit)| is_limit(limit))
}

pub fn jump_arguments(function: &Function, jump: Inst) -> Vec<Value> {
    let InstructionData::Jump { destination, .. } = function.dfg.insts[jump] else {
        unreachable!("only jumps lead to the header of a loop")
    };
    destination
        .args(&function.dfg.value_lists)
        .filter_map(|argument: BlockArg| argument.as_value())
        .collect()
}

pub fn definition(function: &Function, value: Value) -> Option<InstructionData> {
    match function.dfg.value_def(value) {
        ValueDef::Result(inst, _) => Some(function.dfg.insts[inst]),
        _ => None,
    }
}

pub fn constant(function: &Function, value: Value) -> Option<u64> {
    match definition(function, value)? {
        InstructionData::UnaryImm { imm, .. } => Some(imm.bits() as u64),
        _ => None,
    }
}

/// The operation that makes `result` of `known` and one other value, in either order.
pub fn other_operand(function: &Function, result: Value, known: Value) -> Option<(Opcode, Value)> {
    match definition(function, result)? {
        InstructionData::Binary { opcode, args: [one, other] | [other, one] } if one == known => {
            Some((opcode, other))
        }
        _ => None,
    }
}

pub fn is_pure(opcode: Opcode) -> bool {
    !(opcode.can_load()
        || opcode.can_store()
        || opcode.can_trap()
        || opcode.is_call()
        || opcode.is_branch()
        || opcode.other_side_effects())
}
