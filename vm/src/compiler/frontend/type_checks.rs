//! `checkcast` and `instanceof`. Those that the facts decide cost nothing.

use cranelift_codegen::ir::types;
use fathom_classfile::{Instruction, Kind};

use super::graph_builder::GraphBuilder;
use crate::compiled::deoptimisation::DeoptReason;
use crate::compiler::analysis::Scope;
use crate::compiler::lower::type_checks::{self, Null};
use crate::compiler::state::{Facts, Slot};
use crate::model::Class;
use crate::stack::Position;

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

impl GraphBuilder<'_> {
    /// Deoptimises unless the slot holds null or an instance of `class`.
    pub fn check_cast(&mut self, scope: &Scope, index: usize, class: &'static Class) {
        let passes = self.is_instance(index, class, Null::Passes);
        match (passes.constant_bits(), passes.value) {
            (Some(1), _) => return,
            (_, Some(passes)) => self.deoptimise_if_zero(scope, passes),
            _ => {
                let always = self.ir.int(types::I8, 1);
                self.deoptimise_if(scope, always);
                // What follows never runs, and must not be compiled for an object of the wrong class.
                self.state[index] = Slot::bits(Kind::Reference, 0);
                return;
            }
        }
        let Some(object) = self.state[index].value else { return };
        // Unlike the verifier, a cast proves an interface too.
        self.state.refine(object, |facts| {
            if !facts.is_exact && (!class.is_interface() || facts.class.is_none()) {
                facts.class = Some(class);
                facts.is_exact = class.element_type().access().is_final();
            }
        });
    }

    /// The int 1 if the slot holds an instance of `target`, and otherwise 0.
    pub fn is_instance(&mut self, index: usize, target: &'static Class, null: Null) -> Slot {
        let facts = self.state[index].facts;
        if let Some(answer) = known_answer(facts, target, null) {
            return Slot::bits(Kind::Int, answer.into());
        }
        let object = self.value(index);
        let null = (!facts.is_non_null).then_some(null);
        Slot::of(Kind::Int, type_checks::is_instance(&mut self.ir, object, target, null))
    }

    /// A type check that has seen only null is still unresolved. Any object is an uncommon trap.
    pub fn unresolved_type_check(&mut self, scope: &Scope, instruction: Instruction, base: usize) {
        let object = self.value(base);
        let trap = self.exit_block(scope, Position::Within(self.node), DeoptReason::Unreached);
        self.ir.branch_if(object, trap);
        if let Instruction::InstanceOf(_) = instruction {
            self.state.replace(base, Slot::bits(Kind::Int, 0));
        }
    }
}
