//! The walk over a body's bytecode, and the bytecodes that move values or control.

use std::cell::RefCell;

use cranelift_codegen::ir::{InstBuilder, Value};
use fathom_classfile::{Instruction, Kind, descriptor};

use super::branches::Test;
use super::builder::{Builder, WORD};
use super::loops::Paths;
use super::merge::Edge;
use super::scope::Scope;
use super::state::{Facts, Slot};
use crate::code::{Effect, NodeId, SlotType};
use crate::compiled::transitions::DeoptReason;
use crate::model::Body;
use crate::stack::Position;

/// Whether control goes on to the next bytecode.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Next {
    Continue,
    Stop,
}

impl Builder<'_> {
    pub fn translate_root(&mut self, body: &'static Body, entry: Option<NodeId>) {
        let (mut scope, start) =
            (Scope::new(self.unit, body, 0, None), entry.unwrap_or(NodeId::FIRST));
        (scope.is_adopted, scope.weight) = (entry.is_some(), scope.weight_as_root());
        let (locals, operands) = body.slot_types(start).split_at(scope.layout.locals());
        *self.state = locals.iter().map(|&kind| Slot::in_frame(kind)).collect();
        self.state.resize(scope.first_operand(), Slot::UNUSABLE);
        self.state.extend(operands.iter().map(|&kind| Slot::in_frame(kind)));
        if entry.is_none() {
            self.state.truncate(body.method().argument_slots().into());
            self.describe_arguments(body);
        }
        for edge in self.translate(&scope, start) {
            self.merge(vec![edge]);
            self.verify_frames(0);
            let result = if self.state.is_empty() { self.int(WORD, 0) } else { self.result_bits() };
            self.at().ins().return_(&[result]);
        }
    }

    fn describe_arguments(&mut self, body: &'static Body) {
        let (method, mut index) = (body.method(), 0);
        if !method.is_static() {
            self.state[0].facts = Facts { is_non_null: true, ..Facts::instance_of(method.class()) };
            index = 1;
        }
        for parameter in descriptor::parameters(method.descriptor()) {
            self.state[index].facts = Facts::declared(parameter, method.class().loader());
            index += usize::from(Kind::of(parameter).slots());
        }
    }

    fn result_bits(&mut self) -> Value {
        let value = self.value(0);
        let whole = self.as_integer(value);
        if self.function.dfg.value_type(whole) == WORD {
            whole
        } else {
            self.at().ins().uextend(WORD, whole)
        }
    }

    /// Translates a body whose arguments are on top of the state, and gives its returns.
    pub fn translate(&mut self, scope: &Scope, start: NodeId) -> Vec<Edge> {
        self.depend_on(scope.body);
        self.state.frames += 1;
        self.extent = self.extent.max(scope.base * size_of::<u64>() + scope.layout.size as usize);
        if !scope.is_adopted {
            self.state.resize(scope.first_operand(), Slot::UNUSABLE);
            self.enter_method_monitor(scope);
        }
        let mut paths = Paths::default();
        if scope.is_adopted {
            // The interpreter has fired the probe of the jump that it enters at.
            self.run_from(scope, start, &mut paths, false);
        } else {
            paths.pending.insert(start, vec![self.edge()]);
        }
        loop {
            self.land_exceptions(scope, &mut paths);
            let Some(node) = self.take_path(scope, &mut paths) else { return paths.returns };
            self.run_from(scope, node, &mut paths, true);
        }
    }

    pub fn depend_on(&mut self, body: &'static Body) {
        if !self.bodies.contains(&body) {
            self.bodies.push(body);
        }
    }

    fn run_from(
        &mut self,
        scope: &Scope,
        mut node: NodeId,
        paths: &mut Paths,
        mut fires_probe: bool,
    ) {
        loop {
            (self.node, self.check_exit) = (node, None);
            if fires_probe && scope.has_probe(node) && self.probe(scope) == Next::Stop {
                return;
            }
            if self.bytecode(scope, paths) == Next::Stop {
                return;
            }
            (node, fires_probe) = (self.node.next(), true);
            if scope.flow.node(node).is_target || paths.pending.contains_key(&node) {
                return self.go_to(scope, node, paths);
            }
        }
    }

    /// Leaves the current bytecode to the interpreter.
    pub fn give_up(&mut self, scope: &Scope, why: DeoptReason) -> Next {
        self.exit(scope, Position::Within(self.node), why);
        Next::Stop
    }

    fn bytecode(&mut self, scope: &Scope, paths: &mut Paths) -> Next {
        use Instruction as I;
        let (node, instruction) = (self.node, scope.flow.instruction(self.node));
        let effect = scope.flow.effect(instruction);
        let base = self.state.len() - usize::from(effect.pops());
        let local = |index: u16| scope.base + usize::from(index);
        if let (Some(bits), Effect::Compute(_, kind)) = (scope.flow.constant(instruction), effect) {
            self.replace(base, Slot::bits(kind, bits));
            return Next::Continue;
        }
        match instruction {
            I::Nop => {}
            I::Load(_, index) => {
                let slot = self.copy(local(index));
                self.replace(base, slot);
            }
            I::Store(_, index) => self.store_local(scope, local(index), base),
            I::Increment(index, amount) => {
                let value = self.value(local(index));
                self.state[local(index)] = Slot::of(Kind::Int, self.add(value, amount as usize));
            }
            I::Pop
            | I::Pop2
            | I::Dup
            | I::DupX1
            | I::DupX2
            | I::Dup2
            | I::Dup2X1
            | I::Dup2X2
            | I::Swap => {
                let Effect::Shuffle(_, order) = effect else {
                    unreachable!("these only move slots")
                };
                let place = |(to, &from): (usize, &usize)| {
                    if to == from { self.state[base + from] } else { self.copy(base + from) }
                };
                let moved: Vec<_> = order.iter().enumerate().map(place).collect();
                self.state.splice(base.., moved);
            }
            I::CompareLongs | I::CompareLess(_) | I::CompareGreater(_) => {
                let next = node.next();
                match scope.flow.instruction(next) {
                    I::IfZero(condition, bci)
                        if !scope.flow.node(next).is_target && !scope.has_probe(next) =>
                    {
                        let test = self.fused_test(instruction, condition, base);
                        self.node = next;
                        return self.branch(scope, Test::Computed(test), base, bci, paths);
                    }
                    _ => self.three_way(instruction, base),
                }
            }
            I::IfZero(condition, bci) | I::IfNull(condition, bci) => {
                let zero = Slot { kind: self.state[base].kind, ..Slot::bits(Kind::Long, 0) };
                self.state.push(zero);
                let test = self.test(condition, base);
                return self.branch(scope, test, base, bci, paths);
            }
            I::IfInts(condition, bci) | I::IfRefs(condition, bci) => {
                let test = self.test(condition, base);
                return self.branch(scope, test, base, bci, paths);
            }
            I::Goto(bci) => return self.branch(scope, Test::Known(true), base, bci, paths),
            I::Jsr(_) | I::Ret(_) => {
                self.state.extend((effect.pushes() > 0).then(|| Slot::bits(Kind::Int, 0)));
                self.go_to(scope, scope.flow.subroutine_target(node), paths);
                return Next::Stop;
            }
            I::Switch => return self.switch(scope, base, paths),
            I::Return(_) => return self.leave_method(scope, base, paths),
            I::Throw => return self.throw(scope, base),
            I::Binary(..) | I::Negate(_) | I::Convert(..) => {
                self.arithmetic(scope, instruction, base)
            }
            I::Invoke(..) | I::InvokeDynamic(_) => {
                return self.call(scope, instruction, base, paths);
            }
            _ => return self.object_bytecode(scope, instruction, base),
        }
        Next::Continue
    }

    /// Where an inlined callee returns a constant that is tested at once, that path needs no test.
    fn call(
        &mut self,
        scope: &Scope,
        instruction: Instruction,
        base: usize,
        paths: &mut Paths,
    ) -> Next {
        use Instruction as I;
        let (next, decided) = (self.node.next(), RefCell::default());
        let is_tested = matches!(scope.flow.instruction(next), I::IfZero(..) | I::IfNull(..))
            && !scope.has_probe(next);
        let is_used = scope.flow.effect(instruction).pushes() == 1
            && (is_tested || scope.is_plain_return(next));
        let outcome = self.invoke(scope, instruction, base, is_used.then_some(&decided));
        self.aside(self.block, |builder| {
            for edge in decided.take() {
                builder.go_on_from(edge);
                builder.node = next;
                if builder.bytecode(scope, paths) == Next::Continue {
                    builder.go_to(scope, next.next(), paths);
                }
            }
        });
        outcome
    }

    fn store_local(&mut self, scope: &Scope, local: usize, base: usize) {
        for offset in 0..self.state.len() - base {
            self.state[local + offset] = self.copy(base + offset);
        }
        if local > scope.base
            && matches!(self.state[local - 1].kind, SlotType::Long | SlotType::Double)
        {
            self.state[local - 1] = Slot::UNUSABLE;
        }
        self.state.truncate(base);
    }

    fn enter_method_monitor(&mut self, scope: &Scope) {
        let method = scope.body.method();
        if method.access().is_synchronized() {
            let object = if method.is_static() {
                self.root_value(method.class().mirror_root())
            } else {
                self.value(scope.base)
            };
            let is_locked = self.lock(scope, object);
            let (is_contended, exit) = (self.is_zero(is_locked), self.cold_block());
            self.aside(exit, |builder| builder.exit(scope, Position::Prologue, DeoptReason::Check));
            self.branch_off(is_contended, exit);
        }
    }

    fn leave_method(&mut self, scope: &Scope, base: usize, paths: &mut Paths) -> Next {
        let method = scope.body.method();
        if scope.is_adopted {
            return self.give_up(scope, DeoptReason::Check);
        }
        if method.is_constructor() && method.class().superclass().is_none() {
            self.exit_if_finalizable(scope);
        }
        if method.access().is_synchronized() || scope.has_monitor_blocks {
            let is_balanced = self.unlock_frame(scope);
            self.exit_if_zero(scope, is_balanced);
        }
        match method.result_kind() {
            Kind::Void => self.state.truncate(scope.base),
            kind => {
                let result = self.copy(base);
                let result = self.narrowed(result, kind);
                self.replace(scope.base, result);
            }
        }
        self.state.frames -= 1;
        paths.returns.push(self.edge());
        Next::Stop
    }
}
