//! Calls: finding the target while compiling where that is possible, and inlining it where that pays.

use std::sync::atomic::Ordering::Relaxed;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};
use fathom_classfile::{Instruction, Kind, descriptor};

use super::builder::{Builder, WORD};
use super::control::Next;
use super::scope::Scope;
use super::state::{Facts, Slot};
use crate::classes::dispatch::{Dispatch, GuardedCall, Selection};
use crate::classes::dynamic::{self, Linkage};
use crate::classes::{Body, Class, Method};
use crate::code::{Insn, Op};
use crate::compiler::leaves;
use crate::interpreter::compiled::Leaving;
use crate::stack::{Position, Site};
use crate::tool::probes;

/// Sizes are counts of bytecodes.
const ALWAYS_INLINED: usize = 14;
const LARGEST_INLINED: usize = 160;
const INLINING_BUDGET: usize = 700;
/// The budget for what is small, or marked by the JDK as meant to be inlined.
const FORCED_BUDGET: usize = 2500;
const DEEPEST: u32 = 10;
const DEEPEST_FORCED: u32 = 28;
/// A receiver class is tested for if it has at least one in so many of a call's samples.
const WORTH_A_TEST: u32 = 5;
const MOST_TESTS: usize = 3;

/// One call bytecode.
#[derive(Clone, Copy)]
pub struct Call<'s> {
    pub scope: &'s Scope,
    /// The index of the first argument.
    pub base: usize,
    pub result: Kind,
    is_hot: bool,
}

