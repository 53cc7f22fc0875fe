//! The graph builder, which ties the parts of the front end together, and what the rules for all bytecodes
//! share: reading slots, checks, and forking and merging paths.

use std::sync::atomic::Ordering::Relaxed;

use cranelift_codegen::ir::{Block, Value};

use super::exits::{Exits, Top};
use super::loops::LoopLog;
use super::prologue::Prologue;
use super::throws::Caught;
use crate::code::NodeId;
use crate::compiled::CompiledMethod;
use crate::compiled::deoptimisation::DeoptReason;
use crate::compiled::scope_map::InlinedScope;
use crate::compiler::analysis::Scope;
use crate::compiler::analysis::constants::Constants;
use crate::compiler::analysis::inlining::InliningBudget;
use crate::compiler::ir::Emitter;
use crate::compiler::ir::if_conversion::Branch;
use crate::compiler::state::merge::{self, Edge, Join};
use crate::compiler::state::{Expression, FrameState, ObjectId, Operand, Slot};
use crate::heap::Obj;
use crate::model::Body;
use crate::stack::{Position, depth};
use crate::threads::Thread;

/// A case that the profile has not seen, and that is therefore an uncommon trap.
#[derive(Clone, Copy)]
pub enum Speculation {
    /// A direction of a branch, or null at a cast.
    Branch,
    Receiver,
}

/// Whether the current path goes on to the next bytecode.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Next {
    Continue,
    Stop,
}

/// Translates one method, with its inlined callees, to IR. The path that is being translated is the emitter's current
/// block, `state` and `node`.
///
/// A `base` parameter is the slot index of the bytecode's first operand. Methods that take one replace the operands by
/// the result.
pub struct GraphBuilder<'t> {
    pub thread: &'t Thread,
    pub compiled: &'t CompiledMethod,
    pub ir: Emitter,
    pub state: FrameState,
    /// The bytecode that is being translated, in the innermost scope.
    pub node: NodeId,
    pub exits: Exits,
    pub prologue: Prologue,
    pub inlining: InliningBudget,
    pub loops: LoopLog,
    /// The conditional jumps of the bytecode.
    pub branches: Vec<Branch>,
    pub dependencies: Vec<&'static Body>,
    pub scopes: Vec<InlinedScope>,
    pub last_object: ObjectId,
    /// The throws that have yet to reach their handlers.
    pub caught: Vec<Caught>,
}

impl<'t> GraphBuilder<'t> {
    pub fn new(thread: &'t Thread, compiled: &'t CompiledMethod) -> Self {
        let (mut ir, prologue) = Prologue::start();
        Self {
            thread,
            compiled,
            state: FrameState::new(prologue.base),
            node: NodeId::FIRST,
            exits: Exits::new(&mut ir, &prologue, compiled),
            ir,
            prologue,
            inlining: InliningBudget::default(),
            loops: LoopLog::default(),
            branches: Vec::new(),
            dependencies: Vec::new(),
            scopes: Vec::new(),
            last_object: ObjectId::default(),
            caught: Vec::new(),
        }
    }

    /// Has the code invalidated with `body`.
    pub fn depend_on(&mut self, body: &'static Body) {
        if !self.dependencies.contains(&body) {
            self.dependencies.push(body);
        }
    }

