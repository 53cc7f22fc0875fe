//! A tool's conditions, compiled as the bytecodes that they resemble. Their values go on top of the
//! operands, but never reach the frame.

use cranelift_codegen::ir::{Block, InstBuilder, types};
use fathom_classfile::{Condition, Instruction, Kind};

use super::branches::integer_condition;
use super::builder::Builder;
use super::scope::Scope;
use super::state::Slot;
use crate::code::SlotType;
use crate::instrument::Term;
use crate::model;
use crate::model::{Class, known};

/// Where a condition is tested, and where it goes if its value cannot be found.
#[derive(Clone, Copy)]
pub struct Probe<'s> {
    pub scope: &'s Scope,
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

impl Builder<'_> {
    pub fn branch_off_unless(&mut self, probe: Probe, term: &Term, target: Block) {
        let base = self.push_terms(probe, [term]);
        let truth = self.value(base);
        self.state.truncate(base);
        let is_false = self.is_zero(truth);
        self.branch_off(is_false, target);
    }

    /// Gives the index of the first value. The checks that follow lead to the hit.
    fn push_terms<'t>(&mut self, probe: Probe, terms: impl IntoIterator<Item = &'t Term>) -> usize {
        let base = self.state.len();
        terms.into_iter().for_each(|term| self.push_term(probe, term));
        self.check_exit = Some(probe.hit);
        base
    }

    fn push_term(&mut self, probe: Probe, term: &Term) {
        let (scope, base) = (probe.scope, self.state.len());
        match term {
            Term::Constant(kind, bits) => self.replace(base, Slot::bits(*kind, *bits)),
            Term::Local(kind, slot) => {
                let locals = &scope.body.slot_types(self.node)[..scope.layout.locals()];
                if locals.get(usize::from(*slot)) != Some(&SlotType::of(*kind)) {
                    return self.push_unknown(probe, *kind);
                }
                let local = self.copy(scope.base + usize::from(*slot));
                self.replace(base, local);
            }
            Term::Static(field) if field.class().is_initialised() => {
                self.get_field(scope, field, base)
            }
            Term::Static(field) => self.push_unknown(probe, field.kind()),
            Term::Field(field, object) => {
                self.push_terms(probe, [&**object]);
                self.cast(scope, base, field.class());
                self.get_field(scope, field, base);
            }
            Term::Element(kind, operands) => {
                self.use_array(probe, *kind, &**operands, Instruction::ArrayLoad(*kind))
            }
            Term::Length(kind, array) => {
                self.use_array(probe, *kind, std::slice::from_ref(array), Instruction::ArrayLength)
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
                    self.arithmetic(
                        scope,
                        Instruction::Convert(kind_of(self.state[base]), to),
                        base,
                    );
                }
            }
            Term::Choose(operands) => {
                let otherwise = self.new_block();
                self.branch_off_unless(probe, &operands[0], otherwise);
                let other = self.aside(otherwise, |builder| {
                    builder.push_term(probe, &operands[2]);
                    builder.edge()
                });
                self.push_term(probe, &operands[1]);
                self.merge(vec![self.edge(), other]);
            }
            Term::InstanceOf(class, object) => {
                self.push_terms(probe, [&**object]);
                let answer = self.instance_of(base, class, false);
                self.replace(base, answer);
            }
            Term::Unknown(kind) => self.push_unknown(probe, *kind),
        }
    }

    fn push_unknown(&mut self, probe: Probe, kind: Kind) {
        let always = self.int(types::I8, 1);
        self.branch_off(always, probe.hit);
        self.replace(self.state.len(), Slot::bits(kind, 0));
    }

    fn use_array(&mut self, probe: Probe, elements: Kind, operands: &[Term], usage: Instruction) {
        let base = self.push_terms(probe, operands);
        self.cast(probe.scope, base, array_of(elements).expect("the JDK starts with such arrays"));
        self.object_bytecode(probe.scope, usage, base);
    }

    fn compare_operands(&mut self, comparison: Condition, base: usize) {
        let holds = match kind_of(self.state[base]) {
            Kind::Long => self.fused_test(Instruction::CompareLongs, comparison, base),
            // As javac has it, so that NaN fails every order.
            kind @ (Kind::Float | Kind::Double) => match comparison {
                Condition::Lt | Condition::Le => {
                    self.fused_test(Instruction::CompareGreater(kind), comparison, base)
                }
                _ => self.fused_test(Instruction::CompareLess(kind), comparison, base),
            },
            _ => {
                let (left, right) = (self.value(base), self.value(base + 1));
                self.at().ins().icmp(integer_condition(comparison), left, right)
            }
        };
        let truth = self.at().ins().uextend(types::I32, holds);
        self.replace(base, Slot::of(Kind::Int, truth));
    }
}
