//! Calls: devirtualising them where the target can be known, and inlining them where that pays.
//!
//! A target is known from the receiver's facts, from class hierarchy analysis, or behind a test for a
//! class or a method in the profile.

use std::cell::RefCell;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};
use fathom_classfile::{Instruction, Kind, descriptor};

use super::graph_builder::{GraphBuilder, Next, Speculation};
use super::intrinsics;
use super::loops::Worklist;
use crate::code::{Effect, Form, Histogram, Layout, NodeId, SlotType};
use crate::compiled::deoptimisation::DeoptReason;
use crate::compiled::transitions::EntryPoint;
use crate::compiler::analysis::Scope;
use crate::compiler::analysis::inlining::{Account, Candidate};
use crate::compiler::analysis::resolved::CallKind;
use crate::compiler::helpers;
use crate::compiler::ir::{Region, WORD};
use crate::compiler::lower::{dispatch, heap, ir_type};
use crate::compiler::state::merge::{self, Edge};
use crate::compiler::state::{Aliases, Facts, Slot};
use crate::instrument::probes;
use crate::model::dispatch::Dispatch;
use crate::model::{Body, Class, Method};
use crate::runtime::elementary;

/// A receiver class or a target gets a guard if it has at least one in this many of the call's samples.
const GUARDED_SHARE: u32 = 8;
const MOST_GUARDS: usize = 3;
/// A handle's target is inlined only if its guard and all the enclosing ones pass with this probability. Many handles
/// share a lambda form and its profile, so following each target would multiply code that never runs.
const LEAST_CHANCE: f32 = 1.0 / GUARDED_SHARE as f32;
/// The path past a guard is cold if it has fewer than one in this many of the samples.
const COLD_SHARE: u32 = 20;

/// One call bytecode.
#[derive(Clone, Copy)]
pub struct Call<'s> {
    pub scope: &'s Scope<'s>,
    /// The index of the first argument.
    pub base: usize,
    pub result: Kind,
    /// See [`Scope::chance`].
    chance: f32,
    /// Collects the inlined paths that return a constant, if they are to skip the merge.
    constant_returns: Option<&'s RefCell<Vec<Edge>>>,
}

/// The guards that one call has so far.
struct Guards {
    count: usize,
    samples: u32,
    unguarded_samples: u32,
    /// The paths that come back from the call.
    edges: Vec<Edge>,
}

impl Guards {
    fn of<T>(seen: &Histogram<T>) -> Self {
        Self { count: 0, samples: seen.total, unguarded_samples: seen.total, edges: Vec::new() }
    }
}

/// What is common enough for a guard.
fn commonest<T: Copy>(seen: &Histogram<T>) -> impl Iterator<Item = (T, u32)> {
    let is_common = |&(_, count): &(T, u32)| count * GUARDED_SHARE >= seen.total;
    seen.counts.iter().copied().take(MOST_GUARDS).filter(is_common)
}

