//! Loops: their heads, their polls, and the peeling of the first turn.
//!
//! A loop's *first* head assumes nothing about memory. If a turn reaches its end with no safepoint, and
//! has loaded or checked something that the next would find unchanged, the body is translated again
//! from a *steady* head, which assumes all that. A poll that stops leads back to the first head, so no
//! assumption outlives a collection, or a write by a debugger.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use cranelift_codegen::ir::{InstBuilder, Value, types};
use fathom_classfile::Instruction;
use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::merge::{Edge, Join};
use super::recall::Recall;
use super::scope::Scope;
use super::state::{Facts, Slot, ir_type};
use super::vector::Candidate;
use crate::code::NodeId;
use crate::compiled::transitions;
use crate::compiled::transitions::DeoptReason;
use crate::config::config;
use crate::stack::Position;
use crate::threads::{Request, offsets};

/// In Cranelift's instructions. A longer turn gains too little from being there twice.
const LONGEST_PEELED_TURN: usize = 1200;
/// A unit of more instructions takes long enough to compile as it is.
const LARGEST_PEELING_UNIT: usize = 30_000;

/// The paths of one scope that are still open.
#[derive(Default)]
pub struct Paths {
    /// Taken in bytecode order, so that all forward jumps to a place are known when it is reached.
    pub pending: BTreeMap<NodeId, Vec<Edge>>,
    loops: FxHashMap<NodeId, Loop>,
    /// The head of the loop that is being peeled, and the ends of its first turn.
    peeled: Option<(NodeId, Vec<Edge>)>,
    /// Each has the result in place of the frame.
    pub returns: Vec<Edge>,
}

struct Loop {
    first: Join,
    steady: Option<Join>,
    /// By slot.
    is_written: Vec<bool>,
    /// How far the unit had come at the first head.
    start: Progress,
}

#[derive(Clone, Copy)]
struct Progress {
    loops: usize,
    instructions: usize,
    inlined_size: usize,
}

