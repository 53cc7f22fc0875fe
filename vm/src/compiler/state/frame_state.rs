//! The frames at one point on one path, and the loads and stores between them and registers.
//!
//! A slot's index is its distance from the outermost frame's first local. Inlined frames follow their
//! callers as they do in the interpreter, with unusable slots in place of their headers.

use std::ops::{Deref, DerefMut};

use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{InstBuilder, Value};
use fathom_classfile::Kind;

use super::budget::Budget;
use super::facts::{Constant, Facts};
use super::slot::{ObjectId, Slot};
use super::value_table::{Aliases, Expression, Operand, ValueTable};
use super::virtual_objects::VirtualObjects;
use crate::code::{Layout, SlotType};
use crate::compiler::ir::{Emitter, Region, WORD};
use crate::compiler::lower::heap::{self, Location, MemoryOrder};
use crate::compiler::lower::{allocation, slot_ir_type};

const SLOT: usize = Layout::SLOT as usize;

/// It dereferences to the slots, which end with the innermost frame's top operand.
#[derive(Clone)]
pub struct FrameState {
    /// The address of slot zero.
    base: Value,
    slots: Vec<Slot>,
    /// What the code adds to the depth counter here. It changes where a frame is pushed or popped, and
    /// for the sake of the depth check is never derived from the chain of sites.
    pub frames: u32,
    pub objects: VirtualObjects,
    pub values: ValueTable,
    pub budget: Budget,
}

impl FrameState {
    pub fn new(base: Value) -> Self {
        Self {
            base,
            slots: Vec::new(),
            frames: 0,
            objects: VirtualObjects::default(),
            values: ValueTable::default(),
            budget: Budget::InThread,
        }
    }

    pub fn base(&self) -> Value {
        self.base
    }

    /// The value of a slot. If need be, this loads it from the frame or materialises its object.
    pub fn value(&mut self, ir: &mut Emitter, index: usize) -> Value {
        let slot = self.slots[index];
        let ty = slot_ir_type(slot.kind);
        match (slot.facts.constant, slot.value) {
            (Some(Constant::Bits(bits)), _) => match slot.kind {
                SlotType::Float => ir.ins().f32const(Ieee32::with_bits(bits as u32)),
                SlotType::Double => ir.ins().f64const(Ieee64::with_bits(bits)),
                _ => ir.int(ty, bits),
            },
            (Some(Constant::Object(root, _)), _) => heap::load_root(ir, root),
            (None, Some(value)) => value,
            (None, None) if let Some(id) = slot.virtual_object => self.materialise(ir, id),
            (None, None) => {
                let value = ir.load(ty, Region::Frame, self.base, index * SLOT);
                *self.slots[index].value.insert(value)
            }
        }
    }

    /// The value of a slot that has no place in the frames.
    pub fn value_of(&mut self, ir: &mut Emitter, slot: Slot) -> Value {
        self.slots.push(slot);
        let value = self.value(ir, self.slots.len() - 1);
        self.slots.pop();
        value
    }

    /// A copy of a slot that does not depend on its place in the frame.
    pub fn copy(&mut self, ir: &mut Emitter, index: usize) -> Slot {
        let slot = self.slots[index];
        if slot.is_usable() && slot.facts.constant.is_none() && slot.virtual_object.is_none() {
            self.value(ir, index);
        }
        Slot { is_dirty: slot.is_usable(), ..self.slots[index] }
    }

    /// A slot as an operand of an [`Expression`].
    pub fn operand(&mut self, ir: &mut Emitter, index: usize) -> Operand {
        match self.slots[index].facts.constant {
            Some(constant) => Operand::Constant(constant),
            None => Operand::Value(self.value(ir, index)),
        }
    }

    /// The address of an object. That of a constant is loaded once between safepoints.
    pub fn address_of(&mut self, ir: &mut Emitter, object: Operand) -> Value {
        let root = match object {
            Operand::Value(value) => return value,
            Operand::Constant(Constant::Bits(null)) => return ir.int(WORD, null),
            Operand::Constant(Constant::Object(root, _)) => root,
        };
        let expression = Expression::Address(object);
        self.values.get(expression).and_then(|slot| slot.value).unwrap_or_else(|| {
            let address = heap::load_root(ir, root);
            self.values.insert(expression, Slot::of(Kind::Long, address));
            address
        })
    }

    /// Pops the slots from `base` on, and pushes `result`.
    pub fn replace(&mut self, base: usize, result: Slot) {
        self.slots.truncate(base);
        self.slots.push(result);
        if result.is_wide() {
            self.slots.push(Slot::UNUSABLE);
        }
    }

