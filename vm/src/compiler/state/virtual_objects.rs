//! Scalar replacement: a new object stays virtual until something needs its address.
//!
//! Until then its fields are values like any other, so an object that does not escape from inlined code
//! is never allocated. Every safepoint and deoptimisation materialises them all, so a debugger sees no
//! difference. Materialising cannot fail: a TLAB has slack past its end, and `new` reserves room in that.

use super::facts::Facts;
use super::slot::{ObjectId, Slot};
use crate::heap::Tlab;
use crate::model::{Class, Field};

#[derive(Clone, PartialEq)]
pub(super) struct VirtualObject {
    id: ObjectId,
    pub class: &'static Class,
    /// Those that have been written. The rest are zero.
    fields: Vec<(&'static Field, Slot)>,
}

#[derive(Clone, Default)]
pub struct VirtualObjects {
    objects: Vec<VirtualObject>,
    /// The bytes that the TLAB is sure to have for further objects.
    pub(super) room: usize,
}

impl VirtualObjects {
    /// What one check of the TLAB reserves. A deoptimisation exit may materialise an object that its
    /// bytecode has just materialised too, so this is only half of the slack.
    pub const RESERVATION: usize = Tlab::SLACK / 2;

    pub fn has_room_for(&self, class: &Class) -> bool {
        class.instance_size() <= self.room
    }

    /// The code has just checked that the TLAB's slack is unused, with no object virtual.
    pub fn reserve(&mut self) {
        self.room = Self::RESERVATION;
    }

    /// Adds an object that there is room for, and returns a reference to it.
    pub fn add(&mut self, id: ObjectId, class: &'static Class) -> Slot {
        self.room -= class.instance_size();
        self.objects.push(VirtualObject { id, class, fields: Vec::new() });
        Slot { virtual_object: Some(id), ..Slot::reference(Facts::exactly(class)) }
    }

    pub fn field(&self, id: ObjectId, field: &Field) -> Slot {
        let mut fields = self.get(id).into_iter().flat_map(|object| &object.fields);
        let written = fields.find(|(known, _)| known.offset() == field.offset());
        written.map_or(Slot::bits(field.kind(), 0), |&(_, slot)| slot)
    }

    pub fn set_field(&mut self, id: ObjectId, field: &'static Field, value: Slot) {
        let fields = self.fields_mut(id);
        fields.retain(|(known, _)| known.offset() != field.offset());
        fields.push((field, value));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }

    pub(super) fn get(&self, id: ObjectId) -> Option<&VirtualObject> {
        self.objects.iter().find(|object| object.id == id)
    }

    pub(super) fn take_field(&mut self, id: ObjectId) -> Option<(&'static Field, Slot)> {
        self.fields_mut(id).pop()
    }

    fn fields_mut(&mut self, id: ObjectId) -> &mut Vec<(&'static Field, Slot)> {
        let object = self.objects.iter_mut().find(|object| object.id == id);
        &mut object.expect("the object is virtual").fields
    }

    pub(super) fn remove(&mut self, id: ObjectId) {
        self.objects.retain(|object| object.id != id);
    }

    /// Keeps only the objects that `slots` lead to, and gives the size of the rest.
    pub(super) fn retain_reachable(&mut self, slots: &[Slot]) -> usize {
        if self.is_empty() {
            return 0;
        }
        let live = self.reachable(slots.iter().copied());
        let dead = self.objects.extract_if(.., |object| !live.contains(&object.id));
        dead.map(|object| object.class.instance_size()).sum()
    }

    pub(super) fn clear(&mut self) {
        self.objects.clear();
    }

    /// The fields of all objects.
    pub(super) fn slots_mut(&mut self) -> impl Iterator<Item = &mut Slot> {
        self.objects.iter_mut().flat_map(|object| &mut object.fields).map(|(_, slot)| slot)
    }

    /// The virtual objects that these slots lead to, directly or through fields.
    pub(super) fn reachable(&self, slots: impl Iterator<Item = Slot>) -> Vec<ObjectId> {
        let mut found: Vec<_> = slots.filter_map(|slot| slot.virtual_object).collect();
        let mut next = 0;
        while let Some(object) = found.get(next).and_then(|&id| self.get(id)) {
            let held = object.fields.iter().filter_map(|(_, slot)| slot.virtual_object);
            let fresh: Vec<_> = held.filter(|id| !found.contains(id)).collect();
            found.extend(fresh);
            next += 1;
        }
        found
    }
}
