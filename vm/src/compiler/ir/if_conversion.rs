//! If-conversion, on the finished IR: a branch that only chooses between values becomes `select`s.
//!
//! Both arms are then computed every time. So it is done only for the branches that the caller names as hard to predict,
//! or where there is nothing to choose.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::{
    Block, BlockCall, Function, Inst, InstBuilder, InstructionData, Value,
};

use super::emitter::block_arguments;
use super::inspect::is_pure;

/// In IR instructions, for each arm.
const LONGEST_ARM: usize = 6;
const MOST_SELECTS: usize = 3;

/// A conditional branch.
#[derive(Clone, Copy)]
pub struct Branch {
    pub inst: Inst,
    /// Whether both successors are common.
    pub is_balanced: bool,
}

/// One arm of a branch, up to where another path joins it.
struct Arm {
    /// What it computes. None of it has an effect, or can fail.
    work: Vec<Inst>,
    /// The blocks that only this arm leads to.
    blocks: Vec<Block>,
    join: Block,
    arguments: Vec<Value>,
}

/// Returns the number of branches that were converted. They are given in the order of their creation, and are taken
/// from the end, so that an inner one goes before the one around it.
pub fn convert(function: &mut Function, branches: &[Branch]) -> usize {
    if branches.is_empty() {
        return 0;
    }
    let mut graph = ControlFlowGraph::with_function(function);
    let convert = |&branch: &Branch| convert_one(function, &mut graph, branch);
    let converted = branches.iter().rev().filter_map(convert).count();
    if converted > 0 {
        function.dfg.resolve_all_aliases();
    }
    converted
}

fn convert_one(
    function: &mut Function,
    graph: &mut ControlFlowGraph,
    branch: Branch,
) -> Option<()> {
    let InstructionData::Brif { arg: condition, blocks, .. } = function.dfg.insts[branch.inst]
    else {
        unreachable!("the caller names conditional branches")
    };
    let [one, other] = [follow(function, graph, blocks[0])?, follow(function, graph, blocks[1])?];
    let pairs: Vec<_> = one.arguments.iter().copied().zip(other.arguments).collect();
    let choices = || pairs.iter().filter(|(left, right)| left != right);
    // There is no conditional move for floating-point values.
    let are_ints = choices().all(|&(value, _)| function.dfg.value_type(value).is_int());
    let most = if branch.is_balanced { MOST_SELECTS } else { 0 };
    if one.join != other.join || choices().count() > most || !are_ints {
        return None;
    }
    let block = function.layout.inst_block(branch.inst)?;
    for &inst in one.work.iter().chain(&other.work) {
        function.layout.remove_inst(inst);
        function.layout.insert_inst(inst, branch.inst);
    }
    let mut cursor = FuncCursor::new(function).at_inst(branch.inst);
    cursor.use_srcloc(branch.inst);
    let choose = |(left, right)| {
        if left == right { left } else { cursor.ins().select(condition, left, right) }
    };
    let mut arguments: Vec<_> = pairs.into_iter().map(choose).collect();
    if graph.pred_iter(one.join).count() == 2 {
        // The join now has one predecessor. Without its parameters, an enclosing branch can be converted too.
        let parameters = function.dfg.detach_block_params(one.join);
        for (index, argument) in arguments.drain(..).enumerate() {
            let parameter = parameters.as_slice(&function.dfg.value_lists)[index];
            function.dfg.change_to_alias(parameter, argument);
        }
    }
    function.replace(branch.inst).jump(one.join, &block_arguments(&arguments));
    graph.recompute_block(function, block);
    for &unused in one.blocks.iter().chain(&other.blocks) {
        let jump = function.layout.last_inst(unused).expect("every block is finished");
        function.layout.remove_inst(jump);
        graph.recompute_block(function, unused);
        function.layout.remove_block(unused);
    }
    Some(())
}

/// `None` if the arm does more than compute a few values.
fn follow(function: &Function, graph: &ControlFlowGraph, mut call: BlockCall) -> Option<Arm> {
    let dfg = &function.dfg;
    let mut work = Vec::new();
    let mut blocks = Vec::new();
    loop {
        let block = call.block(&dfg.value_lists);
        if graph.pred_iter(block).nth(1).is_some() || dfg.num_block_params(block) > 0 {
            let arguments = call.args(&dfg.value_lists).filter_map(|each| each.as_value());
            let arguments = arguments.map(|value| dfg.resolve_aliases(value));
            return Some(Arm { work, blocks, join: block, arguments: arguments.collect() });
        }
        blocks.push(block);
        for inst in function.layout.block_insts(block) {
            match dfg.insts[inst] {
                InstructionData::Jump { destination, .. } => call = destination,
                data if is_pure(data.opcode()) && work.len() < LONGEST_ARM => work.push(inst),
                _ => return None,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use cranelift_codegen::ir::types::I32;
    use cranelift_codegen::verify_function;

    use super::*;
    use crate::compiler::ir::target::{self, Verification};
    use crate::compiler::ir::{Emitter, Region, WORD};

    /// Converts `outer ? (inner ? 1 : arm()) : 3`, and returns how many of the two branches have gone.
    fn converted(is_balanced: bool, arm: fn(&mut Emitter) -> Value) -> usize {
        let (mut ir, [outer, inner]) = Emitter::new::<extern "C" fn(i32, i32) -> i32>();
        let [nested, first, second, third, inner_join, join] = [(); 6].map(|()| ir.new_block());
        let outer = ir.ins().brif(outer, nested, &[], third, &[]);
        ir.switch_to(nested);
        let inner = ir.ins().brif(inner, first, &[], second, &[]);
        for (block, number, target) in [(first, 1, inner_join), (third, 3, join)] {
            ir.switch_to(block);
            let value = ir.int(I32, number);
            ir.jump(target, &[value]);
        }
        ir.switch_to(second);
        let value = arm(&mut ir);
        ir.jump(inner_join, &[value]);
        let value = ir.join_at(inner_join, I32);
        ir.jump(join, &[value]);
        let result = ir.join_at(join, I32);
        ir.ins().return_(&[result]);
        let branches = [outer, inner].map(|inst| Branch { inst, is_balanced });
        let count = convert(&mut ir.function, &branches);
        verify_function(&ir.function, &*target::host(Verification::On).unwrap()).unwrap();
        count
    }

    #[test]
    fn nested_choices_become_selects_if_they_are_hard_to_predict() {
        assert_eq!(
            [true, false].map(|is_balanced| converted(is_balanced, |ir| ir.int(I32, 2))),
            [2, 0]
        );
    }

    #[test]
    fn a_load_is_not_made_in_the_arm_that_did_not_make_it() {
        let load = |ir: &mut Emitter| {
            let null = ir.int(WORD, 0);
            ir.load(I32, Region::Heap, null, 0)
        };
        assert_eq!(converted(true, load), 0);
    }
}
