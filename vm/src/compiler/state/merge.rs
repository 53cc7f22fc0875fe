//! Merging states where paths meet: after branches, after inlined calls, and at loop headers.
//!
//! A slot whose value differs between the paths becomes a block parameter (a phi), or else is left in
//! the frame.

use cranelift_codegen::ir::Block;

use super::budget::Budget;
use super::facts::Facts;
use super::frame_state::FrameState;
use super::slot::{ObjectId, Slot};
use super::value_table::ValueTable;
use crate::code::SlotType;
use crate::compiler::ir::{Emitter, WORD};
use crate::compiler::lower::slot_ir_type;
use crate::config::config;

/// An open path: a block that is not finished, and the state at its end.
#[derive(Clone)]
pub struct Edge {
    pub block: Block,
    pub state: FrameState,
}

/// A block that several paths lead to, and the state that it assumes.
pub struct Join {
    pub block: Block,
    pub state: FrameState,
    /// The indices of the slots that the block takes as parameters.
    parameters: Vec<usize>,
    /// Whether the budget of ticks follows those.
    takes_budget: bool,
}

impl Join {
    /// Starts a loop header for `entry`, which it does not jump to yet. `values` are to hold there.
    ///
    /// `assume` weakens each usable slot to what holds in every iteration, and returns whether it is a
    /// parameter.
    pub fn loop_header(
        ir: &mut Emitter,
        entry: &mut FrameState,
        values: ValueTable,
        assume: impl Fn(usize, &mut Slot) -> bool,
    ) -> Self {
        entry.materialise_all(ir);
        entry.objects.room = 0;
        let mut join = Self::new(ir.new_block(), entry);
        join.state.values = values;
        for index in 0..join.state.len() {
            if join.state[index].is_usable() && assume(index, &mut join.state[index]) {
                join.make_parameter(ir, index);
            }
        }
        if config().counts_ticks {
            join.make_budget_parameter(ir);
        }
        join
    }

    fn new(block: Block, state: &FrameState) -> Self {
        Self { block, state: state.clone(), parameters: Vec::new(), takes_budget: false }
    }

    fn make_parameter(&mut self, ir: &mut Emitter, index: usize) {
        self.parameters.push(index);
        let slot = &mut self.state[index];
        slot.value = Some(ir.add_parameter(self.block, slot_ir_type(slot.kind)));
    }

    fn make_budget_parameter(&mut self, ir: &mut Emitter) {
        self.takes_budget = true;
        self.state.budget = Budget::Held(ir.add_parameter(self.block, WORD));
    }

    /// Whether all that the join assumes holds in `state`.
    pub fn admits(&self, state: &FrameState) -> bool {
        let fits = |(index, (&assumed, &slot)): (usize, (&Slot, &Slot))| {
            let needs_value = assumed.value.is_some() && !self.parameters.contains(&index);
            !assumed.is_usable()
                || slot.implies(assumed) && (!needs_value || slot.value == assumed.value)
        };
        self.state.iter().zip(state.iter()).enumerate().all(fits)
            && self.state.values.holds_in(&state.values)
    }

    /// Ends the current block, whose state is `state`, with a jump here.
    pub fn jump_from(&self, ir: &mut Emitter, state: &mut FrameState) {
        for (index, slot) in self.state.iter().enumerate() {
            if slot.is_usable() && !slot.is_dirty {
                state.flush_slot(ir, index);
            }
        }
        let mut values: Vec<_> =
            self.parameters.iter().map(|&index| state.value(ir, index)).collect();
        if self.takes_budget {
            values.push(state.budget.value(ir));
        } else if self.state.budget == Budget::InThread {
            state.budget.store(ir);
        }
        ir.jump(self.block, &values);
    }

    /// The budget stays in a register if a frequent path has it in one.
    fn merge_budget(&mut self, ir: &mut Emitter, edges: &[Edge]) {
        if edges.iter().all(|edge| edge.state.budget == self.state.budget) {
            return;
        }
        let mut frequent = edges.iter().filter(|edge| !ir.is_cold(edge.block));
        if frequent.all(|edge| edge.state.budget == Budget::InThread) {
            self.state.budget = Budget::InThread;
        } else {
            self.make_budget_parameter(ir);
        }
    }

