//! The bytecodes for fields. A load is taken from a virtual object, folded or eliminated if it can be.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;
use fathom_classfile::Kind;

use super::graph_builder::GraphBuilder;
use crate::compiler::analysis::Scope;
use crate::compiler::analysis::constants::Constants;
use crate::compiler::lower::heap::{Location, MemoryOrder};
use crate::compiler::lower::stored_type;
use crate::compiler::state::{Constant, Expression, Facts, ObjectId, Operand, Slot};
use crate::model::Field;

fn order_of(field: &Field) -> MemoryOrder {
    if field.access().is_volatile() { MemoryOrder::Volatile } else { MemoryOrder::Plain }
}

impl GraphBuilder<'_> {
    pub fn get_field(&mut self, scope: &Scope, field: &'static Field, base: usize) {
        let slot = if let Some(id) = self.virtual_holder(field, base) {
            self.state.objects.field(id, field)
        } else if let Some(constant) = self.fold_field(field, base) {
            if Constants::needs_guard(field) {
                let holder = self.holder(scope, field, base);
                let actual = self.field_of(holder, field);
                self.guard_folded(scope, constant, actual);
            }
            constant
        } else {
            let holder = self.holder(scope, field, base);
            self.field_of(holder, field)
        };
        self.state.replace(base, slot);
    }

    /// The field of a holder that is not null.
    pub fn field_of(&mut self, holder: Operand, field: &'static Field) -> Slot {
        let load = |builder: &mut Self| builder.load_field(holder, field);
        match order_of(field) {
            MemoryOrder::Volatile => load(self),
            MemoryOrder::Plain => self.numbered(Expression::Field(holder, field), load),
        }
    }

    /// Takes an uncommon trap unless `actual` still is the constant that was folded.
    pub fn guard_folded(&mut self, scope: &Scope, folded: Slot, actual: Slot) {
        let [folded, actual] = [folded, actual].map(|slot| {
            let value = self.state.value_of(&mut self.ir, slot);
            self.ir.integer_bits(value)
        });
        let has_changed = self.ir.ins().icmp(IntCC::NotEqual, folded, actual);
        let trap = self.uncommon_trap(scope);
        self.ir.branch_if(has_changed, trap);
    }

    pub fn put_field(&mut self, scope: &Scope, field: &'static Field, base: usize) {
        let value_index = base + usize::from(!field.is_static());
        if let Some(id) = self.virtual_holder(field, base) {
            let value = self.copy(value_index).narrowed(&mut self.ir, field.kind());
            self.state.objects.set_field(id, field, value);
            return self.state.truncate(base);
        }
        let holder = self.holder(scope, field, base);
        if field.kind() == Kind::Boolean {
            self.state[value_index] = self.copy(value_index).narrowed(&mut self.ir, Kind::Boolean);
        }
        let location = self.location_of(holder, field);
        self.state.store(&mut self.ir, location, value_index, order_of(field));
        self.record_store(Expression::Field(holder, field), field.kind(), value_index);
        self.state.truncate(base);
    }

    /// Tells the value table of a store. Its value is forwarded to later loads unless it was truncated.
    pub fn record_store(&mut self, location: Expression, kind: Kind, value_index: usize) {
        let is_whole = stored_type(kind).bytes() >= 4;
        let stored = is_whole.then(|| self.copy(value_index));
        self.state.values.record_store(location, stored);
    }

    fn virtual_holder(&self, field: &Field, base: usize) -> Option<ObjectId> {
        if field.is_static() { None } else { self.state[base].virtual_object }
    }

    fn fold_field(&self, field: &Field, base: usize) -> Option<Slot> {
        let class = field.class();
        let holder = if field.is_static() {
            class.is_initialised().then(|| self.constants().mirror(class))?
        } else {
            self.state[base]
        };
        self.constants().field(holder, field)
    }

    /// The object that has the field, after a null check. A static field is in its class's mirror.
    fn holder(&mut self, scope: &Scope, field: &Field, base: usize) -> Operand {
        if field.is_static() {
            return Operand::Constant(Constant::Object(field.class().mirror_root(), field.class()));
        }
        self.check_non_null(scope, base);
        self.operand(base)
    }

    fn location_of(&mut self, holder: Operand, field: &Field) -> Location {
        let address = self.state.address_of(&mut self.ir, holder);
        Location { kind: field.kind(), address, offset: field.offset() }
    }

    fn load_field(&mut self, holder: Operand, field: &Field) -> Slot {
        let location = self.location_of(holder, field);
        let slot = self.state.load(&mut self.ir, location, order_of(field));
        slot.with_facts(Facts::declared(field.descriptor(), field.class().loader()))
    }
}