    pub fn constants(&self) -> Constants<'t> {
        Constants { thread: self.thread, compiled: self.compiled }
    }

    pub fn constant_object(&self, index: usize) -> Option<Obj<'t>> {
        self.constants().object(self.state[index])
    }

    pub fn value(&mut self, index: usize) -> Value {
        self.state.value(&mut self.ir, index)
    }

    pub fn copy(&mut self, index: usize) -> Slot {
        self.state.copy(&mut self.ir, index)
    }

    pub fn operand(&mut self, index: usize) -> Operand {
        self.state.operand(&mut self.ir, index)
    }

    /// The value of `expression` if it is available, and otherwise the one that `compute` emits.
    pub fn numbered(
        &mut self,
        expression: Expression,
        compute: impl FnOnce(&mut Self) -> Slot,
    ) -> Slot {
        self.state.values.get(expression).unwrap_or_else(|| {
            let slot = compute(self);
            self.state.values.insert(expression, slot);
            slot
        })
    }

    /// Ends the path, and leaves the current bytecode to the interpreter.
    pub fn deoptimise(&mut self, scope: &Scope, reason: DeoptReason) -> Next {
        let site = scope.site(Position::Within(self.node));
        self.exits.deoptimise(&mut self.ir, &mut self.state, site, reason);
        Next::Stop
    }

    /// A cold block that deoptimises from the current state.
    pub fn exit_block(&mut self, scope: &Scope, position: Position, reason: DeoptReason) -> Block {
        self.exits.exit_block(&mut self.ir, &self.state, scope.site(position), reason)
    }

    /// A cold block in which the interpreter runs the current bytecode, for a case that the profile has not seen.
    pub fn uncommon_trap(&mut self, scope: &Scope) -> Block {
        self.exits.limit_dirty_slots(&mut self.ir, &mut self.state);
        self.exit_block(scope, Position::Within(self.node), DeoptReason::Unreached)
    }

    /// False once the method has been recompiled too often. Receivers gain the most, and so are given up last.
    pub fn may_speculate(&self, speculation: Speculation) -> bool {
        let most_recompilations = match speculation {
            Speculation::Branch => 3,
            Speculation::Receiver => 5,
        };
        self.compiled.job.body.forms.profile.recompilations.load(Relaxed) < most_recompilations
    }

    /// See [`Exits::check_exit`].
    pub fn check_exit(&mut self, scope: &Scope) -> Block {
        let site = || scope.site(Position::Within(self.node));
        self.exits.check_exit(&mut self.ir, &mut self.state, site)
    }

    /// Has the interpreter run the current bytecode if `fails` is not zero.
    pub fn deoptimise_if(&mut self, scope: &Scope, fails: Value) {
        let exit = self.check_exit(scope);
        self.ir.branch_if(fails, exit);
    }

    pub fn deoptimise_if_zero(&mut self, scope: &Scope, value: Value) {
        let fails = self.ir.is_zero(value);
        self.deoptimise_if(scope, fails);
    }

    pub fn check_non_null(&mut self, scope: &Scope, index: usize) {
        if !self.state[index].facts.is_non_null {
            let object = self.value(index);
            self.deoptimise_if_zero(scope, object);
            self.state.refine(object, |facts| facts.is_non_null = true);
        }
    }

    /// The value of a slot, after a null check.
    pub fn non_null(&mut self, scope: &Scope, index: usize) -> Value {
        self.check_non_null(scope, index);
        self.value(index)
    }

    /// A safepoint within the current bytecode. See [`Exits::safepoint`].
    pub fn safepoint<R: Copy + Into<Option<Value>>>(
        &mut self,
        scope: &Scope,
        reason: DeoptReason,
        call: impl FnOnce(&mut Emitter, Top) -> R,
    ) -> R {
        let site = scope.site(Position::Within(self.node));
        self.exits.safepoint(&mut self.ir, &mut self.state, site, reason, call)
    }

    /// Translates another path, which starts in `block` with the current state, and then returns to this one.
    pub fn fork<R>(&mut self, block: Block, work: impl FnOnce(&mut Self) -> R) -> R {
        let current = self.edge();
        let exits = self.exits;
        let node = self.node;
        self.ir.switch_to(block);
        let result = work(self);
        self.resume(current);
        self.exits = exits;
        self.node = node;
        result
    }

    /// Like [`GraphBuilder::fork`], for a path that is to be merged later.
    pub fn fork_edge(&mut self, block: Block, work: impl FnOnce(&mut Self)) -> Edge {
        self.fork(block, |builder| {
            work(builder);
            builder.edge()
        })
    }

    /// The current path, to be resumed or merged later.
    pub fn edge(&self) -> Edge {
        Edge { block: self.ir.block(), state: self.state.clone() }
    }

    pub fn resume(&mut self, edge: Edge) {
        self.ir.switch_to(edge.block);
        self.state = edge.state;
        self.exits.forget_check_exit();
    }

    /// Goes on where the edges meet, unless there are none.
    pub fn merge(&mut self, edges: Vec<Edge>) -> Next {
        edges.iter().for_each(|edge| self.verify_frames(&edge.state, edges[0].state.frames));
        let Some(merged) = merge::merge(&mut self.ir, edges) else { return Next::Stop };
        self.resume(merged);
        Next::Continue
    }

    /// Merges the current path with another.
    pub fn merge_with(&mut self, other: Edge) {
        self.merge(vec![self.edge(), other]);
    }

    /// Merges the current path with the one that `slow_path` translates from the block `slow`. The fast path's result
    /// is put in place afterwards, since the slow path starts with the operands.
    pub fn merge_with_slow_path(
        &mut self,
        slow: Block,
        slow_path: impl FnOnce(&mut Self),
        base: usize,
        result: Slot,
    ) {
        let slow = self.fork_edge(slow, slow_path);
        self.state.replace(base, result);
        self.merge_with(slow);
    }

    pub fn jump_to(&mut self, join: &Join) {
        self.verify_frames(&self.state, join.state.frames);
        join.jump_from(&mut self.ir, &mut self.state);
    }

    /// The depth check for inlined calls, which leave no trace at run time: all paths to one place must
    /// have the same number of frames.
    pub fn verify_frames(&self, state: &FrameState, expected: u32) {
        if state.frames != expected {
            let root = self.compiled.job.body;
            depth::report_compiler_mismatch(
                &self.thread.as_stopped(),
                root,
                [state.frames, expected],
            );
        }
    }
}
