//! The walk over a basic block, which picks the rule for each bytecode, and the rules for those that
//! only move values.

use fathom_classfile::{Instruction, Kind};

use super::branches::Test;
use super::graph_builder::{GraphBuilder, Next};
use super::loops::Worklist;
use crate::code::{Effect, NodeId};
use crate::compiled::deoptimisation::DeoptReason;
use crate::compiler::analysis::Scope;
use crate::compiler::analysis::resolved::Literal;
use crate::compiler::state::Slot;

/// Whether the probe on a block's first bytecode, if it has one, has yet to fire.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FirstProbe {
    IsDue,
    /// The interpreter has fired it, before on-stack replacement.
    HasFired,
}

impl GraphBuilder<'_> {
    /// Translates from `node` until the path ends, or reaches a bytecode that other paths lead to.
    pub fn translate_block(
        &mut self,
        scope: &Scope,
        mut node: NodeId,
        mut probe: FirstProbe,
        worklist: &mut Worklist,
    ) {
        loop {
            self.node = node;
            self.exits.forget_check_exit();
            let is_probed = probe == FirstProbe::IsDue && scope.has_probe(node);
            if is_probed && self.probe(scope) == Next::Stop {
                return;
            }
            if self.bytecode(scope, worklist) == Next::Stop {
                return;
            }
            // A rule that fuses two bytecodes has moved on to the second.
            node = self.node.next();
            probe = FirstProbe::IsDue;
            if scope.flow.node(node).is_target || worklist.has_paths_to(node) {
                return self.go_to(scope, node, worklist);
            }
        }
    }

    pub fn bytecode(&mut self, scope: &Scope, worklist: &mut Worklist) -> Next {
        use Instruction as I;
        let instruction = scope.flow.instruction(self.node);
        let effect = scope.flow.effect(instruction);
        let base = self.state.len() - usize::from(effect.pops());
        if let (Some(bits), Effect::Compute(_, kind)) = (scope.flow.constant(instruction), effect) {
            self.state.replace(base, Slot::bits(kind, bits));
            return Next::Continue;
        }
        match instruction {
            I::Nop => {}
            I::Load(_, local) => {
                let slot = self.copy(scope.local(local));
                self.state.replace(base, slot);
            }
            I::Store(_, local) => self.store_local(scope, scope.local(local), base),
            I::Increment(local, amount) => {
                let old = self.value(scope.local(local));
                let new = self.ir.add(old, amount as usize);
                self.state[scope.local(local)] = Slot::of(Kind::Int, new);
            }
            I::Pop
            | I::Pop2
            | I::Dup
            | I::DupX1
            | I::DupX2
            | I::Dup2
            | I::Dup2X1
            | I::Dup2X2
            | I::Swap => self.shuffle(effect, base),
            I::Binary(..) | I::Negate(_) | I::Convert(..) => {
                self.arithmetic(scope, instruction, base)
            }
            I::CompareLongs | I::CompareLess(_) | I::CompareGreater(_) => {
                return self.three_way_compare(scope, instruction, base, worklist);
            }
            I::IfZero(condition, bci) | I::IfNull(condition, bci) => {
                let zero = Slot { kind: self.state[base].kind, ..Slot::bits(Kind::Long, 0) };
                self.state.push(zero);
                let test = self.test(condition, base);
                self.state.pop();
                let test = self.speculate(scope, self.node, test);
                return self.branch(scope, test, base, bci, worklist);
            }
            I::IfInts(condition, bci) | I::IfRefs(condition, bci) => {
                let test = self.test(condition, base);
                let test = self.speculate(scope, self.node, test);
                return self.branch(scope, test, base, bci, worklist);
            }
            I::Goto(bci) => return self.branch(scope, Test::Known(true), base, bci, worklist),
            I::Jsr(_) | I::Ret(_) => {
                // Subroutines are cloned for each caller, so a return address needs no value.
                self.state.extend((effect.pushes() > 0).then(|| Slot::bits(Kind::Int, 0)));
                self.jump(scope, scope.flow.subroutine_target(self.node), worklist);
                return Next::Stop;
            }
            I::Switch => return self.switch(scope, base, worklist),
            I::Return(_) => return self.method_return(scope, base, worklist),
            I::Throw => return self.throw(scope, base),
            I::Invoke(..) | I::InvokeDynamic(_) => {
                return self.invoke(scope, effect, base, worklist);
            }
            I::ArrayLoad(kind) => self.load_element(scope, kind, base),
            I::ArrayStore(kind) => self.store_element(scope, kind, base),
            I::ArrayLength => self.array_length(scope, base),
            I::MonitorEnter | I::MonitorExit => self.monitor_bytecode(scope, instruction, base),
            I::NewMultiArray(index, dimensions) => match scope.body.pool().resolved_class(index) {
                Some(class) if dimensions == 2 => self.allocate_matrix(scope, class, base),
                Some(class) => self.allocate_in_vm(scope, class, base),
                None => return self.deoptimise(scope, DeoptReason::Unreached),
            },
            _ => return self.resolving_bytecode(scope, instruction, base, worklist),
        }
        Next::Continue
    }

    /// The bytecodes, other than calls, that the interpreter resolves at their first run.
    fn resolving_bytecode(
        &mut self,
        scope: &Scope,
        instruction: Instruction,
        base: usize,
        worklist: &mut Worklist,
    ) -> Next {
        use Instruction as I;
        let Some(resolved) = scope.resolved(self.node) else {
            if matches!(instruction, I::CheckCast(_) | I::InstanceOf(_)) {
                self.unresolved_type_check(scope, instruction, base);
                return Next::Continue;
            }
            return self.deoptimise(scope, DeoptReason::Unreached);
        };
        let field = |index| scope.body.pool().resolved_field(index).expect("the bytecode has run");
        match instruction {
            I::Ldc(_) | I::Ldc2(_) => {
                let slot = match resolved.literal(scope.flow.effect(instruction).result()) {
                    Literal::Primitive(kind, bits) => Slot::bits(kind, bits),
                    Literal::Object(root) => {
                        self.constants().root(root, scope.body.method().class())
                    }
                };
                self.state.replace(base, slot);
            }
            I::GetField(index) | I::GetStatic(index) => self.get_field(scope, field(index), base),
            I::PutField(index) | I::PutStatic(index) => self.put_field(scope, field(index), base),
            I::New(_) | I::NewArray(_) | I::NewRefArray(_) => {
                self.allocate(scope, resolved.class(), base)
            }
            I::CheckCast(_) => self.cast(scope, base, resolved.class()),
            I::InstanceOf(_) => return self.instance_of(scope, base, resolved.class(), worklist),
            _ => unreachable!("{instruction:?} needs no resolution"),
        }
        Next::Continue
    }

    fn store_local(&mut self, scope: &Scope, local: usize, base: usize) {
        for offset in 0..self.state.len() - base {
            self.state[local + offset] = self.copy(base + offset);
        }
        // The store has overwritten the second half of this one.
        if local > scope.base && self.state[local - 1].is_wide() {
            self.state[local - 1] = Slot::UNUSABLE;
        }
        self.state.truncate(base);
    }

    fn shuffle(&mut self, effect: Effect, base: usize) {
        let Effect::Shuffle(_, order) = effect else { unreachable!("these only move slots") };
        let place = |(to, &from): (usize, &usize)| {
            if to == from { self.state[base + from] } else { self.copy(base + from) }
        };
        let moved: Vec<_> = order.iter().enumerate().map(place).collect();
        self.state.splice(base.., moved);
    }
}