    fn merge_slot(&mut self, ir: &mut Emitter, edges: &[Edge], index: usize) {
        let first = self.state[index];
        let slots = || edges.iter().map(|edge| edge.state[index]);
        if !first.is_usable() || slots().any(|slot| slot.kind != first.kind) {
            self.state[index] = Slot::UNUSABLE;
            return;
        }
        let facts = slots().map(|slot| slot.facts).reduce(Facts::meet).unwrap_or_default();
        let is_dirty = slots().any(|slot| slot.is_dirty);
        self.state[index] = Slot { value: None, is_dirty, facts, ..first };
        if facts.constant.is_some() || first.virtual_object.is_some() {
            return;
        }
        // A clean slot stays in a register only if that costs the frequent paths no load.
        let is_frequent = |edge: &&Edge| ir.is_cold(self.block) || !ir.is_cold(edge.block);
        let is_loaded =
            edges.iter().filter(is_frequent).all(|edge| edge.state[index].value.is_some());
        if first.value.is_some() && slots().all(|slot| slot.value == first.value) {
            self.state[index].value = first.value;
        } else if is_dirty || is_loaded {
            self.make_parameter(ir, index);
        }
    }
}

/// Joins the edges into one, unless there are none.
pub fn merge(ir: &mut Emitter, mut edges: Vec<Edge>) -> Option<Edge> {
    if edges.len() <= 1 {
        return edges.pop();
    }
    edges.iter_mut().for_each(|edge| edge.state.release_dead_objects());
    while let Some((index, id)) = object_to_materialise(&edges) {
        let edge = &mut edges[index];
        ir.switch_to(edge.block);
        edge.state.materialise(ir, id);
    }
    let block = if are_all_cold(ir, &edges) { ir.cold_block() } else { ir.warm_block() };
    let mut join = Join::new(block, &edges[0].state);
    for other in &edges[1..] {
        join.state.objects.room = join.state.objects.room.min(other.state.objects.room);
        join.state.values.meet(&other.state.values);
    }
    (0..join.state.len()).for_each(|index| join.merge_slot(ir, &edges, index));
    // An object that dies here may have been materialised on another edge, so its room is not given back.
    let slots = join.state.to_vec();
    join.state.objects.retain_reachable(&slots);
    join.merge_budget(ir, &edges);
    for mut edge in edges {
        ir.switch_to(edge.block);
        join.jump_from(ir, &mut edge.state);
    }
    Some(Edge { block, state: join.state })
}

/// Leads the edges to warm blocks if all are cold. What is rare in a callee's profile may be the rule
/// for one caller, whose remaining code should not become cold.
pub fn leave_cold_code(ir: &mut Emitter, edges: &mut [Edge]) {
    if are_all_cold(ir, edges) {
        for edge in edges {
            ir.switch_to(edge.block);
            edge.block = ir.warm_block();
            ir.jump(edge.block, &[]);
        }
    }
}

fn are_all_cold(ir: &Emitter, edges: &[Edge]) -> bool {
    edges.iter().all(|edge| ir.is_cold(edge.block))
}

/// The index of an edge, and an object that is live after the merge and virtual on that edge. It can
/// stay virtual only if every edge has it in the same slots, with the same fields.
fn object_to_materialise(edges: &[Edge]) -> Option<(usize, ObjectId)> {
    let states = || edges.iter().map(|edge| &edge.state);
    let survives = |index: &usize| states().all(|state| state[*index].kind == SlotType::Reference);
    let live_slots = || (0..edges[0].state.len()).filter(survives);
    states().enumerate().filter(|(_, state)| !state.objects.is_empty()).find_map(|(edge, state)| {
        let in_other_slots = live_slots().find_map(|index| {
            let id = state[index].virtual_object?;
            states().any(|other| other[index].virtual_object != Some(id)).then_some(id)
        });
        let with_other_fields = || {
            let live = state.objects.reachable(live_slots().map(|index| state[index]));
            let differs =
                |&id: &_| states().any(|other| other.objects.get(id) != state.objects.get(id));
            live.into_iter().find(differs)
        };
        Some((edge, in_other_slots.or_else(with_other_fields)?))
    })
}
