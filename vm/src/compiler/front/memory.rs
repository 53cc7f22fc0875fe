//! Reading and writing the heap, at run time and, for what is constant, while compiling.

use cranelift_codegen::ir::{AtomicRmwOp, InstBuilder, Type, Value, types};
use fathom_classfile::Kind;

use super::builder::{Builder, WORD};
use super::recall::Parts;
use super::state::{Constant, Facts, Slot, ir_type};
use crate::code::SlotType;
use crate::heap;
use crate::heap::Obj;
use crate::model::{Class, Field, Root, layout};

/// The type of a field or an element in the heap.
pub fn stored_type(kind: Kind) -> Type {
    match kind {
        Kind::Boolean | Kind::Byte => types::I8,
        Kind::Char | Kind::Short => types::I16,
        Kind::Reference => types::I32,
        _ => ir_type(SlotType::of(kind)),
    }
}

impl<'t> Builder<'t> {
    pub fn root_value(&mut self, root: &'static Root) -> Value {
        let slot = self.int(WORD, root.slot() as u64);
        self.load(WORD, self.regions.fixed, slot, 0)
    }

    pub fn shift_left(&mut self, value: Value, bits: u32) -> Value {
        let bits = self.int(types::I32, bits.into());
        self.at().ins().ishl(value, bits)
    }

    fn shift_right(&mut self, value: Value, bits: u32) -> Value {
        let bits = self.int(types::I32, bits.into());
        self.at().ins().ushr(value, bits)
    }

    pub fn class_of(&mut self, object: Value) -> Value {
        let region = self.regions.fixed;
        self.at().ins().uload32(region, object, layout::CLASS as i32)
    }

    /// What the heap holds for `value`.
    pub fn stored_form(&mut self, value: Value, kind: Kind) -> Value {
        let value = if kind == Kind::Reference {
            self.shift_right(value, layout::ALIGNMENT.ilog2())
        } else {
            value
        };
        self.convert(value, stored_type(kind))
    }

    pub fn loaded(&mut self, stored: Value, kind: Kind) -> Value {
        if kind != Kind::Reference {
            return self.widened(stored, kind);
        }
        let reference = self.at().ins().uextend(WORD, stored);
        self.shift_left(reference, layout::ALIGNMENT.ilog2())
    }

    pub fn read(&mut self, kind: Kind, address: Value, offset: usize, is_volatile: bool) -> Slot {
        let (ty, region) = (stored_type(kind), self.regions.heap);
        if kind == Kind::Reference && !is_volatile {
            let reference = self.at().ins().uload32(region, address, offset as i32);
            return Slot::of(kind, self.shift_left(reference, layout::ALIGNMENT.ilog2()));
        }
        let stored = if is_volatile {
            self.state.recall.disturb(Parts::CONTENTS);
            let address = self.add(address, offset);
            let bits = self.at().ins().atomic_load(ty.as_int(), region, address);
            self.reinterpret(bits, ty)
        } else {
            self.load(ty, region, address, offset)
        };
        Slot::of(kind, self.loaded(stored, kind))
    }

    /// Stores the slot at `index`.
    pub fn write(
        &mut self,
        kind: Kind,
        address: Value,
        offset: usize,
        index: usize,
        is_volatile: bool,
    ) {
        let (value, region) = (self.value(index), self.regions.heap);
        let stored = self.stored_form(value, kind);
        if is_volatile {
            self.state.recall.disturb(Parts::CONTENTS);
            let (address, bits) = (self.add(address, offset), self.as_integer(stored));
            self.at().ins().atomic_rmw(
                stored_type(kind).as_int(),
                region,
                AtomicRmwOp::Xchg,
                address,
                bits,
            );
        } else {
            self.store(region, stored, address, offset);
        }
        if kind == Kind::Reference && !self.state[index].facts.is_null() {
            let place = self.add(address, offset);
            self.mark_card(place);
        }
    }

    /// Takes no instruction. Cranelift drops a store that the next one overwrites, or that writes what
    /// was just read, and reuses loads; it does none of that across this point.
    pub fn compiler_barrier(&mut self) {
        self.state.recall.disturb(Parts::CONTENTS);
        self.at().ins().sequence_point();
    }

    pub fn mark_card(&mut self, address: Value) {
        let (index, table) = (
            self.shift_right(address, heap::CARD.ilog2()),
            self.int(WORD, heap::card_bias() as u64),
        );
        let (card, dirty) =
            (self.at().ins().iadd(table, index), self.int(types::I8, heap::DIRTY.into()));
        self.store(self.regions.vm, dirty, card, 0);
    }

    pub fn constant_object(&self, index: usize) -> Option<Obj<'t>> {
        self.object_and_keeper(self.state[index]).map(|(object, _)| object)
    }

    fn object_and_keeper(&self, slot: Slot) -> Option<(Obj<'t>, &'static Class)> {
        let Constant::Object(root, keeper) = slot.facts.constant? else { return None };
        Some((root.get(self.thread)?, keeper))
    }

    pub fn root_constant(&self, root: &'static Root, keeper: &'static Class) -> Slot {
        match root.get(self.thread) {
            None => Slot::bits(Kind::Reference, 0),
            Some(object) => {
                let facts = Facts {
                    constant: Some(Constant::Object(root, keeper)),
                    ..Facts::exactly(object.class())
                };
                Slot {
                    kind: SlotType::Reference,
                    value: None,
                    is_dirty: true,
                    facts,
                    pending: None,
                }
            }
        }
    }

    /// The value at `offset` in `holder`, which will not change.
    fn fold(&self, holder: Obj, keeper: &'static Class, offset: usize, kind: Kind) -> Slot {
        if kind == Kind::Reference {
            // SAFETY: the caller names a reference field or element.
            let object = unsafe { holder.read_ref(offset) };
            return self.root_constant(self.unit.constant(keeper, object), keeper);
        }
        // SAFETY: the caller names a field or element of this kind.
        Slot::bits(
            kind,
            unsafe { crate::heap::Value::load(self.thread, holder, offset, kind) }
                .to_bits(self.thread),
        )
    }

    /// The value of a field of a constant object, if it can never change.
    pub fn fold_field(&self, holder: Slot, field: &Field) -> Option<Slot> {
        let (holder, keeper) = self.object_and_keeper(holder)?;
        let (is_stable, is_constant) = (field.is_stable(), field.is_constant());
        let may_fold = field.is_in(holder) && !field.is_watched() && (is_stable || is_constant);
        if !may_fold || !field.is_never_rewritten.rely() {
            return None;
        }
        let mut slot = self.fold(holder, keeper, field.offset(), field.kind());
        slot.facts.is_stable = is_stable && field.descriptor().starts_with('[');
        // A stable field is settled only once it has left its default value.
        (is_constant || slot.constant_bits() != Some(0)).then_some(slot)
    }

    pub fn fold_element(&self, kind: Kind, array_index: usize) -> Option<Slot> {
        let array = Some(self.state[array_index]).filter(|array| array.facts.is_stable)?;
        let (array, keeper) = self.object_and_keeper(array)?;
        let index = self.state[array_index + 1]
            .constant_bits()
            .map(|index| index as usize)
            .filter(|&index| index < array.length())?;
        let slot =
            self.fold(array, keeper, layout::ELEMENTS + index * array.class().element_size(), kind);
        (slot.constant_bits() != Some(0)).then_some(slot)
    }
}
