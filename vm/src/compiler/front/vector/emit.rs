//! Writing the vector loop that a plan describes.
//!
//! A value with lanes is a list of vectors, as many as its type needs for one round of turns.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{
    ConstantData, Endianness, Inst, InstBuilder, MemFlagsData, Opcode, Type, Value, ValueDef, types,
};
use rustc_hash::FxHashMap;

use super::plan::{Access, Carried, Check, Plan, jump_arguments};
use crate::compiler::front::builder::{Builder, WORD, arguments};

const VECTOR_BYTES: u32 = 16;

fn vector_of(lane: Type) -> Type {
    lane.by(VECTOR_BYTES / lane.bytes()).expect("every primitive has a vector")
}

struct Emitter<'e, 't> {
    builder: &'e mut Builder<'t>,
    plan: &'e Plan,
    /// The turns in one round.
    round: u32,
    /// What the turn's values are in the first turn.
    firsts: FxHashMap<Value, Value>,
    lanes: FxHashMap<Value, Vec<Value>>,
}

pub fn emit(builder: &mut Builder, plan: &Plan) {
    let function = &mut builder.function;
    let initial = jump_arguments(function, plan.entry);
    let firsts =
        function.dfg.block_params(plan.head).iter().copied().zip(initial.clone()).collect();
    let results = plan.work.iter().flat_map(|&inst| function.dfg.inst_results(inst));
    let sizes = results
        .map(|&value| function.dfg.value_type(value).bytes())
        .chain(plan.accesses.values().map(|access| access.element.bytes()));
    // The narrowest type fills a vector, and the widest at least two.
    let round = (VECTOR_BYTES / sizes.clone().min().unwrap_or(1))
        .max(2 * VECTOR_BYTES / sizes.max().unwrap_or(1));
    builder.block = function.layout.inst_block(plan.entry).expect("the entry is in a block");
    function.layout.remove_inst(plan.entry);
    Emitter { builder, plan, round, firsts, lanes: FxHashMap::default() }.vector_loop(&initial);
}

impl Emitter<'_, '_> {
    fn vector_loop(&mut self, initial: &[Value]) {
        let turns = self.safe_turns();
        let last_start = self.builder.add(turns, (self.round as usize).wrapping_neg());
        let is_short = self.builder.compare_with(IntCC::SignedLessThan, last_start, 0);
        self.skip_if(is_short, initial);
        self.skip_if_overlapping(initial);

        let carried = self.plan.carried.iter().zip(initial);
        let reductions: Vec<_> = carried
            .filter_map(|(carried, &initial)| match *carried {
                Carried::Reduction(opcode, operand) => Some((opcode, operand, initial)),
                _ => None,
            })
            .collect();
        let mut state = vec![self.builder.int(WORD, 0)];
        state.extend(reductions.iter().map(|&(opcode, _, initial)| self.neutral(opcode, initial)));
        let [head, polling, end] = [(); 3].map(|()| self.builder.new_block());
        self.builder.jump(head, &state);
        self.builder.block = head;
        for value in &mut state {
            let dfg = &mut self.builder.function.dfg;
            *value = dfg.append_block_param(head, dfg.value_type(*value));
        }

        self.plan.work.iter().for_each(|&inst| self.widen_instruction(inst, state[0]));
        for (sum, &(opcode, operand, _)) in state[1..].iter_mut().zip(&reductions) {
            let parts = self.lanes_of(operand).into_iter().chain([*sum]);
            *sum =
                parts.reduce(|one, other| self.binary(opcode, one, other)).expect("it has parts");
        }
        state[0] = self.builder.add(state[0], self.round as usize);
        let has_more =
            self.builder.at().ins().icmp(IntCC::SignedLessThanOrEqual, state[0], last_start);
        self.builder.at().ins().brif(has_more, polling, &[], end, &[]);
        self.builder.block = polling;
        let is_requested = self.builder.is_poll_requested();
        self.builder.at().ins().brif(is_requested, end, &[], head, &arguments(&state));
        self.builder.block = end;
        self.hand_over(initial, state[0], &state[1..]);
    }

    /// Goes to the steady loop as if it had made `done` turns itself.
    fn hand_over(&mut self, initial: &[Value], done: Value, sums: &[Value]) {
        let (done, mut sums) = (self.builder.convert(done, types::I32), sums.iter());
        let mut values = initial.to_vec();
        for (value, carried) in values.iter_mut().zip(&self.plan.carried) {
            match *carried {
                Carried::Counter => *value = self.binary(Opcode::Iadd, *value, done),
                Carried::Reduction(opcode, _) => {
                    let &sum = sums.next().expect("each reduction has a sum");
                    for lane in 0..self.type_of(sum).lane_count() {
                        let part = self.builder.at().ins().extractlane(sum, lane as u8);
                        *value = self.binary(opcode, *value, part);
                    }
                }
                Carried::Replaced => {}
            }
        }
        self.builder.jump(self.plan.head, &values);
    }

    fn skip_if(&mut self, condition: Value, initial: &[Value]) {
        let rest = self.builder.new_block();
        self.builder.at().ins().brif(condition, self.plan.head, &arguments(initial), rest, &[]);
        self.builder.block = rest;
    }

