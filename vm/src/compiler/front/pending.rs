//! Objects that are made only when something needs their address.
//!
//! Until then their fields are values like any other, so one that stays within inlined code is never
//! made at all. Whoever could look at the frames needs the addresses, so a debugger sees no difference.
//! Making one cannot fail: a thread's buffer has slack past its end, and a `new` first makes sure of it.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};

use super::builder::{Builder, WORD};
use super::merge::Edge;
use super::scope::Scope;
use super::state::{Facts, ObjectId, Pending, Slot, State};
use crate::code::SlotType;
use crate::compiled::transitions;
use crate::compiled::transitions::DeoptReason;
use crate::heap::Tlab;
use crate::model::{Class, Field, layout};
use crate::stack::Position;
use crate::threads::offsets;

/// A way out may make again what its bytecode has just made, so only half of the slack is spent.
pub const ROOM: usize = Tlab::SLACK / 2;

impl State {
    fn pending(&self, id: ObjectId) -> Option<&Pending> {
        self.objects.iter().find(|object| object.id == id)
    }

    /// The pending objects that these slots lead to.
    fn reachable(&self, slots: impl Iterator<Item = Slot>) -> Vec<ObjectId> {
        let mut found: Vec<_> = slots.filter_map(|slot| slot.pending).collect();
        let mut next = 0;
        while let Some(object) = found.get(next).and_then(|&id| self.pending(id)) {
            let held = object.fields.iter().filter_map(|(_, slot)| slot.pending);
            let fresh: Vec<_> = held.filter(|id| !found.contains(id)).collect();
            found.extend(fresh);
            next += 1;
        }
        found
    }
}

impl Builder<'_> {
    pub fn defer_instance(&mut self, scope: &Scope, class: &'static Class, base: usize) {
        if self.state.room < class.instance_size() {
            self.make_room(scope);
        }
        self.state.room -= class.instance_size();
        self.last_object.0 += 1;
        let id = self.last_object;
        self.state.objects.push(Pending { id, class, fields: Vec::new() });
        let slot = Slot {
            kind: SlotType::Reference,
            value: None,
            is_dirty: true,
            facts: Facts::exactly(class),
            pending: Some(id),
        };
        self.replace(base, slot);
    }

    fn make_room(&mut self, scope: &Scope) {
        self.make_all();
        let (own, region, refill) = (self.own_thread(), self.regions.vm, self.cold_block());
        let [top, end] =
            [offsets::BUFFER_TOP, offsets::BUFFER_END].map(|end| self.load(WORD, region, own, end));
        let is_full = self.at().ins().icmp(IntCC::UnsignedGreaterThanOrEqual, top, end);
        self.branch_off(is_full, refill);
        let refilled = self.aside(refill, |builder| {
            let site = scope.site(Position::Within(builder.node));
            builder.safepoint(site, DeoptReason::AfterSafepoint, |builder, header, depth| {
                let own = builder.own_thread();
                builder.call_rust(transitions::refill_buffer as *const (), &[own, header, depth])
            });
            builder.edge()
        });
        self.merge(vec![self.edge(), refilled]);
        self.state.room = ROOM;
    }

    pub fn pending_field(&self, id: ObjectId, field: &Field) -> Slot {
        let fields = self.state.pending(id).into_iter().flat_map(|object| &object.fields);
        let written = fields.into_iter().find(|(known, _)| known.offset() == field.offset());
        written.map_or(Slot::bits(field.kind(), 0), |&(_, slot)| slot)
    }

    pub fn set_pending_field(&mut self, id: ObjectId, field: &'static Field, index: usize) {
        let whole = self.copy(index);
        let value = self.narrowed(whole, field.kind());
        for object in self.state.objects.iter_mut().filter(|object| object.id == id) {
            object.fields.retain(|(known, _)| known.offset() != field.offset());
            object.fields.push((field, value));
        }
    }

    /// Makes the object, and all that its fields lead to.
    pub fn make(&mut self, id: ObjectId) -> Value {
        let (own, regions) = (self.own_thread(), self.regions);
        let class = self.state.pending(id).expect("a slot names only what is pending").class;
        let address = self.load(WORD, regions.vm, own, offsets::BUFFER_TOP);
        let (top, word) = (
            self.add(address, class.instance_size()),
            self.int(types::I32, class.header_word().into()),
        );
        self.store(regions.vm, top, own, offsets::BUFFER_TOP);
        self.store(regions.fixed, word, address, layout::CLASS);
        for slot in self.state.all_slots_mut().filter(|slot| slot.pending == Some(id)) {
            (slot.value, slot.pending) = (Some(address), None);
        }
        // The object stays listed meanwhile, so that its fields learn of those that are made next.
        while let Some((field, slot)) = self.take_field(id) {
            self.initialise_field(address, field, slot);
        }
        self.state.objects.retain(|object| object.id != id);
        address
    }

    fn take_field(&mut self, id: ObjectId) -> Option<(&'static Field, Slot)> {
        self.state.objects.iter_mut().find(|object| object.id == id)?.fields.pop()
    }

    /// The memory is zeroed, and young, so it needs no card mark.
    fn initialise_field(&mut self, object: Value, field: &Field, slot: Slot) {
        if slot.constant_bits() != Some(0) {
            let value = self.value_of(slot);
            let stored = self.stored_form(value, field.kind());
            self.store(self.regions.heap, stored, object, field.offset());
        }
    }

    pub fn make_all(&mut self) {
        while let Some(id) = self.state.iter().find_map(|slot| slot.pending) {
            self.make(id);
        }
        self.state.objects.clear();
    }

    /// Makes each object, on each edge, unless it is the same on all of them.
    pub fn agree_on_objects(&mut self, edges: &mut [Edge]) {
        while let Some((index, id)) = disagreement(edges) {
            self.go_on_from(edges[index].clone());
            self.make(id);
            edges[index] = self.edge();
        }
    }
}

/// An edge, and an object that outlives the merge and that is not pending alike on every other.
fn disagreement(edges: &[Edge]) -> Option<(usize, ObjectId)> {
    let states = || edges.iter().map(Edge::state);
    let survives = |index: &usize| states().all(|state| state[*index].kind == SlotType::Reference);
    states().enumerate().filter(|(_, state)| !state.objects.is_empty()).find_map(|(edge, state)| {
        let places = || (0..edges[0].state().len()).filter(survives);
        let in_other_place = places().find_map(|index| {
            let id = state[index].pending?;
            states().any(|other| other[index].pending != Some(id)).then_some(id)
        });
        let with_other_fields = || {
            let mut all = state.reachable(places().map(|index| state[index])).into_iter();
            all.find(|&id| states().any(|other| other.pending(id) != state.pending(id)))
        };
        Some((edge, in_other_place.or_else(with_other_fields)?))
    })
}