    /// Adds to the facts of every slot that holds `value`.
    pub fn refine(&mut self, value: Value, add: impl Fn(&mut Facts)) {
        let slots = self.slots.iter_mut().chain(self.values.slots_mut());
        slots.filter(|slot| slot.value == Some(value)).for_each(|slot| add(&mut slot.facts));
    }

    /// Brings the frames in memory, and the thread's budget of ticks, up to date.
    pub fn flush(&mut self, ir: &mut Emitter) {
        self.budget.store(ir);
        self.materialise_all(ir);
        (0..self.slots.len()).for_each(|index| self.flush_slot(ir, index));
    }

    /// Stores what can be stored without allocating.
    pub fn flush_but_virtual_objects(&mut self, ir: &mut Emitter) {
        for index in 0..self.slots.len() {
            if self.slots[index].virtual_object.is_none() {
                self.flush_slot(ir, index);
            }
        }
    }

    /// Drops the virtual objects that no slot leads to, so that their room serves others.
    pub fn release_dead_objects(&mut self) {
        self.objects.room += self.objects.retain_reachable(&self.slots);
    }

    pub(super) fn flush_slot(&mut self, ir: &mut Emitter, index: usize) {
        let slot = self.slots[index];
        self.slots[index].is_dirty = false;
        if slot.is_dirty && slot.is_usable() {
            let value = self.value(ir, index);
            ir.store(Region::Frame, value, self.base, index * SLOT);
        }
    }

    /// Forgets all that a safepoint can change. The state was flushed before it.
    pub fn pass_safepoint(&mut self) {
        self.slots.iter_mut().for_each(|slot| slot.value = None);
        self.values.invalidate(Aliases::ALL);
        self.objects.room = 0;
    }

    /// Allocates a virtual object, and all that its fields lead to.
    pub(super) fn materialise(&mut self, ir: &mut Emitter, id: ObjectId) -> Value {
        let class = self.objects.get(id).expect("the object is virtual").class;
        let address = allocation::allocate_reserved(ir, class);
        let slots = self.slots.iter_mut().chain(self.objects.slots_mut());
        for slot in slots.filter(|slot| slot.virtual_object == Some(id)) {
            slot.value = Some(address);
            slot.virtual_object = None;
        }
        // The object stays listed meanwhile, so that its other fields see what is materialised next.
        while let Some((field, slot)) = self.objects.take_field(id) {
            // The memory is zeroed. It is also young, and so needs no card mark.
            if slot.constant_bits() != Some(0) {
                let value = self.value_of(ir, slot);
                let location = Location { kind: field.kind(), address, offset: field.offset() };
                heap::store(ir, location, value, MemoryOrder::Plain);
            }
        }
        self.objects.remove(id);
        address
    }

    /// Allocates the virtual objects that are reachable, and drops the rest.
    pub fn materialise_all(&mut self, ir: &mut Emitter) {
        while let Some(id) = self.slots.iter().find_map(|slot| slot.virtual_object) {
            self.materialise(ir, id);
        }
        self.objects.clear();
    }

    /// Loads from the heap. A volatile load acquires.
    pub fn load(&mut self, ir: &mut Emitter, location: Location, order: MemoryOrder) -> Slot {
        if order == MemoryOrder::Volatile {
            self.values.invalidate(Aliases::MUTABLE);
        }
        Slot::of(location.kind, heap::load(ir, location, order))
    }

    /// Stores the slot at `index` in the heap. The caller tells the value table of a plain store.
    pub fn store(
        &mut self,
        ir: &mut Emitter,
        location: Location,
        index: usize,
        order: MemoryOrder,
    ) {
        let value = self.value(ir, index);
        if order == MemoryOrder::Volatile {
            self.values.invalidate(Aliases::MUTABLE);
        }
        heap::store(ir, location, value, order);
        if location.kind == Kind::Reference && !self.slots[index].facts.is_null() {
            let address = ir.add(location.address, location.offset);
            heap::mark_card(ir, address);
        }
    }

    /// Keeps this compiler and Cranelift from reusing loads or dropping stores across this point. It
    /// emits no machine instruction.
    pub fn compiler_barrier(&mut self, ir: &mut Emitter) {
        self.values.invalidate(Aliases::MUTABLE);
        ir.ins().sequence_point();
    }
}

impl Deref for FrameState {
    type Target = Vec<Slot>;

    fn deref(&self) -> &Vec<Slot> {
        &self.slots
    }
}

impl DerefMut for FrameState {
    fn deref_mut(&mut self) -> &mut Vec<Slot> {
        &mut self.slots
    }
}
