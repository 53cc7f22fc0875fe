//! `checkcast` and `instanceof`. Those that the facts decide cost nothing.

use cranelift_codegen::ir::types;
use fathom_classfile::{Condition, Instruction, Kind};

use super::branches::Test;
use super::graph_builder::{GraphBuilder, Next, Speculation};
use super::loops::Worklist;
use crate::compiler::analysis::Scope;
use crate::compiler::analysis::branches::Likelihood;
use crate::compiler::lower::type_checks::{self, Null};
use crate::compiler::state::merge::Edge;
use crate::compiler::state::{Facts, Slot};
use crate::model::Class;

fn known_answer(facts: Facts, target: &Class, null: Null) -> Option<bool> {
    let null_passes = null == Null::Passes;
    if facts.is_null() {
        return Some(null_passes);
    }
    let by_class = facts.class.map(|class| class.is_subtype_of(target));
    let by_class = by_class.filter(|&is_instance| is_instance || facts.is_exact);
    let unless_null = by_class.or(target.superclass().is_none().then_some(true));
    unless_null.filter(|&answer| facts.is_non_null || answer == null_passes)
}

/// Notes that an object has passed a test for `class`. Unlike the verifier, a test proves an interface too.
fn narrow(facts: &mut Facts, class: &'static Class) {
    let is_better = |known: &Class| !class.is_interface() && !known.is_subtype_of(class);
    if !facts.is_exact && facts.class.is_none_or(is_better) {
        facts.class = Some(class);
        facts.is_exact = class.element_type().access().is_final();
    }
}

impl GraphBuilder<'_> {
    /// `checkcast`. If it has never met null, that is an uncommon trap, and later bytecodes need not test for it.
    pub fn cast(&mut self, scope: &Scope, index: usize, class: &'static Class) {
        let facts = self.state[index].facts;
        let tests_for_null =
            !facts.is_non_null && known_answer(facts, class, Null::Passes).is_none();
        if tests_for_null
            && !scope.has_met_null(self.node)
            && self.may_speculate(Speculation::Branch)
        {
            let object = self.value(index);
            let trap = self.uncommon_trap(scope);
            self.ir.branch_if_zero(object, trap);
            self.state.refine(object, |facts| facts.is_non_null = true);
        }
        self.check_cast(scope, index, class);
    }

    /// Deoptimises unless the slot holds null or an instance of `class`.
    pub fn check_cast(&mut self, scope: &Scope, index: usize, class: &'static Class) {
        let facts = self.state[index].facts;
        match known_answer(facts, class, Null::Passes) {
            Some(true) => {}
            Some(false) => {
                let always = self.ir.int(types::I8, 1);
                self.deoptimise_if(scope, always);
                // What follows never runs, and must not be compiled for an object of the wrong class.
                self.state[index] = Slot::bits(Kind::Reference, 0);
            }
            None => {
                let object = self.value(index);
                let refused = self.check_exit(scope);
                let null = (!facts.is_non_null).then_some(Null::Passes);
                type_checks::check_instance(&mut self.ir, object, class, null, refused);
                self.state.refine(object, |facts| narrow(facts, class));
            }
        }
    }

    /// `instanceof`. Where the next bytecode branches on the result, the two are fused, and the path for an instance
    /// knows its class.
    pub fn instance_of(
        &mut self,
        scope: &Scope,
        base: usize,
        class: &'static Class,
        worklist: &mut Worklist,
    ) -> Next {
        let facts = self.state[base].facts;
        let is_open = known_answer(facts, class, Null::Fails).is_none();
        let Some((condition @ (Condition::Eq | Condition::Ne), bci)) =
            self.fusable_branch(scope).filter(|_| is_open)
        else {
            let answer = self.is_instance(base, class);
            self.state.replace(base, answer);
            return Next::Continue;
        };
        let jumps_if_instance = condition == Condition::Ne;
        let profile = scope.branch_profile(self.node.next());
        let of_others = if jumps_if_instance { profile.not_taken } else { profile.taken };
        let is_speculative =
            of_others == Likelihood::Never && self.may_speculate(Speculation::Branch);
        let object = self.value(base);
        let refused =
            if is_speculative { self.uncommon_trap(scope) } else { self.block_for(of_others) };
        let null = (!facts.is_non_null).then_some(Null::Fails);
        type_checks::check_instance(&mut self.ir, object, class, null, refused);
        self.node = self.node.next();
        let branch = |builder: &mut Self, is_instance: bool, worklist: &mut Worklist| {
            builder.branch(
                scope,
                Test::Known(is_instance == jumps_if_instance),
                base,
                bci,
                worklist,
            )
        };
        let other = (!is_speculative).then(|| Edge { block: refused, state: self.state.clone() });
        self.state.refine(object, |facts| {
            facts.is_non_null = true;
            narrow(facts, class);
        });
        let Some(other) = other else { return branch(self, true, worklist) };
        let instance = self.edge();
        let [jumping, following] =
            if jumps_if_instance { [instance, other] } else { [other, instance] };
        self.resume(jumping);
        branch(self, jumps_if_instance, worklist);
        self.resume(following);
        branch(self, !jumps_if_instance, worklist)
    }

    /// The int 1 if the slot holds an instance of `target`, and otherwise 0.
    pub fn is_instance(&mut self, index: usize, target: &'static Class) -> Slot {
        let facts = self.state[index].facts;
        if let Some(answer) = known_answer(facts, target, Null::Fails) {
            return Slot::bits(Kind::Int, answer.into());
        }
        let object = self.value(index);
        let null = (!facts.is_non_null).then_some(Null::Fails);
        Slot::of(Kind::Int, type_checks::is_instance(&mut self.ir, object, target, null))
    }

    /// A type check that has seen only null is still unresolved. Any object is an uncommon trap.
    pub fn unresolved_type_check(&mut self, scope: &Scope, instruction: Instruction, base: usize) {
        let object = self.value(base);
        let trap = self.uncommon_trap(scope);
        self.ir.branch_if(object, trap);
        if let Instruction::InstanceOf(_) = instruction {
            self.state.replace(base, Slot::bits(Kind::Int, 0));
        }
    }
}
