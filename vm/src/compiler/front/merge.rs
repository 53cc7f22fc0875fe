//! Where paths meet: after branches, and at the ends of inlined methods.

use cranelift_codegen::ir::Block;

use super::builder::Builder;
use super::scope::Scope;
use super::state::{Facts, Slot, State, ir_type};
use crate::code::{NodeId, SlotType};

/// A block that is not finished, and the state at its end.
#[derive(Clone)]
pub struct Edge {
    block: Block,
    state: State,
}

impl Edge {
    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn ends_in_constant(&self) -> bool {
        self.state.last().is_some_and(|slot| slot.constant_bits().is_some())
    }
}

/// A block that several paths lead to, with the slots that it takes as parameters.
pub struct Join {
    pub block: Block,
    pub state: State,
    pub parameters: Vec<usize>,
}

impl Join {
    /// Whether all that the join assumes holds in `state`.
    pub fn admits(&self, state: &State) -> bool {
        let fits = |(index, (&assumed, &slot)): (usize, (&Slot, &Slot))| {
            let needs_value = assumed.value.is_some() && !self.parameters.contains(&index);
            !assumed.is_usable()
                || slot.implies(assumed) && (!needs_value || slot.value == assumed.value)
        };
        self.state.iter().zip(state.iter()).enumerate().all(fits)
            && self.state.recall.holds_in(&state.recall)
    }
}

impl Builder<'_> {
    pub fn edge(&self) -> Edge {
        Edge { block: self.block, state: self.state.clone() }
    }

    pub fn go_on_from(&mut self, edge: Edge) {
        (self.block, self.state, self.check_exit) = (edge.block, edge.state, None);
    }

    /// Leads the edges out of cold code if all are in it. What is rare in a callee may be the rule for
    /// one caller, the rest of which should not suffer.
    pub fn warm_up(&mut self, edges: &mut [Edge]) {
        if edges.iter().all(|edge| self.is_cold(edge.block)) {
            for edge in edges {
                let warm = self.function.dfg.make_block();
                self.function.layout.append_block(warm);
                self.block = std::mem::replace(&mut edge.block, warm);
                self.jump(warm, &[]);
            }
        }
    }

    /// Forgets the slots that the collector does not update at `node`.
    pub fn narrow(&mut self, scope: &Scope, node: NodeId) {
        let locals = scope.body.slot_types(node).iter().take(scope.layout.locals());
        for (slot, _) in self.state[scope.base..]
            .iter_mut()
            .zip(locals)
            .filter(|(_, kind)| **kind == SlotType::Unusable)
        {
            *slot = Slot::UNUSABLE;
        }
    }

    /// Goes on where the edges meet. False if there are none.
    pub fn merge(&mut self, mut edges: Vec<Edge>) -> bool {
        if edges.len() <= 1 {
            return edges.pop().map(|edge| self.go_on_from(edge)).is_some();
        }
        self.agree_on_objects(&mut edges);
        // The new block is cold only if every way to it is.
        self.block = edges
            .iter()
            .map(|edge| edge.block)
            .find(|&block| !self.is_cold(block))
            .unwrap_or(edges[0].block);
        let are_all_cold = self.is_cold(self.block);
        let mut join =
            Join { block: self.new_block(), state: edges[0].state.clone(), parameters: Vec::new() };
        join.state.room = edges.iter().map(|edge| edge.state.room).min().unwrap_or(0);
        edges[1..].iter().for_each(|edge| join.state.recall.meet(&edge.state.recall));
        for index in 0..join.state.len() {
            let (first, slots) = (join.state[index], || edges.iter().map(|edge| edge.state[index]));
            if !first.is_usable() || slots().any(|slot| slot.kind != first.kind) {
                join.state[index] = Slot::UNUSABLE;
                continue;
            }
            let facts = slots().map(|slot| slot.facts).reduce(Facts::meet).unwrap_or_default();
            let is_dirty = slots().any(|slot| slot.is_dirty);
            let mut warm = edges.iter().filter(|edge| are_all_cold || !self.is_cold(edge.block));
            let is_wanted = is_dirty || warm.all(|edge| edge.state[index].value.is_some());
            let value = match first.value {
                _ if facts.constant.is_some() || first.pending.is_some() => None,
                Some(shared) if slots().all(|slot| slot.value == Some(shared)) => Some(shared),
                _ if is_wanted => {
                    join.parameters.push(index);
                    Some(self.function.dfg.append_block_param(join.block, ir_type(first.kind)))
                }
                _ => None,
            };
            join.state[index] = Slot { value, is_dirty, facts, ..first };
        }
        for edge in edges {
            self.go_on_from(edge);
            self.jump_to(&join);
        }
        self.go_on_from(Edge { block: join.block, state: join.state });
        true
    }

    pub fn jump_to(&mut self, join: &Join) {
        self.verify_frames(join.state.frames);
        for (index, slot) in join.state.iter().enumerate() {
            if slot.is_usable() && !slot.is_dirty {
                self.flush_slot(index);
            }
        }
        let values: Vec<_> = join.parameters.iter().map(|&index| self.value(index)).collect();
        self.jump(join.block, &values);
    }
}
