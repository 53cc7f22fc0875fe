//! Deciding whether a loop can be vectorised, from how each of its values changes between iterations.

use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, Function, Inst, InstructionData, Opcode, Type, Value, types};
use rustc_hash::FxHashMap;

use super::{Candidate, Polling};
use crate::compiler::ir::inspect::{
    bound, constant, is_pure, jump_arguments, loop_entry, other_operand,
};

/// How a value changes from one iteration to the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Invariant,
    /// A 32-bit induction variable with a step of one.
    Index,
    /// A word with this step. It derives from an index that has passed its range check.
    Stride(u32),
    /// Computed from array elements. Each iteration gets one lane of a vector.
    Lanes,
}

/// A loop-carried value: what an iteration does to a parameter of the header.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Carried {
    Counter,
    /// It is the budget of ticks, and falls by one.
    Budget,
    /// It is combined with this value by an operation whose order does not matter.
    Reduction(Opcode, Value),
    /// It is replaced by something that does not depend on it.
    Replaced,
}

/// A condition under which an iteration stays in the loop.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Check {
    Invariant { condition: Value, wanted: bool },
    Bound { index: Value, relation: IntCC, limit: Value },
}

#[derive(Clone, Copy)]
pub struct Access {
    pub address: Value,
    pub offset: i32,
    pub element: Type,
    pub writes: bool,
}

pub struct Plan {
    pub header: Block,
    /// The jump into the loop.
    pub entry: Inst,
    pub carried: Vec<Carried>,
    pub checks: Vec<Check>,
    /// The instructions to widen, in program order: the stores, and all whose results have lanes.
    pub work: Vec<Inst>,
    pub accesses: FxHashMap<Inst, Access>,
    /// For the values that the loop defines, the header's parameters included. Any other is invariant.
    pub shapes: FxHashMap<Value, Option<Shape>>,
}

impl Plan {
    pub fn of(
        function: &Function,
        graph: &ControlFlowGraph,
        candidate: Candidate,
        polling: Polling,
    ) -> Option<Self> {
        let Candidate { header, latch, poll } = candidate;
        let entry = loop_entry(graph, header, latch)?;
        let path = straight_path(function, graph, candidate)?;
        let mut plan = Self {
            header,
            entry,
            carried: Vec::new(),
            checks: Vec::new(),
            work: Vec::new(),
            accesses: FxHashMap::default(),
            shapes: FxHashMap::default(),
        };
        let parameters = function.dfg.block_params(header);
        let nexts = jump_arguments(function, function.layout.last_inst(latch)?);
        for (&parameter, &next) in parameters.iter().zip(&nexts) {
            let counts = step(function, parameter, next) == Some(1);
            let is_int = function.dfg.value_type(parameter) == types::I32;
            plan.shapes.insert(parameter, (counts && is_int).then_some(Shape::Index));
        }
        for (position, &block) in path.iter().enumerate() {
            for inst in function.layout.block_insts(block) {
                plan.classify(function, inst, path.get(position + 1).copied(), poll)?;
            }
        }
        let budget = parameters.last().filter(|_| matches!(polling, Polling::Budget));
        let carried = parameters.iter().zip(nexts).map(|(&own, next)| match budget == Some(&own) {
            true => (step(function, own, next)? == u64::MAX).then_some(Carried::Budget),
            false => plan.carry(function, own, next),
        });
        plan.carried = carried.collect::<Option<_>>()?;
        let has_effect = plan.accesses.values().any(|access| access.writes)
            || plan.carried.iter().any(|carried| matches!(carried, Carried::Reduction(..)));
        has_effect.then_some(plan)
    }

    /// `None` if the value changes in a way that is not understood.
    pub fn shape(&self, value: Value) -> Option<Shape> {
        self.shapes.get(&value).copied().unwrap_or(Some(Shape::Invariant))
    }

    fn is_data(&self, value: Value) -> bool {
        matches!(self.shape(value), Some(Shape::Invariant | Shape::Lanes))
    }

    /// Adds `inst` to the plan, or fails if it rules vectorisation out. `next` follows its block.
    fn classify(
        &mut self,
        function: &Function,
        inst: Inst,
        next: Option<Block>,
        poll: Value,
    ) -> Option<()> {
        let dfg = &function.dfg;
        let data = dfg.insts[inst];
        let shape = match data {
            InstructionData::Jump { .. } => return Some(()),
            InstructionData::Brif { arg, .. } if arg == poll => return Some(()),
            InstructionData::Brif { arg, blocks, .. } => {
                let wanted = Some(blocks[0].block(&dfg.value_lists)) == next;
                self.checks.push(self.check(function, arg, wanted)?);
                return Some(());
            }
            InstructionData::Store {
                opcode: Opcode::Store,
                args: [value, address],
                offset,
                ..
            } => {
                let element = dfg.value_type(value);
                let access = Access { address, offset: offset.into(), element, writes: true };
                self.is_data(value).then(|| self.access(inst, access))??;
                self.work.push(inst);
                return Some(());
            }
            InstructionData::Load { opcode: Opcode::Load, arg: address, offset, .. } => {
                let element = dfg.value_type(dfg.first_result(inst));
                self.access(inst, Access { address, offset: offset.into(), element, writes: false })
            }
            _ if data.opcode() == Opcode::GetPinnedReg || is_load_of_poll(function, inst, poll) => {
                None
            }
            _ if !is_pure(data.opcode()) => return None,
            _ => self.shape_of_result(function, inst),
        };
        self.shapes.insert(dfg.first_result(inst), shape);
        self.work.extend((shape == Some(Shape::Lanes)).then_some(inst));
        Some(())
    }

