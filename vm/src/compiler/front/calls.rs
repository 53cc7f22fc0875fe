//! Calls: finding the target while compiling where that is possible, and inlining it where that pays.

use std::cell::RefCell;
use std::sync::atomic::Ordering::Relaxed;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};
use fathom_classfile::{Instruction, Kind, descriptor};

use super::builder::{Builder, WORD};
use super::control::Next;
use super::merge::Edge;
use super::scope::Scope;
use super::state::{Facts, Slot};
use crate::code::{Insn, NodeId, Op};
use crate::compiled::transitions::DeoptReason;
use crate::compiler::leaves;
use crate::loading::dynamic;
use crate::model::dispatch::{Dispatch, GuardedCall, Selection};
use crate::model::{Class, Linkage, Method};
use crate::runtime::elementary;
use crate::stack::Position;

/// A receiver class is tested for if it has at least one in so many of a call's samples.
const WORTH_A_TEST: u32 = 8;
const MOST_TESTS: usize = 3;
/// After so many setbacks a unit no longer trusts that the profile has seen every receiver.
const TRUSTING_SETBACKS: u32 = 3;

/// One call bytecode.
#[derive(Clone, Copy)]
pub struct Call<'s> {
    pub scope: &'s Scope,
    /// The index of the first argument.
    pub base: usize,
    pub result: Kind,
    pub weight: f32,
    /// Takes the paths on which the result is a constant, if the next bytecode can make use of that.
    decided: Option<&'s RefCell<Vec<Edge>>>,
}

impl Builder<'_> {
    pub fn invoke(
        &mut self,
        scope: &Scope,
        instruction: Instruction,
        base: usize,
        decided: Option<&RefCell<Vec<Edge>>>,
    ) -> Next {
        let Some(insn) = scope.resolved(self.node) else {
            return self.give_up(scope, DeoptReason::Unreached);
        };
        if insn.real() == Op::Elementary {
            // SAFETY: this operation keeps such a function.
            let function =
                self.int(WORD, *unsafe { insn.data_as::<elementary::Function>() } as usize as u64);
            let arguments = [self.value(base), self.value(self.state.len() - 2)];
            let result = self.call_address(function, &arguments, types::F64);
            self.replace(base, Slot::of(Kind::Double, result));
            return Next::Continue;
        }
        if scope.is_rare(self.node) {
            self.function.layout.set_cold(self.block);
        }
        let (result, weight) =
            (scope.flow.effect(instruction).result(), scope.weight_of(self.node));
        let call = Call { scope, base, result, weight, decided };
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
            _ => self.give_up(scope, DeoptReason::Check),
        }
    }

    fn call_linked(&mut self, call: Call, insn: &Insn) -> Next {
        // SAFETY: these operations keep a linkage.
        let linkage = unsafe { insn.data_as::<Linkage>() };
        let class = call.scope.body.method().class();
        let appendix = linkage.appendix.map(|appendix| self.root_constant(appendix, class));
        self.state.extend(appendix);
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
        let class = facts.class.filter(|class| !class.is_interface()).unwrap_or(resolved.class());
        if let Some(target) =
            leaves::known_target(class, resolved).filter(|_| !class.is_interface())
        {
            if facts.is_exact || matches!(target.dispatch(), Dispatch::Direct) {
                return self.call_known(call, target);
            }
            if !target.class().is_interface() && target.has_no_override.rely() {
                self.depend_on(target.body());
                return self.call_known(call, target);
            }
        }
        let (receiver, mut edges) = (self.value(call.base), Vec::new());
        let actual = self.class_of(receiver);
        let seen = scope.body.forms.profile.receivers(scope.flow.node(self.node).bci);
        let (mut unexplained, mut tests) = (seen.total, 0);
        for &(expected, count) in seen
            .classes
            .iter()
            .take(MOST_TESTS)
            .filter(|(_, count)| count * WORTH_A_TEST >= seen.total)
        {
            let is_possible = expected.is_subtype_of(class);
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
            self.unit.depend_on(expected);
            unexplained -= count;
            tests += 1;
            let other =
                if unexplained * 20 < seen.total { self.cold_block() } else { self.new_block() };
            self.at().ins().brif(matches, inlined, &[], other, &[]);
            self.block = other;
            edges.extend(self.aside(inlined, |builder| {
                builder.learn(Some(receiver), |facts| *facts = Facts::exactly(expected));
                (builder.call_known(call, target) == Next::Continue).then(|| builder.edge())
            }));
        }
        let is_trusting = self.root.forms.profile.recompilations.load(Relaxed) < TRUSTING_SETBACKS;
        if tests > 0 && tests == seen.classes.len() && is_trusting {
            self.give_up(scope, DeoptReason::OtherReceiver);
        } else {
            let method = self.select(scope, actual, resolved);
            self.call_method(call, method, result_facts(resolved));
            edges.push(self.edge());
        }
        if self.merge(edges) { Next::Continue } else { Next::Stop }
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
                self.prepare_exit(scope);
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
        let mut scope = Scope::new(
            self.unit,
            body,
            call.base,
            Some(call.scope.site(Position::Within(self.node))),
        );
        scope.weight = call.weight;
        self.inlined_size += scope.flow.len();
        self.state.truncate(call.base + usize::from(method.argument_slots()));
        let (node, was_cold) = (self.node, self.is_cold(self.block));
        let mut returns = self.translate(&scope, NodeId::FIRST);
        self.node = node;
        if !was_cold {
            self.warm_up(&mut returns);
        }
        if let Some(decided) = call.decided {
            decided.borrow_mut().extend(returns.extract_if(.., |edge| edge.ends_in_constant()));
        }
        if self.merge(returns) { Next::Continue } else { Next::Stop }
    }

    pub fn call_out_of_line(&mut self, call: Call, method: &'static Method) -> Next {
        // A handle's lambda form can be replaced, and the old one's class then unloaded.
        self.unit.depend_on(method.class());
        let address = self.address(method);
        self.call_method(call, address, result_facts(method))
    }

    /// The arguments go through the frame, where they are the callee's first locals.
    fn call_method(&mut self, call: Call, method: Value, facts: Facts) -> Next {
        self.makes_calls = true;
        let site = call.scope.site(Position::Within(self.node));
        let word = self.safepoint(site, DeoptReason::AfterCall, |builder, header, depth| {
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
