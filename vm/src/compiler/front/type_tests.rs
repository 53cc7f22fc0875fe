//! `checkcast` and `instanceof`.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};
use fathom_classfile::Kind;

use super::builder::{Builder, arguments};
use super::scope::Scope;
use super::state::Slot;
use crate::compiler::leaves;
use crate::model::{Class, TypeTest};

impl Builder<'_> {
    pub fn cast(&mut self, scope: &Scope, index: usize, class: &'static Class) {
        let passes = self.instance_of(index, class, true);
        match (passes.constant_bits(), passes.value) {
            (Some(1), _) => return,
            (_, Some(passes)) => self.exit_if_zero(scope, passes),
            _ => {
                let always = self.int(types::I8, 1);
                self.exit_if(scope, always);
                // What follows never runs, and must not be compiled for an object of the wrong class.
                self.state[index] = Slot::bits(Kind::Reference, 0);
                return;
            }
        }
        // Unlike the verifier, a cast proves an interface too.
        let is_exact = class.element_type().access().is_final();
        self.learn(self.state[index].value, |facts| {
            if !facts.is_exact && (!class.is_interface() || facts.class.is_none()) {
                (facts.class, facts.is_exact) = (Some(class), is_exact);
            }
        });
    }

    /// One if the object in the slot is an instance, zero if it is not, and `for_null` for null.
    pub fn instance_of(&mut self, index: usize, target: &'static Class, for_null: bool) -> Slot {
        let facts = self.state[index].facts;
        let known = facts
            .class
            .map(|class| class.is_subtype_of(target))
            .filter(|&is_instance| is_instance || facts.is_exact);
        let known = known.or((target.superclass().is_none()).then_some(true));
        match known {
            _ if facts.is_null() => return Slot::bits(Kind::Int, for_null.into()),
            Some(answer) if facts.is_non_null || answer == for_null => {
                return Slot::bits(Kind::Int, answer.into());
            }
            _ => {}
        }
        let (object, done) = (self.value(index), self.new_block());
        let answer = self.function.dfg.append_block_param(done, types::I8);
        if !facts.is_non_null {
            let (for_null, rest) = (self.int(types::I8, for_null.into()), self.new_block());
            self.at().ins().brif(object, rest, &[], done, &arguments(&[for_null]));
            self.block = rest;
        }
        let (class, word) = (self.class_of(object), target.header_word().into());
        let is_instance = match target.type_test() {
            TypeTest::Same => self.compare_with(IntCC::Equal, class, word),
            TypeTest::WordAt(offset) => {
                let found = self.load(types::I32, self.regions.fixed, class, offset);
                self.compare_with(IntCC::Equal, found, word)
            }
            search => {
                let (found, sure, unsure) =
                    (self.quick_answer(class, search), self.new_block(), self.cold_block());
                let matches = self.compare_with(IntCC::Equal, found, word);
                let is_unsure = match search {
                    TypeTest::SharedWordAt(_) => {
                        self.compare_with(IntCC::Equal, found, Class::CROWDED.into())
                    }
                    _ => self.is_zero(matches),
                };
                self.at().ins().brif(is_unsure, unsure, &[], sure, &[]);
                self.block = unsure;
                let target = self.address(target);
                let searched = self.call_rust(leaves::is_subtype as *const (), &[class, target]);
                let searched = self.convert(searched, types::I8);
                self.jump(done, &[searched]);
                self.block = sure;
                matches
            }
        };
        self.jump(done, &[is_instance]);
        self.block = done;
        Slot::of(Kind::Int, self.at().ins().uextend(types::I32, answer))
    }

    /// A word that is the target's own if the class is its subtype, in most cases.
    fn quick_answer(&mut self, class: Value, test: TypeTest) -> Value {
        match test {
            TypeTest::SharedWordAt(offset) => {
                self.load(types::I32, self.regions.fixed, class, offset)
            }
            _ => class,
        }
    }
}
