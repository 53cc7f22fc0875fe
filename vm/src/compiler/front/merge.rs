//! Where paths meet: after branches, and at the heads of loops.

use std::ops::RangeInclusive;

use cranelift_codegen::ir::{Block, InstBuilder, types};
use fathom_classfile::Instruction;

use super::builder::Builder;
use super::scope::Scope;
use super::state::{Facts, Slot, State, ir_type};
use crate::code::{NodeId, SlotType};
use crate::config::config;
use crate::interpreter::compiled::{self, Leaving};
use crate::stack::Position;
use crate::threads::{Request, offsets};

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
    block: Block,
    state: State,
    parameters: Vec<usize>,
}

impl Join {
    /// Whether all that the join assumes holds in `state`.
    pub fn admits(&self, state: &State) -> bool {
        self.state.iter().zip(state.iter()).all(|(assumed, slot)| {
            !assumed.is_usable() || assumed.facts.meet(slot.facts) == assumed.facts
        })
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

    fn jump_to(&mut self, join: &Join) {
        for (index, slot) in join.state.iter().enumerate() {
            if slot.is_usable() && !slot.is_dirty {
                self.flush_slot(index);
            }
        }
        let values: Vec<_> = join.parameters.iter().map(|&index| self.value(index)).collect();
        self.jump(join.block, &values);
    }

    /// Starts a loop. What it uses stays in registers, and everything else goes to the frame.
    ///
    /// `earlier` is a head of the same loop that has turned out to assume too much.
    pub fn open_loop(
        &mut self,
        scope: &Scope,
        places: &RangeInclusive<u32>,
        earlier: Option<&Join>,
    ) -> Join {
        self.make_all();
        self.state.room = 0;
        let (mut is_read, mut is_written) =
            (vec![false; self.state.len()], vec![false; self.state.len()]);
        is_written[scope.first_operand()..].fill(true);
        for node in places.clone().map(NodeId) {
            match scope.flow.instruction(node) {
                Instruction::Load(_, local) => is_read[scope.base + usize::from(local)] = true,
                Instruction::Store(_, local) | Instruction::Increment(local, _) => {
                    is_written[scope.base + usize::from(local)] = true
                }
                _ => {}
            }
        }
        let mut join =
            Join { block: self.new_block(), state: self.state.clone(), parameters: Vec::new() };
        for (index, slot) in join.state.iter_mut().enumerate().filter(|(_, slot)| slot.is_usable())
        {
            let facts =
                earlier.map_or(slot.facts, |earlier| earlier.state[index].facts.meet(slot.facts));
            *slot = Slot {
                value: None,
                is_dirty: is_written[index],
                facts: if is_written[index] { Facts::default() } else { facts },
                ..*slot
            };
            if (is_read[index] || is_written[index]) && slot.facts.constant.is_none() {
                join.parameters.push(index);
                slot.value =
                    Some(self.function.dfg.append_block_param(join.block, ir_type(slot.kind)));
            }
        }
        self.jump_to(&join);
        self.go_on_from(Edge { block: join.block, state: join.state.clone() });
        join
    }

    /// Polls, and goes round the loop whose head is `node`.
    pub fn repeat(&mut self, scope: &Scope, node: NodeId, head: &Join) {
        let own = self.own_thread();
        let (address, region) = (self.add(own, offsets::REQUESTS), self.regions.vm);
        let requests = self.at().ins().atomic_load(types::I32, region, address);
        let mask = self.int(types::I32, Request::POLL.bits().into());
        let is_requested = match config().deoptimise_every {
            Some(_) => mask,
            None => self.at().ins().band(requests, mask),
        };
        let polling = self.cold_block();
        self.aside(polling, |builder| {
            builder.safepoint(
                scope.site(Position::Exactly(node)),
                Leaving::AfterPoll,
                |builder, header, depth| {
                    let own = builder.own_thread();
                    builder.call_rust(compiled::poll as *const (), &[own, header, depth])
                },
            );
            builder.jump_to(head);
        });
        self.branch_off(is_requested, polling);
        self.jump_to(head);
    }
}
