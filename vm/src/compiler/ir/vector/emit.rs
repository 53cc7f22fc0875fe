//! Emitting the vector loop that a plan describes.
//!
//! One vector iteration stands for `factor` scalar ones. A value with lanes becomes a list of vectors,
//! as many as that number of its type fills.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{
    ConstantData, Endianness, Inst, InstBuilder, MemFlagsData, Opcode, Type, Value, ValueDef, types,
};
use rustc_hash::FxHashMap;

use super::Polling;
use super::plan::{Access, Carried, Check, Plan};
use crate::compiler::ir::emitter::block_arguments;
use crate::compiler::ir::inspect::jump_arguments;
use crate::compiler::ir::{Emitter, Region, WORD};

const VECTOR_BYTES: u32 = 16;

fn vector_of(lane: Type) -> Type {
    lane.by(VECTOR_BYTES / lane.bytes()).expect("every primitive has a vector")
}

struct VectorLoop<'e> {
    ir: &'e mut Emitter,
    plan: &'e Plan,
    /// The vectorisation factor.
    factor: u32,
    /// The loop's values as they are in its first iteration.
    firsts: FxHashMap<Value, Value>,
    lanes: FxHashMap<Value, Vec<Value>>,
}

pub fn emit(ir: &mut Emitter, plan: &Plan, polling: Polling) {
    let function = &mut ir.function;
    let initial = jump_arguments(function, plan.entry);
    let firsts =
        function.dfg.block_params(plan.header).iter().copied().zip(initial.clone()).collect();
    let results = plan.work.iter().flat_map(|&inst| function.dfg.inst_results(inst));
    let sizes = results
        .map(|&value| function.dfg.value_type(value).bytes())
        .chain(plan.accesses.values().map(|access| access.element.bytes()));
    // The narrowest type fills a vector, and the widest at least two.
    let factor = (VECTOR_BYTES / sizes.clone().min().unwrap_or(1))
        .max(2 * VECTOR_BYTES / sizes.max().unwrap_or(1));
    let preheader = function.layout.inst_block(plan.entry).expect("the entry is in a block");
    function.layout.remove_inst(plan.entry);
    ir.switch_to(preheader);
    VectorLoop { ir, plan, factor, firsts, lanes: FxHashMap::default() }.emit(&initial, polling);
}