impl Builder<'_> {
    /// Goes on at the next open place of the scope, and gives that.
    pub fn take_path(&mut self, scope: &Scope, paths: &mut Paths) -> Option<NodeId> {
        let next = paths.pending.first_key_value().map(|(node, _)| node.0);
        let is_turn_over = |(head, _): &mut (NodeId, _)| {
            next.is_none_or(|next| !scope.loops[head].contains(&next))
        };
        if let Some((node, edges)) = paths.peeled.take_if(is_turn_over) {
            self.merge(edges);
            let open = paths.loops.get_mut(&node).expect("it has had a turn");
            // An early way round was judged before the rest of the turn was known.
            if self.is_worth_peeling(open) {
                self.open_steady_head(open);
                return Some(node);
            }
            self.start_over(scope, node, open);
        }
        let (node, mut edges) = paths.pending.pop_first()?;
        if scope.is_plain_return(node) && edges.len() > 1 {
            paths.pending.insert(node, edges.split_off(1));
        }
        if let Some(places) = scope.loops.get(&node) {
            if let Some((_, ends)) = paths.peeled.take_if(|(head, _)| *head == node) {
                edges.extend(ends);
            }
            self.merge(edges);
            self.narrow(scope, node);
            let opened = self.open_loop(scope, places, paths.loops.get(&node));
            paths.loops.insert(node, opened);
        } else {
            self.merge(edges);
        }
        Some(node)
    }

    pub fn go_to(&mut self, scope: &Scope, target: NodeId, paths: &mut Paths) {
        self.narrow(scope, target);
        let Some(open) = paths.loops.get(&target).filter(|open| open.first.admits(&self.state))
        else {
            return paths.pending.entry(target).or_default().push(self.edge());
        };
        let is_free = paths.peeled.as_ref().is_none_or(|(head, _)| *head == target);
        match &open.steady {
            None if is_free && self.is_worth_peeling(open) => {
                paths.peeled.get_or_insert((target, Vec::new())).1.push(self.edge());
            }
            Some(steady) if steady.admits(&self.state) => {
                let poll = self.poll(scope, target, &open.first);
                self.jump_to(steady);
                self.vector_candidates.push(Candidate {
                    head: steady.block,
                    latch: self.block,
                    poll,
                });
            }
            _ => self.start_over(scope, target, open),
        }
    }

    fn start_over(&mut self, scope: &Scope, node: NodeId, open: &Loop) {
        self.poll(scope, node, &open.first);
        self.jump_to(&open.first);
    }

    fn progress(&self) -> Progress {
        Progress {
            loops: self.loops,
            instructions: self.function.dfg.num_insts(),
            inlined_size: self.inlined_size,
        }
    }

    fn is_worth_peeling(&self, open: &Loop) -> bool {
        let now = self.progress();
        now.loops == open.start.loops
            && now.instructions - open.start.instructions <= LONGEST_PEELED_TURN
            && now.instructions <= LARGEST_PEELING_UNIT
            && !self.is_cold(self.block)
            && !self.invariants(open).is_empty()
    }

    fn invariants(&self, open: &Loop) -> Recall {
        let unwritten = self.state.iter().zip(&open.is_written).filter(|(_, written)| !**written);
        self.state.recall.invariants(unwritten.filter_map(|(slot, _)| slot.value).collect())
    }

    /// Starts a loop. What it uses stays in registers, and everything else goes to the frame.
    ///
    /// `earlier` is the same loop with a first head that has turned out to assume too much.
    fn open_loop(
        &mut self,
        scope: &Scope,
        places: &RangeInclusive<u32>,
        earlier: Option<&Loop>,
    ) -> Loop {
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
        let first = self.open_head(Recall::default(), |index, slot| {
            let facts = match earlier {
                _ if is_written[index] => Facts::default(),
                Some(earlier) => earlier.first.state[index].facts.meet(slot.facts),
                None => slot.facts,
            };
            *slot = Slot { value: None, is_dirty: is_written[index], facts, ..*slot };
            (is_read[index] || is_written[index]) && facts.constant.is_none()
        });
        self.loops += 1;
        Loop { first, steady: None, is_written, start: self.progress() }
    }

    fn open_steady_head(&mut self, open: &mut Loop) {
        // The second turn is to inline what the first did.
        self.inlined_size = open.start.inlined_size;
        open.steady = Some(self.open_head(self.invariants(open), |index, slot| {
            slot.is_dirty = open.is_written[index];
            if slot.is_dirty {
                slot.facts = Facts::default();
            }
            slot.is_dirty
        }));
    }

    /// `assume` weakens what is known of each usable slot, and says whether it is a parameter.
    fn open_head(&mut self, recall: Recall, assume: impl Fn(usize, &mut Slot) -> bool) -> Join {
        self.make_all();
        self.state.room = 0;
        let mut join =
            Join { block: self.new_block(), state: self.state.clone(), parameters: Vec::new() };
        join.state.recall = recall;
        for (index, slot) in join.state.iter_mut().enumerate() {
            if slot.is_usable() && assume(index, slot) {
                join.parameters.push(index);
                slot.value =
                    Some(self.function.dfg.append_block_param(join.block, ir_type(slot.kind)));
            }
        }
        self.jump_to(&join);
        (self.block, self.state, self.check_exit) = (join.block, join.state.clone(), None);
        join
    }

    /// Not zero if the thread has been asked to stop.
    pub fn is_poll_requested(&mut self) -> Value {
        let own = self.own_thread();
        let (address, region) = (self.add(own, offsets::REQUESTS), self.regions.vm);
        let requests = self.at().ins().atomic_load(types::I32, region, address);
        let mask = self.int(types::I32, Request::POLL.bits().into());
        self.at().ins().band(requests, mask)
    }

    /// Polls on the way to the head at `node`, and gives the condition that it tests.
    fn poll(&mut self, scope: &Scope, node: NodeId, first: &Join) -> Value {
        let is_requested = match config().deoptimise_every {
            Some(_) => self.int(types::I32, 1),
            None => self.is_poll_requested(),
        };
        let polling = self.cold_block();
        self.aside(polling, |builder| {
            builder.safepoint(
                scope.site(Position::Exactly(node)),
                DeoptReason::AfterPoll,
                |builder, header, depth| {
                    let own = builder.own_thread();
                    builder.call_rust(transitions::poll as *const (), &[own, header, depth])
                },
            );
            builder.jump_to(first);
        });
        self.branch_off(is_requested, polling);
        is_requested
    }
}