impl GraphBuilder<'_> {
    /// Where the next bytecode tests or returns the result, each inlined path that returns a constant
    /// gets its own copy of that bytecode (jump threading).
    pub fn invoke(
        &mut self,
        scope: &Scope,
        effect: Effect,
        base: usize,
        worklist: &mut Worklist,
    ) -> Next {
        use Instruction::{IfNull, IfZero};
        let next = self.node.next();
        let is_tested = matches!(scope.flow.instruction(next), IfZero(..) | IfNull(..))
            && !scope.has_probe(next);
        let is_threaded = effect.pushes() == 1 && (is_tested || scope.is_trivial_return(next));
        let threaded = RefCell::default();
        let constant_returns = is_threaded.then_some(&threaded);
        let chance = scope.chance;
        let outcome =
            self.call(Call { scope, base, result: effect.result(), chance, constant_returns });
        for edge in threaded.take() {
            self.fork(edge.block, |builder| {
                builder.resume(edge);
                builder.node = next;
                if builder.bytecode(scope, worklist) == Next::Continue {
                    builder.go_to(scope, next.next(), worklist);
                }
            });
        }
        outcome
    }

    fn call(&mut self, call: Call) -> Next {
        let Call { scope, base, .. } = call;
        let Some(resolved) = scope.resolved(self.node) else {
            return self.deoptimise(scope, DeoptReason::Unreached);
        };
        let kind = resolved.call();
        // The interpreter does not count the runs of an elementary function.
        if !matches!(kind, CallKind::Elementary(_)) && scope.is_rare(self.node) {
            self.ir.make_block_cold();
        }
        if kind.has_receiver() {
            self.check_non_null(scope, base);
        }
        match kind {
            CallKind::Static(method) | CallKind::Direct(method) => self.call_direct(call, method),
            CallKind::Virtual(method) => self.call_virtual(call, method),
            CallKind::Guarded(guarded) => {
                self.check_cast(scope, base, guarded.interface);
                match guarded.slot {
                    Some(_) => self.call_virtual(call, guarded.method),
                    None => self.call_direct(call, guarded.method),
                }
            }
            CallKind::Dynamic(linkage) | CallKind::Polymorphic(linkage) => {
                let keeper = scope.body.method().class();
                let appendix = linkage.appendix.map(|root| self.constants().root(root, keeper));
                self.state.extend(appendix);
                self.call_direct(call, linkage.target)
            }
            CallKind::InvokeBasic => self.invoke_basic(call),
            CallKind::LinkDirect | CallKind::LinkVirtual => self.link_to_member(call, kind),
            CallKind::Elementary(function) => self.call_elementary(call, function),
            CallKind::Other => self.deoptimise(scope, DeoptReason::Check),
        }
    }

    fn call_elementary(&mut self, call: Call, function: elementary::Function) -> Next {
        let arguments = [self.value(call.base), self.value(self.state.len() - 2)];
        let result = self.ir.call2(function, arguments);
        self.state.replace(call.base, Slot::of(Kind::Double, result));
        Next::Continue
    }

    pub fn call_virtual(&mut self, call: Call, resolved: &'static Method) -> Next {
        let facts = self.state[call.base].facts;
        let bound = facts.class.filter(|class| !class.is_interface()).unwrap_or(resolved.class());
        if !bound.is_interface()
            && let Some(target) = helpers::known_target(bound, resolved)
        {
            if facts.is_exact || matches!(target.dispatch(), Dispatch::Direct) {
                return self.call_direct(call, target);
            }
            if !target.class().is_interface() && target.has_no_override.rely() {
                self.depend_on(target.body());
                return self.call_direct(call, target);
            }
        }
        self.call_by_profile(call, resolved, bound)
    }

    /// Inlines the targets for the commonest receivers, each behind a type guard. The receiver is known
    /// to be an instance of `bound`.
    fn call_by_profile(&mut self, call: Call, resolved: &'static Method, bound: &Class) -> Next {
        let scope = call.scope;
        let receiver = self.value(call.base);
        let class = heap::class_of(&mut self.ir, receiver);
        let seen = scope.body.forms.profile.receivers(scope.flow.node(self.node).bci);
        let mut guards = Guards::of(&seen);
        for (expected, count) in commonest(&seen) {
            let target = helpers::known_target(expected, resolved)
                .filter(|_| expected.is_subtype_of(bound))
                .filter(|target| self.is_worth_a_guard(call, target));
            let Some(target) = target else { continue };
            self.compiled.depend_on(expected);
            let matches = self.ir.compare_with(IntCC::Equal, class, expected.header_word().into());
            self.guard(&mut guards, matches, count, |builder| {
                builder.state.refine(receiver, |facts| *facts = Facts::exactly(expected));
                builder.call_direct(call, target)
            });
        }
        let are_all_guarded = guards.count > 0 && guards.count == seen.counts.len();
        if are_all_guarded && self.may_speculate(Speculation::Receiver) {
            self.deoptimise(scope, DeoptReason::OtherReceiver);
        } else {
            let method = self.select(scope, class, resolved);
            self.emit_call(call, method, result_facts(resolved));
            guards.edges.push(self.edge());
        }
        self.merge(guards.edges)
    }

    /// Calls a method that a handle has led to, and inlines the commonest ones, each behind a comparison.
    pub fn call_by_targets(&mut self, call: Call, method: Value) -> Next {
        let scope = call.scope;
        let seen = scope.body.forms.profile.targets(scope.flow.node(self.node).bci);
        let mut guards = Guards::of(&seen);
        for (target, count) in commonest(&seen) {
            let call = Call { chance: call.chance * count as f32 / seen.total as f32, ..call };
            // One target that leads back to itself passes every guard, so its chance sets no limit.
            let is_repeating =
                target.existing_body().is_some_and(|body| scope.recursions(body) > 1);
            if call.chance < LEAST_CHANCE || is_repeating || !self.is_worth_a_guard(call, target) {
                continue;
            }
            self.compiled.depend_on(target.class());
            let expected = self.ir.address(target);
            let matches = self.ir.ins().icmp(IntCC::Equal, method, expected);
            self.guard(&mut guards, matches, count, |builder| {
                builder.forget_argument_types(call);
                builder.call_direct(call, target)
            });
        }
        self.emit_call(call, method, Facts::NONE);
        guards.edges.push(self.edge());
        self.merge(guards.edges)
    }

    /// Handles of many types share a lambda form, and so its profile. A target from there may expect other classes than
    /// these arguments have. Its guard then never passes, but its code is compiled and must not see them.
    fn forget_argument_types(&mut self, call: Call) {
        for index in call.base..self.state.len() {
            if self.state[index].kind == SlotType::Reference {
                self.state[index] = Slot::of(Kind::Reference, self.value(index));
            }
        }
        self.state.values.invalidate(Aliases::MUTABLE);
    }

    fn is_worth_a_guard(&self, call: Call, target: &'static Method) -> bool {
        self.inlinable(call, target).is_some() || intrinsics::exists(self.thread, target)
    }

    /// Branches on `matches`, which was true in `samples` of the profile. `emit` compiles the call for that case, and
    /// the builder goes on with the other.
    fn guard(
        &mut self,
        guards: &mut Guards,
        matches: Value,
        samples: u32,
        emit: impl FnOnce(&mut Self) -> Next,
    ) {
        guards.count += 1;
        guards.unguarded_samples -= samples;
        let guarded = self.ir.new_block();
        let is_rest_rare = guards.unguarded_samples * COLD_SHARE < guards.samples;
        let rest = if is_rest_rare { self.ir.cold_block() } else { self.ir.new_block() };
        self.ir.ins().brif(matches, guarded, &[], rest, &[]);
        self.ir.switch_to(rest);
        let edge =
            self.fork(guarded, |builder| (emit(builder) == Next::Continue).then(|| builder.edge()));
        guards.edges.extend(edge);
    }

    /// Selects the target at run time.
    fn select(&mut self, scope: &Scope, class: Value, resolved: &'static Method) -> Value {
        match resolved.dispatch() {
            Dispatch::Direct => self.ir.address(resolved),
            Dispatch::Virtual(slot) => dispatch::virtual_target(&mut self.ir, class, slot),
            Dispatch::Interface => {
                let unknown = self.check_exit(scope);
                dispatch::interface_target(&mut self.ir, class, resolved, unknown)
            }
        }
    }

    /// Calls a known target: as an intrinsic, inlined, or out of line.
    pub fn call_direct(&mut self, call: Call, method: &'static Method) -> Next {
        if !intrinsics::expand(self, call, method) {
            match self.inlinable(call, method) {
                Some((body, account)) if self.inline(call, body, account) == Next::Stop => {
                    return Next::Stop;
                }
                Some(_) => {}
                None if self.inline_wrapper(call, method) => {}
                None => self.call_out_of_line(call, method),
            }
        }
        // A `VarHandle` drops a result by calling its method as if that had none.
        if call.result == Kind::Void {
            self.state.truncate(call.base);
        }
        Next::Continue
    }

    /// The body to inline, if it has run, the policy allows it, and no tool has to see the call.
    fn inlinable(&self, call: Call, method: &'static Method) -> Option<(&'static Body, Account)> {
        let has_run = |body: &&'static Body| {
            [Form::Fast, Form::Exact].into_iter().any(|form| body.existing_form(form).is_some())
        };
        let body = method.existing_body().filter(has_run)?;
        let kind = call.scope.resolved(self.node).map(|resolved| resolved.call());
        let is_bound = matches!(kind, Some(CallKind::Static(_) | CallKind::Direct(_)));
        let candidate = Candidate {
            size: body.flow()?.len(),
            weight: self.weight_of(call),
            depth: self.state.frames,
            recursions: call.scope.recursions(body),
            is_self_call: is_bound && call.scope.body == body,
            is_forced: method.has_jdk_annotation("Ljdk/internal/vm/annotation/ForceInline;"),
        };
        let account = self.inlining.account_for(candidate)?;
        let is_forbidden = probes::are_calls_watched(method.class())
            || method.has_jdk_annotation("Ljdk/internal/vm/annotation/DontInline;");
        (!is_forbidden).then_some((body, account))
    }

    fn weight_of(&self, call: Call) -> f32 {
        if self.ir.is_in_cold_block() { 0.0 } else { call.scope.weight_of(self.node) }
    }

    fn inline(&mut self, call: Call, body: &'static Body, account: Account) -> Next {
        let node = self.node;
        let was_cold = self.ir.is_in_cold_block();
        let scope = call.scope.inline(node, body, call.base, call.chance);
        self.inlining.spend(account, scope.flow.len());
        // This drops a trailing `MemberName`.
        self.state.truncate(call.base + usize::from(body.method().argument_slots()));
        let mut returns = self.translate_body(&scope, NodeId::FIRST);
        self.node = node;
        if !was_cold {
            merge::leave_cold_code(&mut self.ir, &mut returns);
        }
        if let Some(constant_returns) = call.constant_returns {
            let is_constant = |edge: &mut Edge| {
                edge.state.last().is_some_and(|result| result.constant_bits().is_some())
            };
            constant_returns.borrow_mut().extend(returns.extract_if(.., is_constant));
        }
        self.merge(returns)
    }

    pub fn call_out_of_line(&mut self, call: Call, method: &'static Method) {
        // A handle's lambda form can be replaced, and the old one's class then unloaded.
        self.compiled.depend_on(method.class());
        let address = self.ir.address(method);
        self.emit_call(call, address, result_facts(method));
    }

    /// The arguments are passed in the frame, where they are the callee's first locals.
    pub fn emit_call(&mut self, call: Call, method: Value, result_facts: Facts) {
        self.prologue.note_call();
        let base = self.state.base();
        let [first, second] = [call.base, call.base + 1].map(|index| self.word_at(index));
        let word = self.call_that_may_throw(call.scope, |ir, top| {
            let entry = ir.load(WORD, Region::Vm, method, Method::MACHINE_CODE);
            let arguments = ir.add(base, call.base * Layout::SLOT as usize);
            ir.call_indirect::<EntryPoint>(
                entry,
                [arguments, top.header, top.depth, method, first, second],
            )
        });
        self.finish_call_with(call, word, result_facts);
    }

    /// Replaces the arguments by the result in the word that the callee has returned.
    pub fn finish_call_with(&mut self, call: Call, word: Value, facts: Facts) {
        let result = self.unpack_result(call, word).map(|slot| slot.with_facts(facts));
        self.finish_call(call, result);
    }

    /// The bits of a slot, or zero if it is unusable or past the top.
    fn word_at(&mut self, index: usize) -> Value {
        if !self.state.get(index).is_some_and(|slot| slot.is_usable()) {
            return self.ir.int(WORD, 0);
        }
        let value = self.value(index);
        self.ir.pack_word(value)
    }

    /// The call's result, if it has one, from the word that the callee has returned.
    pub fn unpack_result(&mut self, call: Call, word: Value) -> Option<Slot> {
        let kind = Some(call.result).filter(|&kind| kind != Kind::Void)?;
        Some(Slot::of(kind, self.ir.unpack_word(word, ir_type(kind))))
    }

    /// Replaces the arguments by the result.
    pub fn finish_call(&mut self, call: Call, result: Option<Slot>) {
        match result {
            Some(result) => self.state.replace(call.base, result),
            None => self.state.truncate(call.base),
        }
    }
}

pub fn result_facts(method: &Method) -> Facts {
    Facts::declared(descriptor::result(method.descriptor()), method.class().loader())
}
