//! The bytecodes for the elements and lengths of arrays. Value numbering removes repeated range checks.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, types};
use fathom_classfile::Kind;

use super::graph_builder::GraphBuilder;
use crate::compiler::analysis::Scope;
use crate::compiler::ir::WORD;
use crate::compiler::lower::heap::{self, Location, MemoryOrder};
use crate::compiler::lower::{stored_type, type_checks};
use crate::compiler::state::{Expression, Facts, Slot};
use crate::config::config;
use crate::model::{self, Class, layout};

impl GraphBuilder<'_> {
    pub fn array_length(&mut self, scope: &Scope, base: usize) {
        let length = self.length_of(scope, base);
        self.state.replace(base, length);
    }

    pub fn load_element(&mut self, scope: &Scope, kind: Kind, base: usize) {
        let constant = self.constants().element(self.state[base], self.state[base + 1]);
        let slot = constant.unwrap_or_else(|| self.element_at(scope, kind, base));
        // Racing threads may each set an element of a stable array.
        if constant.is_some() && config().counts_ticks {
            let actual = self.element_at(scope, kind, base);
            self.guard_folded(scope, slot, actual);
        }
        self.state.replace(base, slot);
    }

    fn element_at(&mut self, scope: &Scope, kind: Kind, base: usize) -> Slot {
        let component = self.state[base].facts.class.and_then(Class::component);
        let facts = component.filter(|class| !class.is_primitive()).map(Facts::instance_of);
        let element = self.element_expression(kind, base);
        self.numbered(element, |builder| {
            let location = builder.checked_element(scope, kind, base);
            let slot = builder.state.load(&mut builder.ir, location, MemoryOrder::Plain);
            slot.with_facts(facts.unwrap_or_default())
        })
    }

    pub fn store_element(&mut self, scope: &Scope, kind: Kind, base: usize) {
        let location = self.checked_element(scope, kind, base);
        let value_index = base + 2;
        match kind {
            Kind::Reference => self.check_array_store(scope, base, value_index),
            Kind::Byte => self.narrow_if_boolean_array(base, value_index),
            _ => {}
        }
        self.state.store(&mut self.ir, location, value_index, MemoryOrder::Plain);
        let element = self.element_expression(kind, base);
        self.record_store(element, kind, value_index);
        self.state.truncate(base);
    }

    fn length_of(&mut self, scope: &Scope, index: usize) -> Slot {
        if let Some(array) = self.constant_object(index).filter(|array| array.class().is_array()) {
            return Slot::bits(Kind::Int, array.length() as u64);
        }
        let length = Expression::Length(self.operand(index));
        self.numbered(length, |builder| {
            let array = builder.non_null(scope, index);
            Slot::of(Kind::Int, heap::array_length(&mut builder.ir, array))
        })
    }

    fn element_expression(&mut self, kind: Kind, base: usize) -> Expression {
        Expression::Element(kind, self.operand(base), self.operand(base + 1))
    }

    /// The element that the array and the index from `base` on name, after the null and range checks.
    fn checked_element(&mut self, scope: &Scope, kind: Kind, base: usize) -> Location {
        let array = self.operand(base);
        let expression = Expression::ElementAddress(array, self.operand(base + 1));
        let slot = self.numbered(expression, |builder| {
            let length = builder.length_of(scope, base);
            let index = builder.value(base + 1);
            let length = builder.state.value_of(&mut builder.ir, length);
            let is_outside =
                builder.ir.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, index, length);
            builder.deoptimise_if(scope, is_outside);
            let Self { ir, state, .. } = builder;
            let index = ir.ins().uextend(WORD, index);
            let distance = ir.shift_left(index, stored_type(kind).bytes().ilog2());
            let array = state.address_of(ir, array);
            Slot::of(Kind::Long, ir.ins().iadd(array, distance))
        });
        Location { kind, address: slot.value.expect("it was computed"), offset: layout::ELEMENTS }
    }

    /// `bastore` also serves arrays of booleans, which keep only the lowest bit.
    fn narrow_if_boolean_array(&mut self, array_index: usize, value_index: usize) {
        let bytes = model::primitive_array(Kind::Byte);
        let is_one_bit = self.state[value_index].constant_bits().is_some_and(|bits| bits <= 1);
        if is_one_bit || self.state[array_index].facts.class == Some(bytes) {
            return;
        }
        let array = self.value(array_index);
        let whole = self.value(value_index);
        let ir = &mut self.ir;
        let one = ir.int(types::I32, 1);
        let class = heap::class_of(ir, array);
        let is_bytes = ir.compare_with(IntCC::Equal, class, bytes.header_word().into());
        let bit = ir.ins().band(whole, one);
        self.state[value_index] = Slot::of(Kind::Int, ir.ins().select(is_bytes, whole, bit));
    }

    fn check_array_store(&mut self, scope: &Scope, array_index: usize, value_index: usize) {
        let array = self.state[array_index].facts;
        let value = self.state[value_index].facts;
        let component = array.class.filter(|_| array.is_exact).and_then(Class::component);
        let takes_value = |component: &Class| {
            component.superclass().is_none()
                || value.class.is_some_and(|class| class.is_subtype_of(component))
        };
        if value.is_null() || component.is_some_and(takes_value) {
            return;
        }
        let refused = self.check_exit(scope);
        let array = self.value(array_index);
        let element = self.value(value_index);
        type_checks::check_array_store(&mut self.ir, array, element, refused);
    }
}
