//! The order in which blocks are translated, and loops: their headers, their polls and loop peeling.
//!
//! A loop's *entry header* assumes nothing about memory. If an iteration reaches the back edge with no
//! safepoint, and has loaded or checked something invariant, it counts as peeled: the body is translated
//! again from a *main header*, where those values are available. That hoists them out of the loop. A poll
//! that stops goes back to the entry header, so nothing hoisted outlives a collection or a debugger's write.
//! The same holds for a tick that expires the budget, during which other threads run.
//!
//! The main header of a long loop also gets a strip exit, which leads to the entry header too (`ir::strip_mining`).

use std::collections::BTreeMap;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Value, types};
use rustc_hash::FxHashMap;

use super::graph_builder::GraphBuilder;
use crate::code::{NodeId, SlotType};
use crate::compiled::deoptimisation::DeoptReason;
use crate::compiled::transitions::{Caller, TopHeader};
use crate::compiled::vm_calls;
use crate::compiler::analysis::Scope;
use crate::compiler::analysis::inlining::InliningBudget;
use crate::compiler::ir::strip_mining::StripExit;
use crate::compiler::ir::vector::Candidate;
use crate::compiler::lower::thread;
use crate::compiler::state::merge::{Edge, Join};
use crate::compiler::state::{Facts, FrameState, Slot, ValueTable};
use crate::config::config;
use crate::stack::Position;

/// In IR instructions. A longer iteration gains too little from being there twice.
const LONGEST_PEELED_ITERATION: usize = 1200;
/// In IR instructions. A larger function takes long enough to compile without more peeling.
const LARGEST_PEELING_FUNCTION: usize = 30_000;

/// The loops of all scopes so far.
#[derive(Default)]
pub struct LoopLog {
    opened: usize,
    /// The back edges to main headers.
    pub candidates: Vec<Candidate>,
    pub strip_exits: Vec<StripExit>,
}

/// The open paths of one scope.
#[derive(Default)]
pub struct Worklist {
    /// By target. They are taken in bytecode order, so all forward jumps to a block are known by then.
    pending: BTreeMap<NodeId, Vec<Edge>>,
    /// By header.
    loops: FxHashMap<NodeId, Loop>,
    /// The header of the loop that is being peeled, and the back edges of its first iteration.
    peeling: Option<(NodeId, Vec<Edge>)>,
    /// Each has the result in place of the scope's frame.
    pub returns: Vec<Edge>,
}

impl Worklist {
    pub fn add(&mut self, target: NodeId, edge: Edge) {
        self.pending.entry(target).or_default().push(edge);
    }

    pub fn has_paths_to(&self, node: NodeId) -> bool {
        self.pending.contains_key(&node)
    }

    fn loop_admitting(&self, header: NodeId, state: &FrameState) -> Option<&Loop> {
        self.loops.get(&header).filter(|open| open.entry_header.admits(state))
    }

    /// The loop that is being peeled, once no pending path is left inside it.
    fn take_peeled(&mut self, scope: &Scope) -> Option<(NodeId, Vec<Edge>)> {
        let next = self.pending.keys().next().copied();
        self.peeling
            .take_if(|(header, _)| next.is_none_or(|next| !scope.loops.contains(*header, next)))
    }
}

struct Loop {
    entry_header: Join,
    main_header: Option<Join>,
    /// By slot.
    is_written: Vec<bool>,
    /// How far the compilation had come at the entry header.
    start: Progress,
}

#[derive(Clone, Copy)]
struct Progress {
    loops: usize,
    instructions: usize,
    inlining: InliningBudget,
}