    /// A store must not reach what another turn of its round reads or writes.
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
            let (one, other) = (all[later], all[earlier]);
            if one.element == other.element
                && (one.writes || other.writes)
                && one.address != other.address
            {
                // The earlier access still comes first unless it runs behind.
                let lead = self.binary(Opcode::Isub, starts[later], starts[earlier]);
                let lead = self.builder.add(lead, (one.offset - other.offset - 1) as usize);
                let span = u64::from(self.round * one.element.bytes());
                let overtakes = self.builder.compare_with(IntCC::UnsignedLessThan, lead, span - 1);
                self.skip_if(overtakes, initial);
            }
        }
    }

    /// How many turns are sure to pass every check. It may be negative.
    fn safe_turns(&mut self) -> Value {
        let mut turns = self.builder.int(WORD, i32::MAX as u64);
        for &check in &self.plan.checks {
            let passing = self.turns_that_pass(check);
            turns = self.binary(Opcode::Smin, turns, passing);
        }
        // What a turn replaces is not kept up, so one whole turn must follow.
        let is_one_kept = self.plan.carried.contains(&Carried::Replaced);
        self.builder.add(turns, usize::from(is_one_kept).wrapping_neg())
    }

    fn turns_that_pass(&mut self, check: Check) -> Value {
        let (none, most) = (self.builder.int(WORD, 0), self.builder.int(WORD, i32::MAX as u64));
        match check {
            Check::Invariant { condition, wanted } => {
                let condition = self.first(condition);
                let (if_set, if_clear) = if wanted { (most, none) } else { (none, most) };
                self.builder.at().ins().select(condition, if_set, if_clear)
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
                    let holds = self.builder.at().ins().icmp(relation, index, limit);
                    let until_it_wraps = self.binary(Opcode::Isub, most, index);
                    return self.builder.at().ins().select(holds, until_it_wraps, none);
                }
                let distance = self.binary(Opcode::Isub, limit, index);
                self.builder.add(distance, (relation == IntCC::SignedLessThanOrEqual).into())
            }
        }
    }

    /// A value without lanes, as it is in the first turn.
    fn first(&mut self, value: Value) -> Value {
        let source = match self.builder.function.dfg.value_def(value) {
            _ if let Some(&known) = self.firsts.get(&value) => return known,
            ValueDef::Result(inst, _) if self.plan.shapes.contains_key(&value) => inst,
            _ => return value,
        };
        let operands = self.builder.function.dfg.inst_args(source).to_vec();
        let operands: Vec<_> = operands.into_iter().map(|operand| self.first(operand)).collect();
        let function = &mut self.builder.function;
        let copy = function.dfg.clone_inst(source);
        function.dfg.overwrite_inst_values(copy, operands.into_iter());
        function.layout.append_inst(copy, self.builder.block);
        *self.firsts.entry(value).or_insert(function.dfg.first_result(copy))
    }

    fn lanes_of(&mut self, value: Value) -> Vec<Value> {
        self.lanes.get(&value).cloned().unwrap_or_else(|| {
            let (lane, invariant) = (self.type_of(value), self.first(value));
            let all = self.builder.at().ins().splat(vector_of(lane), invariant);
            vec![all; (self.round * lane.bytes() / VECTOR_BYTES) as usize]
        })
    }

    fn widen_instruction(&mut self, inst: Inst, done: Value) {
        let dfg = &self.builder.function.dfg;
        let (opcode, operands) = (dfg.insts[inst].opcode(), dfg.inst_args(inst).to_vec());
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
                let lane = self.type_of(result.expect("it gives lanes"));
                self.convert(opcode, lane, operands[0])
            }
        };
        result.map(|result| self.lanes.insert(result, parts));
    }

    /// Loads a round of elements, or stores those of `value`.
    fn transfer(&mut self, access: Access, value: Value, done: Value) -> Vec<Value> {
        let (start, size) = (self.first(access.address), access.element.bytes());
        let distance = self.builder.shift_left(done, size.ilog2());
        let (address, region) =
            (self.binary(Opcode::Iadd, start, distance), self.builder.regions.unaligned_heap);
        let offsets = (0..self.round * size)
            .step_by(VECTOR_BYTES as usize)
            .map(|within| access.offset as usize + within as usize);
        if !access.writes {
            return offsets
                .map(|offset| self.builder.load(vector_of(access.element), region, address, offset))
                .collect();
        }
        for (part, offset) in self.lanes_of(value).into_iter().zip(offsets) {
            self.builder.store(region, part, address, offset);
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
        let picks = self.builder.function.dfg.immediates.push(ConstantData::from(picks));
        let [one, other] = [one, other].map(|part| self.recast(part, types::I8X16));
        let picked = self.builder.at().ins().shuffle(one, other, picks);
        self.recast(picked, vector_of(half))
    }

    fn recast(&mut self, vector: Value, to: Type) -> Value {
        let order = MemFlagsData::new().with_endianness(Endianness::Little);
        if self.type_of(vector) == to {
            vector
        } else {
            self.builder.at().ins().bitcast(to, order, vector)
        }
    }

    /// A vector whose lanes change nothing when they are combined with `initial`.
    fn neutral(&mut self, opcode: Opcode, initial: Value) -> Value {
        let lane = self.type_of(initial);
        let each = if matches!(opcode, Opcode::Iadd | Opcode::Bxor) {
            self.builder.int(lane, 0)
        } else {
            initial
        };
        self.builder.at().ins().splat(vector_of(lane), each)
    }

    fn type_of(&self, value: Value) -> Type {
        self.builder.function.dfg.value_type(value)
    }

    fn unary(&mut self, opcode: Opcode, controlling: Type, operand: Value) -> Value {
        let mut at = self.builder.at();
        let (inst, dfg) = at.ins().Unary(opcode, controlling, operand);
        dfg.first_result(inst)
    }

    fn binary(&mut self, opcode: Opcode, left: Value, right: Value) -> Value {
        let (ty, mut at) = (self.type_of(left), self.builder.at());
        let (inst, dfg) = at.ins().Binary(opcode, ty, left, right);
        dfg.first_result(inst)
    }
}