    fn access(&mut self, inst: Inst, access: Access) -> Option<Shape> {
        let is_next_element = self.shape(access.address)? == Shape::Stride(access.element.bytes());
        is_next_element.then(|| self.accesses.insert(inst, access)).map(|_| Shape::Lanes)
    }

    fn shape_of_result(&self, function: &Function, inst: Inst) -> Option<Shape> {
        use Opcode::*;
        use Shape::*;
        let dfg = &function.dfg;
        let arguments = dfg.inst_args(inst);
        let shapes: Vec<_> =
            arguments.iter().map(|&value| self.shape(value)).collect::<Option<_>>()?;
        let is_int = dfg.value_type(dfg.first_result(inst)) == types::I32;
        Some(match (dfg.insts[inst].opcode(), &shapes[..]) {
            _ if shapes.iter().all(|&shape| shape == Invariant) => Invariant,
            (Iadd | Isub, &[moving @ (Index | Stride(_)), Invariant])
            | (Iadd, &[Invariant, moving @ (Index | Stride(_))]) => moving,
            (Uextend, [Index]) => Stride(1),
            (Ishl, [Stride(1), Invariant]) => {
                Stride(1 << constant(function, arguments[1]).filter(|&bits| bits < 4)?)
            }
            _ if !arguments.iter().all(|&value| self.is_data(value)) => return None,
            (Ishl | Sshr | Ushr, [Lanes, Invariant]) => Lanes,
            (Smin | Smax | Iabs, _) if is_int => Lanes,
            (Iadd | Isub | Imul | Ineg | Band | Bor | Bxor | Uextend | Sextend | Ireduce, _) => {
                Lanes
            }
            (Fadd | Fsub | Fmul | Fdiv | Fneg | Fabs | Sqrt, _) => Lanes,
            _ => return None,
        })
    }

    /// The check for a branch that stays in the loop if the truth of `condition` is `wanted`.
    fn check(&self, function: &Function, condition: Value, wanted: bool) -> Option<Check> {
        use IntCC::*;
        if self.shape(condition) == Some(Shape::Invariant) {
            return Some(Check::Invariant { condition, wanted });
        }
        let is_invariant = |value| self.shape(value) == Some(Shape::Invariant);
        let (index, relation, limit) = bound(function, condition, wanted, is_invariant)?;
        let is_range = matches!(
            relation,
            UnsignedLessThan | SignedLessThan | SignedLessThanOrEqual | SignedGreaterThanOrEqual
        );
        (is_range && self.shape(index)? == Shape::Index).then_some(Check::Bound {
            index,
            relation,
            limit,
        })
    }

    fn carry(&self, function: &Function, parameter: Value, next: Value) -> Option<Carried> {
        use Opcode::*;
        if self.shape(parameter).is_some() {
            return Some(Carried::Counter);
        }
        if self.shape(next).is_some() {
            return Some(Carried::Replaced);
        }
        let (opcode, other) = other_operand(function, next, parameter)?;
        let is_int = function.dfg.value_type(parameter) == types::I32;
        let is_associative =
            matches!(opcode, Iadd | Band | Bor | Bxor) || is_int && matches!(opcode, Smin | Smax);
        (is_associative && self.shape(other)? == Shape::Lanes)
            .then_some(Carried::Reduction(opcode, other))
    }
}

/// The blocks from the header to the latch, if there is only one path between them.
fn straight_path(
    function: &Function,
    graph: &ControlFlowGraph,
    candidate: Candidate,
) -> Option<Vec<Block>> {
    let mut path = vec![candidate.latch];
    while let Some(&block) = path.last().filter(|&&block| block != candidate.header) {
        let mut predecessors = graph.pred_iter(block);
        let only = predecessors.next().filter(|_| predecessors.next().is_none())?;
        (function.dfg.num_block_params(block) == 0).then(|| path.push(only.block))?;
    }
    path.reverse();
    Some(path)
}

/// The constant that is added to `parameter` to make `next`.
fn step(function: &Function, parameter: Value, next: Value) -> Option<u64> {
    let (opcode, step) = other_operand(function, next, parameter)?;
    constant(function, step).filter(|_| opcode == Opcode::Iadd)
}

fn is_load_of_poll(function: &Function, inst: Inst, poll: Value) -> bool {
    let loaded = function.dfg.inst_results(inst).first();
    loaded.is_some_and(|&loaded| other_operand(function, poll, loaded).is_some())
}
