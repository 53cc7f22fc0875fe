//! What the compiler knows about each slot of the frames at one point.

use std::ops::{Deref, DerefMut};

use cranelift_codegen::ir::{Type, Value, types};
use fathom_classfile::Kind;

use super::recall::Recall;
use crate::code::SlotType;
use crate::model;
use crate::model::{Class, Field, Loader, Root};

#[derive(Clone, Copy)]
pub enum Constant {
    /// A primitive as a slot holds it, or null.
    Bits(u64),
    /// With the class that keeps it alive, as it will all that is folded from it.
    Object(&'static Root, &'static Class),
}

impl PartialEq for Constant {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bits(one), Self::Bits(other)) => one == other,
            (Self::Object(one, _), Self::Object(other, _)) => one.address() == other.address(),
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Facts {
    pub constant: Option<Constant>,
    pub is_non_null: bool,
    /// If the value is not null, it is an instance of this.
    pub class: Option<&'static Class>,
    /// And of no subclass.
    pub is_exact: bool,
    /// It is a constant array whose elements never change once they are set.
    pub is_stable: bool,
}

impl Facts {
    pub fn instance_of(class: &'static Class) -> Self {
        // The verifier lets any object pass for an interface.
        let element = class.element_type();
        let class = Some(class).filter(|_| !element.is_interface());
        Self { class, is_exact: class.is_some() && element.access().is_final(), ..Self::default() }
    }

    pub fn exactly(class: &'static Class) -> Self {
        Self { class: Some(class), is_exact: true, is_non_null: true, ..Self::default() }
    }

    /// Of a value whose type is declared by this descriptor. It loads nothing.
    pub fn declared(descriptor: &str, loader: &Loader) -> Self {
        fn class_of(text: &str, loader: &Loader) -> Option<&'static Class> {
            match (text.split_at_checked(1)?, Kind::of(text)) {
                (("[", component), _) => class_of(component, loader)?.existing_array(),
                ((_, name), Kind::Reference) => loader.find_loaded(name.strip_suffix(';')?),
                (_, kind) => Some(model::primitive(kind)),
            }
        }
        class_of(descriptor, loader)
            .filter(|class| !class.is_primitive())
            .map(Self::instance_of)
            .unwrap_or_default()
    }

    pub fn is_null(self) -> bool {
        self.constant == Some(Constant::Bits(0))
    }

    /// What holds of a value that is either of the two.
    pub fn meet(self, other: Self) -> Self {
        let (class, is_exact) = match (self.class, other.class) {
            (one, two) if one == two => (one, self.is_exact && other.is_exact),
            (_, class) if self.is_null() => (class, other.is_exact),
            (class, _) if other.is_null() => (class, self.is_exact),
            (Some(one), Some(two)) => {
                (one.superclass_chain().find(|common| two.is_subtype_of(common)), false)
            }
            _ => (None, false),
        };
        let constant = self.constant.filter(|_| self.constant == other.constant);
        let is_stable = constant.is_some() && self.is_stable && other.is_stable;
        Self {
            constant,
            is_non_null: self.is_non_null && other.is_non_null,
            class,
            is_exact,
            is_stable,
        }
    }
}

/// A value is a constant, or a pending object, or in `value`, or else in its place in the frame.
#[derive(Clone, Copy, PartialEq)]
pub struct Slot {
    pub kind: SlotType,
    pub value: Option<Value>,
    /// Whether the frame has yet to be told.
    pub is_dirty: bool,
    pub facts: Facts,
    pub pending: Option<ObjectId>,
}

impl Slot {
    pub const UNUSABLE: Self = Self {
        kind: SlotType::Unusable,
        value: None,
        is_dirty: false,
        facts: Facts {
            constant: None,
            is_non_null: false,
            class: None,
            is_exact: false,
            is_stable: false,
        },
        pending: None,
    };

    pub fn in_frame(kind: SlotType) -> Self {
        Self { kind, ..Self::UNUSABLE }
    }

    pub fn of(kind: Kind, value: Value) -> Self {
        Self { kind: SlotType::of(kind), value: Some(value), is_dirty: true, ..Self::UNUSABLE }
    }

    pub fn bits(kind: Kind, bits: u64) -> Self {
        let kind = SlotType::of(kind);
        let bits = if ir_type(kind).bytes() == 4 { bits & u64::from(u32::MAX) } else { bits };
        Self {
            kind,
            value: None,
            is_dirty: true,
            facts: Facts { constant: Some(Constant::Bits(bits)), ..Facts::default() },
            pending: None,
        }
    }

    pub fn knowing(self, facts: Facts) -> Self {
        Self { facts, ..self }
    }

    pub fn is_usable(self) -> bool {
        self.kind != SlotType::Unusable
    }

    pub fn is_same_value(self, other: Self) -> bool {
        self.value == other.value && self.facts.constant == other.facts.constant
    }

    /// Whether all that is known of `other` is known of this.
    pub fn implies(self, other: Self) -> bool {
        other.facts.meet(self.facts) == other.facts
    }

    pub fn constant_bits(self) -> Option<u64> {
        if let Some(Constant::Bits(bits)) = self.facts.constant { Some(bits) } else { None }
    }
}

pub fn ir_type(kind: SlotType) -> Type {
    match kind {
        SlotType::Int => types::I32,
        SlotType::Float => types::F32,
        SlotType::Double => types::F64,
        SlotType::Long | SlotType::Reference | SlotType::Unusable => types::I64,
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct ObjectId(pub u32);

/// An object that has not been made yet, with the fields that have been written.
#[derive(Clone, PartialEq)]
pub struct Pending {
    pub id: ObjectId,
    pub class: &'static Class,
    pub fields: Vec<(&'static Field, Slot)>,
}

/// The slots from the first local of the outermost frame to the top of the innermost one's operands.
#[derive(Clone, Default)]
pub struct State {
    slots: Vec<Slot>,
    /// What the code adds to the depth counter here. It changes where a frame is pushed or popped, as
    /// the counter does, and is never taken from the chain of sites that the walk follows.
    pub frames: u32,
    pub objects: Vec<Pending>,
    /// The bytes that the thread's buffer is sure to have for more pending objects.
    pub room: usize,
    pub recall: Recall,
}

impl State {
    /// Those of pending objects' fields too.
    pub fn all_slots_mut(&mut self) -> impl Iterator<Item = &mut Slot> {
        let fields = self.objects.iter_mut().flat_map(|object| &mut object.fields);
        self.slots.iter_mut().chain(fields.map(|(_, slot)| slot))
    }
}

impl Deref for State {
    type Target = Vec<Slot>;

    fn deref(&self) -> &Vec<Slot> {
        &self.slots
    }
}

impl DerefMut for State {
    fn deref_mut(&mut self) -> &mut Vec<Slot> {
        &mut self.slots
    }
}