impl GraphBuilder<'_> {
    /// Merges the paths to the scope's next block, and returns its first bytecode.
    pub fn next_block(&mut self, scope: &Scope, worklist: &mut Worklist) -> Option<NodeId> {
        if let Some((header, back_edges)) = worklist.take_peeled(scope) {
            self.merge(back_edges);
            let open = worklist.loops.get_mut(&header).expect("the loop is open");
            // Ask again whether peeling pays, now that the back edges are merged.
            if self.is_worth_peeling(open) {
                self.open_main_header(open);
                self.add_strip_exit(scope, header, open);
                return Some(header);
            }
            self.jump_to_entry_header(scope, header, open);
        }
        let (node, mut edges) = worklist.pending.pop_first()?;
        if scope.is_trivial_return(node) && edges.len() > 1 {
            worklist.pending.insert(node, edges.split_off(1));
        }
        if let Some((_, back_edges)) = worklist.peeling.take_if(|(header, _)| *header == node) {
            edges.extend(back_edges);
        }
        self.merge(edges);
        if scope.loops.is_header(node) {
            self.drop_unusable_locals(scope, node);
            let opened = self.open_loop(scope, node, worklist.loops.get(&node));
            worklist.loops.insert(node, opened);
        }
        Some(node)
    }

    /// Ends the current path with a jump that the current bytecode takes.
    pub fn jump(&mut self, scope: &Scope, target: NodeId, worklist: &mut Worklist) {
        self.drop_unusable_locals(scope, target);
        let is_tick = config().counts_ticks && target <= self.node;
        let has_expired = is_tick.then(|| self.count_tick(scope, target, worklist));
        self.end_path(scope, target, has_expired, worklist);
    }

    /// Ends the current path, which falls through or throws to `target`.
    pub fn go_to(&mut self, scope: &Scope, target: NodeId, worklist: &mut Worklist) {
        self.drop_unusable_locals(scope, target);
        self.end_path(scope, target, None, worklist);
    }

    /// `has_expired` is the condition that the path's tick has tested, if it has just counted one.
    fn end_path(
        &mut self,
        scope: &Scope,
        target: NodeId,
        has_expired: Option<Value>,
        worklist: &mut Worklist,
    ) {
        let open = worklist.loop_admitting(target, &self.state);
        // A back edge that breaks the header's assumptions is queued too, and the loop is opened again.
        let Some(open) = open else { return worklist.add(target, self.edge()) };
        let may_peel = worklist.peeling.as_ref().is_none_or(|(header, _)| *header == target);
        match &open.main_header {
            None if may_peel && self.is_worth_peeling(open) => {
                worklist.peeling.get_or_insert((target, Vec::new())).1.push(self.edge());
            }
            Some(main) if main.admits(&self.state) => {
                let poll = self.poll(scope, target, &open.entry_header);
                self.jump_to(main);
                let poll = if config().counts_ticks { has_expired } else { poll };
                let candidate =
                    |poll| Candidate { header: main.block, latch: self.ir.block(), poll };
                self.loops.candidates.extend(poll.map(candidate));
            }
            _ => self.jump_to_entry_header(scope, target, open),
        }
    }

    /// Forgets the locals that the reference map at `node` leaves out, as the collector does not update them.
    fn drop_unusable_locals(&mut self, scope: &Scope, node: NodeId) {
        let kinds = scope.body.slot_types(node).iter().take(scope.layout.locals());
        for (slot, &kind) in self.state[scope.base..].iter_mut().zip(kinds) {
            if kind == SlotType::Unusable {
                *slot = Slot::UNUSABLE;
            }
        }
    }

    fn jump_to_entry_header(&mut self, scope: &Scope, header: NodeId, open: &Loop) {
        self.poll(scope, header, &open.entry_header);
        self.jump_to(&open.entry_header);
    }

    fn progress(&self) -> Progress {
        Progress {
            loops: self.loops.opened,
            instructions: self.ir.instruction_count(),
            inlining: self.inlining,
        }
    }

    /// Only innermost loops are peeled, or the code would double with each level.
    fn is_worth_peeling(&self, open: &Loop) -> bool {
        let now = self.progress();
        now.loops == open.start.loops
            && now.instructions - open.start.instructions <= LONGEST_PEELED_ITERATION
            && now.instructions <= LARGEST_PEELING_FUNCTION
            && !self.ir.is_in_cold_block()
            && !self.invariants(open).is_empty()
    }

    fn invariants(&self, open: &Loop) -> ValueTable {
        let unwritten = self.state.iter().zip(&open.is_written).filter(|(_, written)| !**written);
        self.state.values.invariants(unwritten.filter_map(|(slot, _)| slot.value).collect())
    }

    /// Starts a loop. The slots that it uses stay in registers, and all others are left in the frame.
    ///
    /// `earlier` is the same loop with an entry header that has turned out to assume too much.
    fn open_loop(&mut self, scope: &Scope, header: NodeId, earlier: Option<&Loop>) -> Loop {
        let locals = scope.loops.local_use(scope.flow, header);
        let by_slot = |by_local: &[bool]| {
            let mut by_slot = vec![false; self.state.len()];
            by_slot[scope.base..][..by_local.len()].copy_from_slice(by_local);
            by_slot
        };
        let is_read = by_slot(&locals.is_read);
        let mut is_written = by_slot(&locals.is_written);
        is_written[scope.first_operand()..].fill(true);
        let entry_header = self.open_header(ValueTable::default(), |index, slot| {
            let facts = match earlier {
                _ if is_written[index] => Facts::NONE,
                Some(earlier) => earlier.entry_header.state[index].facts.meet(slot.facts),
                None => slot.facts,
            };
            *slot = Slot { value: None, is_dirty: is_written[index], facts, ..*slot };
            (is_read[index] || is_written[index]) && facts.constant.is_none()
        });
        self.loops.opened += 1;
        Loop { entry_header, main_header: None, is_written, start: self.progress() }
    }

    fn open_main_header(&mut self, open: &mut Loop) {
        // The main loop is to inline what the peeled iteration did.
        self.inlining = open.start.inlining;
        let header = self.open_header(self.invariants(open), |index, slot| {
            slot.is_dirty = open.is_written[index];
            if slot.is_dirty {
                slot.facts = Facts::NONE;
            }
            slot.is_dirty
        });
        open.main_header = Some(header);
    }

    /// `-XX:DeoptimiseEvery` needs the poll of every iteration.
    fn add_strip_exit(&mut self, scope: &Scope, header: NodeId, open: &Loop) {
        if config().deoptimise_every.is_none() && scope.is_long_loop(header) {
            let exit = self.ir.cold_block();
            self.fork(exit, |builder| builder.jump_to_entry_header(scope, header, open));
            self.loops.strip_exits.push(StripExit::emit(&mut self.ir, exit));
        }
    }

    /// Goes on in a new header. See [`Join::loop_header`].
    fn open_header(
        &mut self,
        values: ValueTable,
        assume: impl Fn(usize, &mut Slot) -> bool,
    ) -> Join {
        let header = Join::loop_header(&mut self.ir, &mut self.state, values, assume);
        self.jump_to(&header);
        self.resume(Edge { block: header.block, state: header.state.clone() });
        header
    }

    /// Emits the safepoint poll of a back edge to `header`, and returns the condition that it tests. Code that
    /// counts ticks needs none, as it polls at each expiry.
    fn poll(&mut self, scope: &Scope, header: NodeId, entry_header: &Join) -> Option<Value> {
        let is_requested = match config().deoptimise_every {
            Some(_) => self.ir.int(types::I32, 1),
            None if config().counts_ticks => return None,
            None => thread::is_poll_requested(&mut self.ir),
        };
        let polling = self.ir.cold_block();
        self.fork(polling, |builder| {
            builder.stop_at(scope, header, vm_calls::poll);
            builder.jump_to(entry_header);
        });
        self.ir.branch_if(is_requested, polling);
        Some(is_requested)
    }

    /// Counts a backward jump to `header`, and returns the condition that it has expired the budget.
    fn count_tick(&mut self, scope: &Scope, header: NodeId, worklist: &mut Worklist) -> Value {
        let left = self.state.budget.count(&mut self.ir);
        let has_expired = self.ir.compare_with(IntCC::SignedLessThan, left, 0);
        let expiring = self.ir.cold_block();
        self.fork(expiring, |builder| {
            builder.stop_at(scope, header, vm_calls::expire);
            match worklist.loop_admitting(header, &builder.state) {
                Some(open) => builder.jump_to(&open.entry_header),
                None => worklist.add(header, builder.edge()),
            }
        });
        self.ir.branch_if(has_expired, expiring);
        has_expired
    }

    /// A safepoint before the bytecode at `header`.
    fn stop_at(
        &mut self,
        scope: &Scope,
        header: NodeId,
        call: extern "C" fn(Caller, TopHeader, usize),
    ) {
        let Self { ir, state, exits, .. } = self;
        let site = scope.site(Position::Exactly(header));
        exits.safepoint(ir, state, site, DeoptReason::AfterPoll, |ir, top| {
            let thread = ir.thread();
            ir.call3(call, [thread, top.header, top.depth]);
            None
        });
    }
}
