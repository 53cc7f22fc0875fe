//! Finding a loop's counter, and the checks whose outcome follows from it.

use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{
    Block, Function, Inst, InstructionData, Opcode, Value, ValueDef, types,
};
use rustc_hash::FxHashSet;

use crate::compiler::ir::inspect::{
    bound, constant, definition, jump_arguments, loop_entry, other_operand,
};
use crate::compiler::ir::vector::{Candidate, Polling};

/// A branch that stays in the loop while `counter + terms`, compared with `limit`, is in this relation.
pub struct Check {
    pub branch: Inst,
    /// The index of the successor that is in the loop.
    pub stays: usize,
    /// The invariant values that are added to the counter, or subtracted.
    pub terms: Vec<(Opcode, Value)>,
    pub relation: IntCC,
    pub limit: Value,
}

pub struct Plan {
    /// The jump into the loop.
    pub entry: Inst,
    pub counter: Value,
    pub initial: Value,
    pub step: Value,
    pub checks: Vec<Check>,
    /// A loop keeps its poll if that tests a budget, or if it has calls, which can take any time.
    pub needless_poll: Option<Inst>,
}

pub struct Loop<'f> {
    function: &'f Function,
    candidate: Candidate,
    blocks: FxHashSet<Block>,
}

impl<'f> Loop<'f> {
    pub fn of(function: &'f Function, graph: &ControlFlowGraph, candidate: Candidate) -> Self {
        let mut blocks = FxHashSet::from_iter([candidate.header]);
        let mut open = vec![candidate.latch];
        while let Some(block) = open.pop() {
            if blocks.insert(block) {
                open.extend(graph.pred_iter(block).map(|edge| edge.block));
            }
        }
        Self { function, candidate, blocks }
    }

    /// For the counter that the most checks depend on.
    pub fn plan(
        &self,
        graph: &ControlFlowGraph,
        dominators: &DominatorTree,
        polling: Polling,
    ) -> Option<Plan> {
        let Candidate { header, latch, poll } = self.candidate;
        let (dfg, layout) = (&self.function.dfg, &self.function.layout);
        let entry = loop_entry(graph, header, latch)?;
        // Only the branches that every iteration passes are certain to end the loop when they fail.
        let spine = std::iter::successors(Some(latch), |&block| dominators.idom(block));
        let spine = spine.take_while(|block| self.blocks.contains(block));
        let branches: Vec<_> = spine.filter_map(|block| layout.last_inst(block)).collect();
        let mut insts = self.blocks.iter().flat_map(|&block| layout.block_insts(block));
        let has_calls = insts.any(|inst| dfg.insts[inst].opcode().is_call());
        let keeps_poll = has_calls || matches!(polling, Polling::Budget);
        let is_poll = |&branch: &Inst| dfg.inst_args(branch) == [poll];
        let needless_poll = branches.iter().copied().find(is_poll).filter(|_| !keeps_poll);

        let initials = jump_arguments(self.function, entry);
        let nexts = jump_arguments(self.function, layout.last_inst(latch)?);
        let carried = dfg.block_params(header).iter().zip(initials.into_iter().zip(nexts));
        let plans = carried.filter_map(|(&counter, (initial, next))| {
            let step = self.step(counter, next)?;
            let checks =
                branches.iter().filter_map(|&branch| self.check(branch, counter)).collect();
            Some(Plan { entry, counter, initial, step, checks, needless_poll })
        });
        plans.filter(|plan| self.counts_up(plan)).max_by_key(|plan| plan.checks.len())
    }

    /// A step that is a variable may be negative, and every strip would then be empty. It is taken to be positive if the
    /// loop tests its counter against an upper limit.
    fn counts_up(&self, plan: &Plan) -> bool {
        let is_upper_limit = |check: &Check| {
            matches!(check.relation, IntCC::SignedLessThan | IntCC::SignedLessThanOrEqual)
        };
        match constant(self.function, plan.step) {
            Some(bits) => bits as i32 > 0 && !plan.checks.is_empty(),
            None => plan.checks.iter().any(is_upper_limit),
        }
    }

    fn is_invariant(&self, value: Value) -> bool {
        let block = match self.function.dfg.value_def(value) {
            ValueDef::Result(inst, _) => self.function.layout.inst_block(inst),
            ValueDef::Param(block, _) => Some(block),
            ValueDef::Union(..) => None,
        };
        constant(self.function, value).is_some()
            || block.is_some_and(|block| !self.blocks.contains(&block))
    }

    /// What an iteration adds to `counter` to make `next`, unless that varies.
    fn step(&self, counter: Value, next: Value) -> Option<Value> {
        let (opcode, step) = other_operand(self.function, next, counter)?;
        let is_int = self.function.dfg.value_type(counter) == types::I32;
        (opcode == Opcode::Iadd && is_int && self.is_invariant(step)).then_some(step)
    }

    fn check(&self, branch: Inst, counter: Value) -> Option<Check> {
        use IntCC::*;
        let dfg = &self.function.dfg;
        let InstructionData::Brif { arg, blocks, .. } = dfg.insts[branch] else { return None };
        let stays = match blocks.map(|call| self.blocks.contains(&call.block(&dfg.value_lists))) {
            [true, false] => 0,
            [false, true] => 1,
            _ => return None,
        };
        let (index, relation, limit) =
            bound(self.function, arg, stays == 0, |value| self.is_invariant(value))?;
        let is_range = matches!(
            relation,
            UnsignedLessThan
                | SignedLessThan
                | SignedLessThanOrEqual
                | SignedGreaterThan
                | SignedGreaterThanOrEqual
        );
        let terms = self.terms(index, counter).filter(|_| is_range)?;
        Some(Check { branch, stays, terms, relation, limit })
    }

    /// What is added to `counter`, or subtracted from it, to make `value`.
    fn terms(&self, mut value: Value, counter: Value) -> Option<Vec<(Opcode, Value)>> {
        let mut terms = Vec::new();
        while value != counter {
            let (opcode, rest, term) = match definition(self.function, value)? {
                InstructionData::Binary { opcode: opcode @ Opcode::Iadd, args: [left, right] }
                    if self.is_invariant(left) =>
                {
                    (opcode, right, left)
                }
                InstructionData::Binary {
                    opcode: opcode @ (Opcode::Iadd | Opcode::Isub),
                    args: [left, right],
                } if self.is_invariant(right) => (opcode, left, right),
                _ => return None,
            };
            terms.push((opcode, term));
            value = rest;
        }
        Some(terms)
    }
}
