//! The conditions of event filters, compiled by the rules for the bytecodes that they resemble.
//!
//! Their values go on top of the operands, but never reach the frame. Where a check fails, the probe
//! counts as hit, and the interpreter evaluates the condition.

use std::slice;

use cranelift_codegen::ir::{Block, InstBuilder, types};
use fathom_classfile::{Condition, Instruction, Kind};

use super::graph_builder::GraphBuilder;
use crate::code::SlotType;
use crate::compiler::analysis::Scope;
use crate::compiler::lower::arithmetic;
use crate::compiler::state::Slot;
use crate::instrument::Term;
use crate::model::{self, Class, known};

/// The probe whose condition is being compiled.
#[derive(Clone, Copy)]
pub struct Probe<'s> {
    pub scope: &'s Scope<'s>,
    pub hit: Block,
}

fn kind_of(slot: Slot) -> Kind {
    match slot.kind {
        SlotType::Long => Kind::Long,
        SlotType::Float => Kind::Float,
        SlotType::Double => Kind::Double,
        SlotType::Reference => Kind::Reference,
        SlotType::Int | SlotType::Unusable => Kind::Int,
    }
}

fn array_of(elements: Kind) -> Option<&'static Class> {
    match elements {
        Kind::Reference => known::OBJECT.if_loaded()?.existing_array(),
        primitive => Some(model::primitive_array(primitive)),
    }
}

impl GraphBuilder<'_> {
    pub fn branch_unless(&mut self, probe: Probe, term: &Term, target: Block) {
        let base = self.push_terms(probe, [term]);
        let truth = self.value(base);
        self.state.truncate(base);
        self.ir.branch_if_zero(truth, target);
    }

    /// Returns the index of the first value, and sends the checks that follow to the hit.
    fn push_terms<'t>(&mut self, probe: Probe, terms: impl IntoIterator<Item = &'t Term>) -> usize {
        let base = self.state.len();
        terms.into_iter().for_each(|term| self.push_term(probe, term));
        self.exits.set_check_exit(probe.hit);
        base
    }

    fn push_term(&mut self, probe: Probe, term: &Term) {
        let scope = probe.scope;
        let base = self.state.len();
        match term {
            Term::Constant(kind, bits) => self.state.replace(base, Slot::bits(*kind, *bits)),
            Term::Local(kind, slot) => {
                let locals = &scope.body.slot_types(self.node)[..scope.layout.locals()];
                if locals.get(usize::from(*slot)) != Some(&SlotType::of(*kind)) {
                    return self.push_unknown(probe, *kind);
                }
                let local = self.copy(scope.local(*slot));
                self.state.replace(base, local);
            }
            Term::Static(field) if field.class().is_initialised() => {
                self.get_field(scope, field, base)
            }
            Term::Static(field) => self.push_unknown(probe, field.kind()),
            Term::Field(field, object) => {
                self.push_terms(probe, [&**object]);
                self.check_cast(scope, base, field.class());
                self.get_field(scope, field, base);
            }
            Term::Element(kind, operands) => {
                self.push_array_terms(probe, *kind, &**operands);
                self.load_element(scope, *kind, base);
            }
            Term::Length(kind, array) => {
                self.push_array_terms(probe, *kind, slice::from_ref(array));
                self.array_length(scope, base);
            }
            Term::Arithmetic(operation, operands) => {
                self.push_terms(probe, &**operands);
                let instruction = Instruction::Binary(*operation, kind_of(self.state[base]));
                self.arithmetic(scope, instruction, base);
            }
            Term::Compare(comparison, operands) => {
                self.push_terms(probe, &**operands);
                self.compare_operands(*comparison, base);
            }
            Term::Convert(to, number) => {
                self.push_terms(probe, [&**number]);
                let steps = [if SlotType::of(*to) == SlotType::Int { Kind::Int } else { *to }, *to];
                for to in steps {
                    let from = kind_of(self.state[base]);
                    self.arithmetic(scope, Instruction::Convert(from, to), base);
                }
            }
            Term::Choose(operands) => {
                let otherwise = self.ir.new_block();
                self.branch_unless(probe, &operands[0], otherwise);
                let other =
                    self.fork_edge(otherwise, |builder| builder.push_term(probe, &operands[2]));
                self.push_term(probe, &operands[1]);
                self.merge_with(other);
            }
            Term::InstanceOf(class, object) => {
                self.push_terms(probe, [&**object]);
                let answer = self.is_instance(base, class);
                self.state.replace(base, answer);
            }
            Term::Unknown(kind) => self.push_unknown(probe, *kind),
        }
    }

    /// For a term that only the interpreter can evaluate. The value that it pushes is never used.
    fn push_unknown(&mut self, probe: Probe, kind: Kind) {
        let always = self.ir.int(types::I8, 1);
        self.ir.branch_if(always, probe.hit);
        let base = self.state.len();
        self.state.replace(base, Slot::bits(kind, 0));
    }

    /// Pushes operands, the first of which is checked to be an array of `elements`.
    fn push_array_terms(&mut self, probe: Probe, elements: Kind, operands: &[Term]) {
        let base = self.push_terms(probe, operands);
        let class = array_of(elements).expect("the JDK starts with such arrays");
        self.check_cast(probe.scope, base, class);
    }

    fn compare_operands(&mut self, condition: Condition, base: usize) {
        let operands = self.operand_pair(base);
        let holds = match kind_of(self.state[base]) {
            kind @ (Kind::Float | Kind::Double) => {
                // As javac chooses, so that NaN fails every ordering.
                let comparison = match condition {
                    Condition::Lt | Condition::Le => Instruction::CompareGreater(kind),
                    _ => Instruction::CompareLess(kind),
                };
                arithmetic::fused_compare(&mut self.ir, comparison, condition, operands)
            }
            _ => arithmetic::compare(&mut self.ir, condition, operands),
        };
        let truth = self.ir.ins().uextend(types::I32, holds);
        self.state.replace(base, Slot::of(Kind::Int, truth));
    }
}
