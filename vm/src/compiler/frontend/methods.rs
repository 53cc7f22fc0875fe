//! The start and the end of a method, compiled or inlined: its frame, its monitor and its result.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Value, types};
use fathom_classfile::{Instruction, Kind, descriptor};

use super::bytecodes::FirstProbe;
use super::graph_builder::{GraphBuilder, Next};
use super::intrinsics;
use super::loops::Worklist;
use crate::code::NodeId;
use crate::compiled::deoptimisation::DeoptReason;
use crate::compiled::queue::EntryKind;
use crate::compiled::scope_map::{InlinedScope, MethodKey};
use crate::compiler::analysis::Scope;
use crate::compiler::helpers;
use crate::compiler::ir::{Region, WORD};
use crate::compiler::lower::monitors::Monitors;
use crate::compiler::lower::{heap, slot_ir_type};
use crate::compiler::state::merge::Edge;
use crate::compiler::state::{Aliases, Budget, Facts, Slot};
use crate::config::config;
use crate::model::{Class, Method};
use crate::stack::Position;

impl GraphBuilder<'_> {
    pub fn translate_root(&mut self, scope: &Scope) {
        let start = match scope.entry {
            EntryKind::Method => NodeId::FIRST,
            EntryKind::Loop(jump) => jump,
            EntryKind::AfterCall(call) => call.next(),
        };
        let (locals, operands) = scope.body.slot_types(start).split_at(scope.layout.locals());
        self.state.extend(locals.iter().copied().map(Slot::in_frame));
        self.state.resize(scope.first_operand(), Slot::UNUSABLE);
        self.state.extend(operands.iter().copied().map(Slot::in_frame));
        if scope.entry == EntryKind::Method {
            self.describe_arguments(scope.body.method());
            intrinsics::try_stub_first(self, scope.body.method());
        }
        for edge in self.translate_body(scope, start) {
            self.resume(edge);
            self.verify_frames(&self.state, 0);
            self.state.budget.store(&mut self.ir);
            let result = if self.state.is_empty() {
                self.ir.int(WORD, 0)
            } else {
                let value = self.value(0);
                self.ir.pack_word(value)
            };
            self.ir.ins().return_(&[result]);
        }
    }

    /// Keeps only the root's arguments, with the values that are in registers and the facts that their declared types give.
    fn describe_arguments(&mut self, method: &Method) {
        self.state.truncate(method.argument_slots().into());
        for (slot, word) in self.state.iter_mut().zip(self.prologue.first_locals) {
            let ty = slot.is_usable().then(|| slot_ir_type(slot.kind));
            slot.value = ty.map(|ty| self.ir.unpack_word(word, ty));
        }
        let mut index = 0;
        if !method.is_static() {
            self.state[0].facts = Facts { is_non_null: true, ..Facts::instance_of(method.class()) };
            index = 1;
        }
        for parameter in descriptor::parameters(method.descriptor()) {
            self.state[index].facts = Facts::declared(parameter, method.class().loader());
            index += usize::from(Kind::of(parameter).slots());
        }
    }

    /// Translates a body whose arguments are on top of the state, and returns the paths that return.
    pub fn translate_body(&mut self, scope: &Scope, start: NodeId) -> Vec<Edge> {
        let caller = self.ir.scope.replace(self.scopes.len() as u32);
        self.scopes.push(InlinedScope { method: MethodKey::of(scope.body.method()), caller });
        let returns = self.translate_blocks(scope, start);
        self.ir.scope = caller;
        returns
    }

    fn translate_blocks(&mut self, scope: &Scope, start: NodeId) -> Vec<Edge> {
        self.depend_on(scope.body);
        self.prologue.note_frame(scope.end_offset());
        self.state.frames += 1;
        let mut worklist = Worklist::default();
        match scope.entry {
            EntryKind::Method => {
                self.state.resize(scope.first_operand(), Slot::UNUSABLE);
                self.enter_method(scope);
                worklist.add(start, self.edge());
            }
            EntryKind::Loop(_) => {
                self.translate_block(scope, start, FirstProbe::HasFired, &mut worklist);
            }
            EntryKind::AfterCall(_) => {
                // As after a poll, the header already names the bytecode at which the interpreter is to arrive.
                let site = scope.site(Position::Exactly(start));
                let Self { ir, state, exits, prologue, .. } = self;
                let exit = exits.exit_after_call(ir, state, site, DeoptReason::AfterPoll, None);
                prologue.refusal = Some(exit);
                worklist.add(start, self.edge());
            }
        }
        loop {
            self.enter_handlers(scope, &mut worklist);
            let Some(node) = self.next_block(scope, &mut worklist) else { return worklist.returns };
            self.translate_block(scope, node, FirstProbe::IsDue, &mut worklist);
        }
    }

    /// The entry's tick is counted last: after a deoptimisation in the prologue, the interpreter counts it.
    fn enter_method(&mut self, scope: &Scope) {
        let is_tick = config().counts_ticks && scope.flow.is_entry_a_tick();
        if is_tick {
            let expiring = self.exit_block(scope, Position::Prologue, DeoptReason::Check);
            let budget = self.state.budget.value(&mut self.ir);
            let is_exhausted = self.ir.compare_with(IntCC::SignedLessThanOrEqual, budget, 0);
            self.ir.branch_if(is_exhausted, expiring);
            self.state.budget = Budget::Held(budget);
        }
        if scope.is_synchronized() {
            self.lock_method(scope);
        }
        if is_tick {
            self.state.budget.count(&mut self.ir);
        }
    }

    pub fn method_return(&mut self, scope: &Scope, base: usize, worklist: &mut Worklist) -> Next {
        if matches!(scope.entry, EntryKind::Loop(_)) {
            return self.deoptimise(scope, DeoptReason::Check);
        }
        let method = scope.body.method();
        if method.is_constructor() && method.class().superclass().is_none() {
            self.deoptimise_if_finalisable(scope);
            if config().counts_ticks {
                self.track_if_reference(scope);
            }
        }
        if scope.is_synchronized() || scope.has_monitor_blocks {
            self.unlock_frame(scope);
        }
        match method.result_kind() {
            Kind::Void => self.state.truncate(scope.base),
            kind => {
                let result = self.copy(base).narrowed(&mut self.ir, kind);
                self.state.replace(scope.base, result);
            }
        }
        self.state.frames -= 1;
        worklist.returns.push(self.edge());
        Next::Stop
    }

    /// The interpreter registers an object for finalisation, when `Object.<init>` returns.
    fn deoptimise_if_finalisable(&mut self, scope: &Scope) {
        let facts = self.state[scope.base].facts;
        if !facts.class.is_some_and(|class| facts.is_exact && !class.has_finalizer()) {
            let object = self.value(scope.base);
            let class = heap::class_of(&mut self.ir, object);
            let has_finalizer =
                self.ir.load(types::I8, Region::Immutable, class, Class::HAS_FINALIZER);
            self.deoptimise_if(scope, has_finalizer);
        }
    }

    /// A recording has to know of each `Reference` that is constructed.
    fn track_if_reference(&mut self, scope: &Scope) {
        let facts = self.state[scope.base].facts;
        let may_be_reference = facts.class.is_none_or(|class| {
            let is_vague = class.is_interface() || class.superclass().is_none();
            let is_reference = |class: &Class| class.is_boot_class("java/lang/ref/Reference");
            is_vague && !facts.is_exact || class.superclass_chain().any(is_reference)
        });
        if may_be_reference {
            let arguments = [self.ir.thread(), self.value(scope.base)];
            self.ir.call2(helpers::track_if_reference, arguments);
        }
    }

    /// `monitorenter` or `monitorexit`.
    pub fn monitor_bytecode(&mut self, scope: &Scope, instruction: Instruction, base: usize) {
        let object = self.non_null(scope, base);
        let failed = self.check_exit(scope);
        match instruction {
            Instruction::MonitorEnter => self.lock(scope, object, failed),
            _ => self.monitors(failed).unlock(object),
        }
        self.state.truncate(base);
    }

    fn lock_method(&mut self, scope: &Scope) {
        let method = scope.body.method();
        let object = if method.is_static() {
            heap::load_root(&mut self.ir, method.class().mirror_root())
        } else {
            self.value(scope.base)
        };
        let contended = self.exit_block(scope, Position::Prologue, DeoptReason::Check);
        self.lock(scope, object, contended);
    }

    fn lock(&mut self, scope: &Scope, object: Value, failed: Block) {
        let frame = self.frame_key(scope);
        self.monitors(failed).lock(object, frame);
    }

    fn unlock_frame(&mut self, scope: &Scope) {
        let frame = self.frame_key(scope);
        let unbalanced = self.check_exit(scope);
        let monitors = self.monitors(unbalanced);
        match (scope.is_synchronized(), scope.has_monitor_blocks) {
            (true, false) => monitors.unlock_method(frame),
            (true, true) => monitors.unlock_method_if_balanced(frame),
            (false, _) => monitors.check_balanced(frame),
        }
    }

    fn frame_key(&mut self, scope: &Scope) -> Value {
        self.ir.add(self.state.base(), scope.header_offset())
    }

    /// For one operation on a monitor, across which no load may be reused.
    fn monitors(&mut self, failed: Block) -> Monitors<'_> {
        self.state.values.invalidate(Aliases::MUTABLE);
        Monitors::new(&mut self.ir, self.thread, failed)
    }
}