impl Builder<'_> {
    pub fn invoke(&mut self, scope: &Scope, instruction: Instruction, base: usize) -> Next {
        let Some(insn) = scope.resolved(self.node) else {
            return self.give_up(scope, Leaving::NeverRun);
        };
        let (runs, calls) = (scope.runs(self.node), scope.body.forms.profile.calls.load(Relaxed));
        let is_hot = runs.saturating_mul(if scope.is_loop_body(self.node) { 16 } else { 5 })
            >= calls.max(256);
        let call = Call { scope, base, result: scope.flow.effect(instruction).result(), is_hot };
        // SAFETY: all the calls that ask keep a method.
        let method = || unsafe { insn.data_as::<Method>() };
        if !matches!(insn.real(), Op::CallStatic | Op::CallLinked | Op::LinkDirect | Op::LinkNative)
        {
            self.check_non_null(scope, base);
        }
        match insn.real() {
            Op::CallStatic | Op::CallDirect => self.call_known(call, method()),
            Op::CallVirtual | Op::CallInterface => self.call_selected(call, method()),
            Op::CallGuarded => {
                // SAFETY: this operation keeps such a call.
                let guarded = unsafe { insn.data_as::<GuardedCall>() };
                self.cast(scope, base, guarded.interface);
                if guarded.slot.is_some() {
                    self.call_selected(call, guarded.method)
                } else {
                    self.call_known(call, guarded.method)
                }
            }
            Op::CallLinked | Op::CallLinkedOn => self.call_linked(call, insn),
            Op::InvokeBasic => match self.constant_object(base).and_then(dynamic::entry_of) {
                Some(entry) => self.call_known(call, entry),
                None => {
                    let handle = self.value(base);
                    self.call_found(call, leaves::entry_of as *const (), &[handle])
                }
            },
            Op::LinkDirect | Op::LinkVirtual => {
                self.call_member(call, insn.real() == Op::LinkVirtual)
            }
            _ => self.give_up(scope, Leaving::Check),
        }
    }

    fn call_linked(&mut self, call: Call, insn: &Insn) -> Next {
        // SAFETY: these operations keep a linkage.
        let linkage = unsafe { insn.data_as::<Linkage>() };
        self.state.extend(linkage.appendix.map(|appendix| self.root_constant(appendix)));
        self.call_known(call, linkage.target)
    }

    /// Calls what the trailing `MemberName` stands for.
    fn call_member(&mut self, call: Call, selects: bool) -> Next {
        let last = self.state.len() - 1;
        let Some(target) = self.constant_object(last).and_then(dynamic::target_of) else {
            let member = self.non_null(call.scope, last);
            let first = if self.state[call.base].kind == crate::code::SlotType::Reference {
                self.value(call.base)
            } else {
                member
            };
            return self.call_found(
                call,
                if selects {
                    leaves::link_virtual as *const ()
                } else {
                    leaves::link_direct as *const ()
                },
                &[first, member],
            );
        };
        if !target.is_static() {
            self.check_non_null(call.scope, call.base);
        }
        if selects { self.call_selected(call, target) } else { self.call_known(call, target) }
    }

    fn call_found(&mut self, call: Call, finder: *const (), arguments: &[Value]) -> Next {
        let method = self.call_rust(finder, arguments);
        self.exit_if_zero(call.scope, method);
        self.call_method(call, method, Facts::default())
    }

    fn call_selected(&mut self, call: Call, resolved: &'static Method) -> Next {
        let (scope, facts) = (call.scope, self.state[call.base].facts);
        let is_certain =
            |target: &&Method| facts.is_exact || matches!(target.dispatch(), Dispatch::Direct);
        let class = facts.class.filter(|class| !class.is_interface()).unwrap_or(resolved.class());
        if let Some(target) = leaves::known_target(class, resolved)
            .filter(is_certain)
            .filter(|_| !class.is_interface())
        {
            return self.call_known(call, target);
        }
        let (receiver, mut edges) = (self.value(call.base), Vec::new());
        let actual = self.class_of(receiver);
        let seen = scope.body.forms.profile.receivers(scope.flow.node(self.node).bci);
        let mut unexplained = seen.total;
        for &(expected, count) in seen
            .classes
            .iter()
            .take(MOST_TESTS)
            .filter(|(_, count)| count * WORTH_A_TEST >= seen.total)
        {
            let is_possible = !expected.is_unloaded() && expected.is_subtype_of(class);
            let target = leaves::known_target(expected, resolved).filter(|_| is_possible);
            let Some(target) = target.filter(|target| {
                self.inlinable(call, target).is_some() || self.is_intrinsic(target)
            }) else {
                continue;
            };
            let (matches, inlined) = (
                self.compare_with(IntCC::Equal, actual, expected.header_word().into()),
                self.new_block(),
            );
            unexplained -= count;
            let other =
                if unexplained * 20 < seen.total { self.cold_block() } else { self.new_block() };
            self.at().ins().brif(matches, inlined, &[], other, &[]);
            self.block = other;
            edges.extend(self.aside(inlined, |builder| {
                builder.learn(Some(receiver), |facts| *facts = Facts::exactly(expected));
                (builder.call_known(call, target) == Next::Continue).then(|| builder.edge())
            }));
        }
        let method = self.select(scope, actual, resolved);
        self.call_method(call, method, result_facts(resolved));
        edges.push(self.edge());
        self.merge(edges);
        Next::Continue
    }

    fn select(&mut self, scope: &Scope, class: Value, resolved: &'static Method) -> Value {
        let fixed = self.regions.fixed;
        match resolved.dispatch() {
            Dispatch::Direct => self.address(resolved),
            Dispatch::Virtual(slot) => {
                let table = self.load(WORD, fixed, class, Class::VIRTUAL_TABLE);
                self.load(WORD, fixed, table, slot as usize * size_of::<usize>())
            }
            Dispatch::Interface => {
                let selection =
                    self.load(WORD, self.regions.vm, class, Class::selection_offset(resolved));
                let (cached, wanted) = (
                    self.load(WORD, fixed, selection, Selection::RESOLVED),
                    self.address(resolved),
                );
                let (misses, search, done) = (
                    self.at().ins().icmp(IntCC::NotEqual, cached, wanted),
                    self.cold_block(),
                    self.new_block(),
                );
                self.branch_off(misses, search);
                let selected = self.load(WORD, fixed, selection, Selection::SELECTED);
                self.jump(done, &[selected]);
                self.block = search;
                let found =
                    self.call_rust(leaves::select_for_interface as *const (), &[class, wanted]);
                self.exit_if_zero(scope, found);
                self.jump(done, &[found]);
                self.block = done;
                self.function.dfg.append_block_param(done, WORD)
            }
        }
    }

    pub fn call_known(&mut self, call: Call, method: &'static Method) -> Next {
        if let Some(next) = self.intrinsic(call, method) {
            return next;
        }
        let Some(body) = self.inlinable(call, method) else {
            return self.call_out_of_line(call, method);
        };
        let mut scope =
            Scope::new(body, call.base, Some(call.scope.site(Position::Within(self.node))));
        scope.is_in_loop = call.scope.is_loop_body(self.node);
        self.inlined_size += scope.flow.len();
        self.state.truncate(call.base + usize::from(method.argument_slots()));
        let node = self.node;
        let returns = self.translate(&scope, crate::code::NodeId::FIRST);
        self.node = node;
        if self.merge(returns) { Next::Continue } else { Next::Stop }
    }

    pub fn call_out_of_line(&mut self, call: Call, method: &'static Method) -> Next {
        let address = self.address(method);
        self.call_method(call, address, result_facts(method))
    }

    fn inlinable(&self, call: Call, method: &'static Method) -> Option<&'static Body> {
        let body = method.existing_body().filter(|body| {
            body.existing_form(crate::code::Form::Fast).is_some()
                || body.existing_form(crate::code::Form::Exact).is_some()
        })?;
        let (size, depth) = (body.flow()?.len(), call.scope.depth());
        let callers = std::iter::successors(call.scope.caller, |site: &&Site| site.caller)
            .map(|site| site.body);
        let recursions = callers.chain([call.scope.body]).filter(|&outer| outer == body).count();
        let is_forced = size <= ALWAYS_INLINED
            || method.has_jdk_annotation("Ljdk/internal/vm/annotation/ForceInline;");
        let is_worth_it = match is_forced {
            true => {
                depth < DEEPEST_FORCED
                    && self.inlined_size + size <= FORCED_BUDGET
                    && recursions <= 2
            }
            false => {
                let is_small =
                    size <= if recursions == 0 { LARGEST_INLINED } else { LARGEST_INLINED / 4 };
                call.is_hot
                    && !self.is_cold(self.block)
                    && is_small
                    && depth < DEEPEST
                    && recursions <= 1
                    && self.inlined_size + size <= INLINING_BUDGET
            }
        };
        let is_allowed = || {
            !probes::are_calls_watched(method.class())
                && !method.has_jdk_annotation("Ljdk/internal/vm/annotation/DontInline;")
        };
        (is_worth_it && is_allowed()).then_some(body)
    }

    /// The arguments go through the frame, where they are the callee's first locals.
    fn call_method(&mut self, call: Call, method: Value, facts: Facts) -> Next {
        self.makes_calls = true;
        let site = call.scope.site(Position::Within(self.node));
        let word = self.safepoint(site, Leaving::AfterCall, |builder, header, depth| {
            let code = builder.load(WORD, builder.regions.vm, method, Method::MACHINE_CODE);
            let first = builder.frame_address(call.base * size_of::<u64>());
            builder.call_address(code, &[first, header, depth, method], WORD)
        });
        match call.result {
            Kind::Void => self.state.truncate(call.base),
            kind => {
                let result = self.result_of_call(word, kind);
                self.replace(call.base, Slot::of(kind, result).knowing(facts));
            }
        }
        Next::Continue
    }
}

fn result_facts(method: &Method) -> Facts {
    Facts::declared(descriptor::result(method.descriptor()), method.class().loader())
}
