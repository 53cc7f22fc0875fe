//! The bytecodes for the elements and lengths of arrays.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};
use fathom_classfile::Kind;

use super::builder::{Builder, WORD};
use super::memory::stored_type;
use super::recall::Origin;
use super::scope::Scope;
use super::state::{Facts, Slot};
use crate::compiler::leaves;
use crate::model;
use crate::model::{Class, layout};

impl Builder<'_> {
    pub fn length_of(&mut self, scope: &Scope, index: usize) -> Slot {
        if let Some(array) = self.constant_object(index).filter(|array| array.class().is_array()) {
            return Slot::bits(Kind::Int, array.length() as u64);
        }
        let origin = Origin::Length(self.operand(index));
        self.recalled(origin, |builder| {
            let array = builder.non_null(scope, index);
            Slot::of(
                Kind::Int,
                builder.load(types::I32, builder.regions.fixed, array, layout::LENGTH),
            )
        })
    }

    /// The address of the element, less the offset of the first.
    fn element(&mut self, scope: &Scope, kind: Kind, base: usize) -> Value {
        let array = self.operand(base);
        let origin = Origin::Place(array, self.operand(base + 1));
        self.recalled_value(origin, Kind::Long, |builder| {
            let (length, index) = (builder.length_of(scope, base), builder.value(base + 1));
            let length = builder.value_of(length);
            let is_outside =
                builder.at().ins().icmp(IntCC::UnsignedGreaterThanOrEqual, index, length);
            builder.exit_if(scope, is_outside);
            let index = builder.at().ins().uextend(WORD, index);
            let distance = builder.shift_left(index, stored_type(kind).bytes().ilog2());
            let array = builder.locate(array);
            builder.at().ins().iadd(array, distance)
        })
    }

    fn element_origin(&mut self, kind: Kind, base: usize) -> Origin {
        Origin::Element(kind, self.operand(base), self.operand(base + 1))
    }

    pub fn load_element(&mut self, scope: &Scope, kind: Kind, base: usize) {
        let slot = self.fold_element(kind, base).unwrap_or_else(|| {
            let component = self.state[base]
                .facts
                .class
                .and_then(Class::component)
                .filter(|class| !class.is_primitive());
            let origin = self.element_origin(kind, base);
            self.recalled(origin, |builder| {
                let address = builder.element(scope, kind, base);
                builder
                    .read(kind, address, layout::ELEMENTS, false)
                    .knowing(component.map(Facts::instance_of).unwrap_or_default())
            })
        });
        self.replace(base, slot);
    }

    pub fn store_element(&mut self, scope: &Scope, kind: Kind, base: usize) {
        let (address, value) = (self.element(scope, kind, base), base + 2);
        let bytes = model::primitive_array(Kind::Byte);
        if kind == Kind::Reference {
            self.check_store(scope, base, value);
        } else if kind == Kind::Byte
            && self.state[base].facts.class != Some(bytes)
            && self.state[value].constant_bits().is_none_or(|bits| bits > 1)
        {
            // The same bytecode serves arrays of booleans, which keep one bit.
            let (array, whole, one) =
                (self.value(base), self.value(value), self.int(types::I32, 1));
            let class = self.class_of(array);
            let (is_bytes, bit) = (
                self.compare_with(IntCC::Equal, class, bytes.header_word().into()),
                self.at().ins().band(whole, one),
            );
            self.state[value] = Slot::of(Kind::Int, self.at().ins().select(is_bytes, whole, bit));
        }
        self.write(kind, address, layout::ELEMENTS, value, false);
        let origin = self.element_origin(kind, base);
        self.note_store(origin, kind, value);
        self.state.truncate(base);
    }

    fn check_store(&mut self, scope: &Scope, array_index: usize, value_index: usize) {
        let (array, value) = (self.state[array_index].facts, self.state[value_index].facts);
        let component = array.class.filter(|_| array.is_exact).and_then(Class::component);
        let takes_all = |component: &Class| {
            component.superclass().is_none()
                || value.class.is_some_and(|class| class.is_subtype_of(component))
        };
        if value.is_null() || component.is_some_and(takes_all) {
            return;
        }
        self.prepare_exit(scope);
        let (array, element, done) =
            (self.value(array_index), self.value(value_index), self.new_block());
        let array_class = self.class_of(array);
        let component = self.load(WORD, self.regions.fixed, array_class, Class::COMPONENT);
        let object = model::known::OBJECT.if_loaded().map_or(0, Class::header_word);
        let takes_all = self.compare_with(IntCC::Equal, component, object.into());
        self.branch_off(takes_all, done);
        let is_null = self.is_zero(element);
        self.branch_off(is_null, done);
        let class = self.class_of(element);
        let is_same = self.at().ins().icmp(IntCC::Equal, class, component);
        let search = self.cold_block();
        self.at().ins().brif(is_same, done, &[], search, &[]);
        self.block = search;
        let fits = self.call_rust(leaves::may_store as *const (), &[array, element]);
        self.exit_if_zero(scope, fits);
        self.jump(done, &[]);
        self.block = done;
    }
}