impl VectorLoop<'_> {
    /// `initial` has the arguments with which the scalar loop was entered.
    fn emit(&mut self, initial: &[Value], polling: Polling) {
        let iterations = self.safe_iterations(initial);
        let last_start = self.ir.add(iterations, (self.factor as usize).wrapping_neg());
        let is_short = self.ir.compare_with(IntCC::SignedLessThan, last_start, 0);
        self.skip_if(is_short, initial);
        self.skip_if_overlapping(initial);

        let carried = self.plan.carried.iter().zip(initial);
        let reductions: Vec<_> = carried
            .filter_map(|(carried, &initial)| match *carried {
                Carried::Reduction(opcode, operand) => Some((opcode, operand, initial)),
                _ => None,
            })
            .collect();
        // The iterations done so far, and then the partial result of each reduction.
        let mut state = vec![self.ir.int(WORD, 0)];
        state.extend(reductions.iter().map(|&(opcode, _, initial)| self.neutral(opcode, initial)));
        let [header, latch, end] = [(); 3].map(|()| self.ir.new_block());
        self.ir.jump(header, &state);
        self.ir.switch_to(header);
        for value in &mut state {
            *value = self.ir.add_parameter(header, self.type_of(*value));
        }

        self.plan.work.iter().for_each(|&inst| self.widen_instruction(inst, state[0]));
        for (sum, &(opcode, operand, _)) in state[1..].iter_mut().zip(&reductions) {
            let parts = self.lanes_of(operand).into_iter().chain([*sum]);
            *sum =
                parts.reduce(|one, other| self.binary(opcode, one, other)).expect("it has parts");
        }
        state[0] = self.ir.add(state[0], self.factor as usize);
        let has_more = self.ir.ins().icmp(IntCC::SignedLessThanOrEqual, state[0], last_start);
        self.ir.ins().brif(has_more, latch, &[], end, &[]);
        self.ir.switch_to(latch);
        match polling {
            Polling::Requests(emit_poll) => {
                let is_requested = emit_poll(self.ir);
                self.ir.ins().brif(is_requested, end, &[], header, &block_arguments(&state));
            }
            Polling::Budget => self.ir.jump(header, &state),
        }
        self.ir.switch_to(end);
        self.enter_scalar_loop(initial, state[0], &state[1..]);
    }

    /// Enters the scalar loop as if that had run `done` iterations itself.
    fn enter_scalar_loop(&mut self, initial: &[Value], done: Value, sums: &[Value]) {
        let steps = self.ir.convert(done, types::I32);
        let mut sums = sums.iter();
        let mut values = initial.to_vec();
        for (value, carried) in values.iter_mut().zip(&self.plan.carried) {
            match *carried {
                Carried::Counter => *value = self.binary(Opcode::Iadd, *value, steps),
                Carried::Budget => *value = self.binary(Opcode::Isub, *value, done),
                Carried::Reduction(opcode, _) => {
                    let &sum = sums.next().expect("each reduction has a sum");
                    for lane in 0..self.type_of(sum).lane_count() {
                        let part = self.ir.ins().extractlane(sum, lane as u8);
                        *value = self.binary(opcode, *value, part);
                    }
                }
                Carried::Replaced => {}
            }
        }
        self.ir.jump(self.plan.header, &values);
    }

    fn skip_if(&mut self, condition: Value, initial: &[Value]) {
        let rest = self.ir.new_block();
        self.ir.ins().brif(condition, self.plan.header, &block_arguments(initial), rest, &[]);
        self.ir.switch_to(rest);
    }

    /// The run-time alias check: within one vector iteration, accesses must keep their order.
    fn skip_if_overlapping(&mut self, initial: &[Value]) {
        let all: Vec<Access> = self
            .plan
            .work
            .iter()
            .filter_map(|inst| self.plan.accesses.get(inst).copied())
            .collect();
        let starts: Vec<_> = all.iter().map(|access| self.first(access.address)).collect();
        for (later, earlier) in
            (0..all.len()).flat_map(|later| (0..later).map(move |earlier| (later, earlier)))
        {
            let one = all[later];
            let other = all[earlier];
            if one.element == other.element
                && (one.writes || other.writes)
                && one.address != other.address
            {
                // The order changes only if the later access is ahead by less than one vector iteration.
                let lead = self.binary(Opcode::Isub, starts[later], starts[earlier]);
                let lead = self.ir.add(lead, (one.offset - other.offset - 1) as usize);
                let span = u64::from(self.factor * one.element.bytes());
                let overtakes = self.ir.compare_with(IntCC::UnsignedLessThan, lead, span - 1);
                self.skip_if(overtakes, initial);
            }
        }
    }

    /// How many iterations are sure to pass every check, and to leave the budget unexpired. It may be negative.
    fn safe_iterations(&mut self, initial: &[Value]) -> Value {
        let mut iterations = self.ir.int(WORD, i32::MAX as u64);
        if let Some(index) = self.plan.carried.iter().position(|&each| each == Carried::Budget) {
            iterations = self.binary(Opcode::Smin, iterations, initial[index]);
        }
        for &check in &self.plan.checks {
            let passing = self.iterations_that_pass(check);
            iterations = self.binary(Opcode::Smin, iterations, passing);
        }
        // The vector loop does not compute replaced values, so one scalar iteration must follow.
        let is_one_kept = self.plan.carried.contains(&Carried::Replaced);
        self.ir.add(iterations, usize::from(is_one_kept).wrapping_neg())
    }

    fn iterations_that_pass(&mut self, check: Check) -> Value {
        let none = self.ir.int(WORD, 0);
        let most = self.ir.int(WORD, i32::MAX as u64);
        match check {
            Check::Invariant { condition, wanted } => {
                let condition = self.first(condition);
                let (if_set, if_clear) = if wanted { (most, none) } else { (none, most) };
                self.ir.ins().select(condition, if_set, if_clear)
            }
            Check::Bound { index, relation, limit } => {
                let extend = if relation == IntCC::UnsignedLessThan {
                    Opcode::Uextend
                } else {
                    Opcode::Sextend
                };
                let [index, limit] = [index, limit].map(|value| {
                    let first = self.first(value);
                    self.unary(extend, WORD, first)
                });
                if relation == IntCC::SignedGreaterThanOrEqual {
                    let holds = self.ir.ins().icmp(relation, index, limit);
                    let until_it_wraps = self.binary(Opcode::Isub, most, index);
                    return self.ir.ins().select(holds, until_it_wraps, none);
                }
                let distance = self.binary(Opcode::Isub, limit, index);
                self.ir.add(distance, (relation == IntCC::SignedLessThanOrEqual).into())
            }
        }
    }

    /// A value without lanes, as it is in the first iteration.
    fn first(&mut self, value: Value) -> Value {
        let source = match self.ir.function.dfg.value_def(value) {
            _ if let Some(&known) = self.firsts.get(&value) => return known,
            ValueDef::Result(inst, _) if self.plan.shapes.contains_key(&value) => inst,
            _ => return value,
        };
        let operands = self.ir.function.dfg.inst_args(source).to_vec();
        let operands: Vec<_> = operands.into_iter().map(|operand| self.first(operand)).collect();
        let block = self.ir.block();
        let function = &mut self.ir.function;
        let copy = function.dfg.clone_inst(source);
        function.dfg.overwrite_inst_values(copy, operands.into_iter());
        function.layout.append_inst(copy, block);
        *self.firsts.entry(value).or_insert(function.dfg.first_result(copy))
    }

    fn lanes_of(&mut self, value: Value) -> Vec<Value> {
        self.lanes.get(&value).cloned().unwrap_or_else(|| {
            let lane = self.type_of(value);
            let invariant = self.first(value);
            let all = self.ir.ins().splat(vector_of(lane), invariant);
            vec![all; (self.factor * lane.bytes() / VECTOR_BYTES) as usize]
        })
    }

    fn widen_instruction(&mut self, inst: Inst, done: Value) {
        let dfg = &self.ir.function.dfg;
        let opcode = dfg.insts[inst].opcode();
        let operands = dfg.inst_args(inst).to_vec();
        let result = dfg.inst_results(inst).first().copied();
        let parts = match (self.plan.accesses.get(&inst), &operands[..]) {
            (Some(&access), _) => self.transfer(access, operands[0], done),
            (None, &[value, amount])
                if matches!(opcode, Opcode::Ishl | Opcode::Sshr | Opcode::Ushr) =>
            {
                let amount = self.first(amount);
                self.lanes_of(value)
                    .into_iter()
                    .map(|part| self.binary(opcode, part, amount))
                    .collect()
            }
            (None, &[left, right]) => {
                let pairs = self.lanes_of(left).into_iter().zip(self.lanes_of(right));
                pairs.map(|(left, right)| self.binary(opcode, left, right)).collect()
            }
            (None, _) => {
                let lane = self.type_of(result.expect("it has lanes"));
                self.convert(opcode, lane, operands[0])
            }
        };
        self.lanes.extend(result.map(|result| (result, parts)));
    }

    /// Loads the elements of one vector iteration, or stores `value` to them.
    fn transfer(&mut self, access: Access, value: Value, done: Value) -> Vec<Value> {
        let start = self.first(access.address);
        let size = access.element.bytes();
        let distance = self.ir.shift_left(done, size.ilog2());
        let address = self.binary(Opcode::Iadd, start, distance);
        let flags = self.ir.unaligned_flags(Region::Heap);
        let offsets = (0..self.factor * size)
            .step_by(VECTOR_BYTES as usize)
            .map(|within| access.offset + within as i32);
        if !access.writes {
            return offsets
                .map(|offset| self.ir.ins().load(vector_of(access.element), flags, address, offset))
                .collect();
        }
        for (part, offset) in self.lanes_of(value).into_iter().zip(offsets) {
            self.ir.ins().store(flags, part, address, offset);
        }
        Vec::new()
    }

    /// An operation of one operand, whose result has lanes of this type.
    fn convert(&mut self, opcode: Opcode, lane: Type, operand: Value) -> Vec<Value> {
        let mut parts = self.lanes_of(operand);
        let halves = match opcode {
            Opcode::Sextend => Some([Opcode::SwidenLow, Opcode::SwidenHigh]),
            Opcode::Uextend => Some([Opcode::UwidenLow, Opcode::UwidenHigh]),
            Opcode::Ireduce => None,
            _ => {
                return parts
                    .into_iter()
                    .map(|part| self.unary(opcode, vector_of(lane), part))
                    .collect();
            }
        };
        while let ty = self.type_of(parts[0])
            && ty.lane_type() != lane
        {
            parts = match halves {
                Some(halves) => parts
                    .iter()
                    .flat_map(|&part| halves.map(|half| self.unary(half, ty, part)))
                    .collect(),
                None => parts.chunks(2).map(|pair| self.low_halves(pair[0], pair[1])).collect(),
            };
        }
        parts
    }

    /// One vector of the low halves of the lanes of two.
    fn low_halves(&mut self, one: Value, other: Value) -> Value {
        let half = self.type_of(one).lane_type().half_width().expect("it is being narrowed");
        let size = half.bytes() as u8;
        let picks: Vec<u8> =
            (0..VECTOR_BYTES as u8).map(|byte| byte / size * 2 * size + byte % size).collect();
        let picks = self.ir.function.dfg.immediates.push(ConstantData::from(picks));
        let [one, other] = [one, other].map(|part| self.recast(part, types::I8X16));
        let picked = self.ir.ins().shuffle(one, other, picks);
        self.recast(picked, vector_of(half))
    }

    fn recast(&mut self, vector: Value, to: Type) -> Value {
        let order = MemFlagsData::new().with_endianness(Endianness::Little);
        if self.type_of(vector) == to { vector } else { self.ir.ins().bitcast(to, order, vector) }
    }

    /// A vector whose lanes change nothing when they are combined with `initial`.
    fn neutral(&mut self, opcode: Opcode, initial: Value) -> Value {
        let lane = self.type_of(initial);
        let each = if matches!(opcode, Opcode::Iadd | Opcode::Bxor) {
            self.ir.int(lane, 0)
        } else {
            initial
        };
        self.ir.ins().splat(vector_of(lane), each)
    }

    fn type_of(&self, value: Value) -> Type {
        self.ir.type_of(value)
    }

    fn unary(&mut self, opcode: Opcode, controlling: Type, operand: Value) -> Value {
        let (inst, dfg) = self.ir.ins().Unary(opcode, controlling, operand);
        dfg.first_result(inst)
    }

    fn binary(&mut self, opcode: Opcode, left: Value, right: Value) -> Value {
        let ty = self.type_of(left);
        let (inst, dfg) = self.ir.ins().Binary(opcode, ty, left, right);
        dfg.first_result(inst)
    }
}
