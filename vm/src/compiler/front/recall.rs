//! Values that have been loaded or worked out on every way to a point, and need not be again.
//!
//! A store ends what it may overwrite, whatever acquires ends all that can change, and a safepoint ends
//! everything, since objects move. An entry is made only where all later code on its path will have
//! passed, so its value dominates its uses.

use cranelift_codegen::ir::Value;
use fathom_classfile::{BinaryOp, Kind};

use super::builder::Builder;
use super::state::{Constant, Slot};
use crate::model::Field;

/// The oldest make way, which keeps states cheap to copy and registers from running out.
const MOST_ENTRIES: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    Value(Value),
    Constant(Constant),
}

/// What a value is the value of.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// Where a constant object is now.
    Address(Operand),
    Length(Operand),
    /// Where an element is, given that its index has been checked.
    Place(Operand, Operand),
    Element(Kind, Operand, Operand),
    Field(Operand, &'static Field),
    Arithmetic(BinaryOp, Operand, Operand),
}

/// A set of parts of memory. Several fields may share a bit.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Parts(u64);

impl Parts {
    const ARRAY_BITS: u64 = Kind::Void as u64;
    const FIELD_BITS: u64 = 63 - Self::ARRAY_BITS;
    const ADDRESSES: Self = Self(1 << 63);
    pub const CONTENTS: Self = Self(!Self::ADDRESSES.0);
    pub const ALL: Self = Self(u64::MAX);

    fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl Origin {
    fn depends_on(self) -> Parts {
        let contents = match self {
            Self::Element(kind, ..) => 1 << kind as u64,
            Self::Field(_, field) => {
                let spread = field.offset() as u64 / 4 + u64::from(field.class().id().0) * 7;
                1 << (Parts::ARRAY_BITS + spread % Parts::FIELD_BITS)
            }
            _ => 0,
        };
        Parts(Parts::ADDRESSES.0 | contents)
    }

    fn operands(self) -> [Operand; 2] {
        match self {
            Self::Address(only) | Self::Length(only) | Self::Field(only, _) => [only, only],
            Self::Place(one, two) | Self::Element(_, one, two) | Self::Arithmetic(_, one, two) => {
                [one, two]
            }
        }
    }
}

#[derive(Clone, Default)]
pub struct Recall {
    entries: Vec<(Origin, Slot)>,
    /// What may have changed since the head of the latest loop.
    disturbed: Parts,
}

impl Recall {
    pub fn get(&self, origin: Origin) -> Option<Slot> {
        self.entries.iter().find(|entry| entry.0 == origin).map(|entry| entry.1)
    }

    fn add(&mut self, origin: Origin, slot: Slot) {
        if self.entries.len() == MOST_ENTRIES {
            self.entries.remove(0);
        }
        self.entries.push((origin, Slot { is_dirty: true, ..slot }));
    }

    pub fn disturb(&mut self, parts: Parts) {
        self.entries.retain(|(origin, _)| !origin.depends_on().overlaps(parts));
        self.disturbed.0 |= parts.0;
    }

    /// Notes a store to a field or an element, and what a load would now give if that is known.
    pub fn overwrite(&mut self, origin: Origin, slot: Option<Slot>) {
        self.disturb(Parts(origin.depends_on().0 & Parts::CONTENTS.0));
        slot.inspect(|&slot| self.add(origin, slot));
    }

    pub fn slots_mut(&mut self) -> impl Iterator<Item = &mut Slot> {
        self.entries.iter_mut().map(|(_, slot)| slot)
    }

    /// Keeps what also holds in `other`.
    pub fn meet(&mut self, other: &Self) {
        self.disturbed.0 |= other.disturbed.0;
        self.entries.retain_mut(|(origin, slot)| {
            let theirs = other.get(*origin).filter(|theirs| theirs.is_same_value(*slot));
            theirs.inspect(|theirs| slot.facts = slot.facts.meet(theirs.facts)).is_some()
        });
    }

    /// Whether all of this holds in `other`.
    pub fn holds_in(&self, other: &Self) -> bool {
        self.entries.iter().all(|&(origin, slot)| {
            let implies = |theirs: Slot| theirs.is_same_value(slot) && theirs.implies(slot);
            other.get(origin).is_some_and(implies)
        })
    }

    /// What the next turn of a loop would find the same, given the values that it leaves alone.
    pub fn invariants(&self, mut unchanged: Vec<Value>) -> Self {
        let mut entries = self.entries.clone();
        entries.retain(|(origin, slot)| {
            let is_unchanged = |operand| match operand {
                Operand::Value(value) => unchanged.contains(&value),
                Operand::Constant(_) => true,
            };
            let is_invariant = !origin.depends_on().overlaps(self.disturbed)
                && origin.operands().into_iter().all(is_unchanged);
            unchanged.extend(slot.value.filter(|_| is_invariant));
            is_invariant
        });
        Self { entries, disturbed: Parts::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}

impl Builder<'_> {
    pub fn operand(&mut self, index: usize) -> Operand {
        match self.state[index].facts.constant {
            Some(constant) => Operand::Constant(constant),
            None => Operand::Value(self.value(index)),
        }
    }

    /// The value that `origin` had before, or else the one that `compute` gives it now.
    pub fn recalled(&mut self, origin: Origin, compute: impl FnOnce(&mut Self) -> Slot) -> Slot {
        self.state.recall.get(origin).unwrap_or_else(|| {
            let slot = compute(self);
            self.state.recall.add(origin, slot);
            slot
        })
    }

    /// Like [`Builder::recalled`], for a bare value.
    pub fn recalled_value(
        &mut self,
        origin: Origin,
        kind: Kind,
        compute: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let slot = self.recalled(origin, |builder| Slot::of(kind, compute(builder)));
        slot.value.expect("it was computed")
    }

    /// The address of an object.
    pub fn locate(&mut self, object: Operand) -> Value {
        match object {
            Operand::Value(value) => value,
            Operand::Constant(Constant::Bits(null)) => self.int(super::builder::WORD, null),
            Operand::Constant(Constant::Object(root, _)) => {
                let origin = Origin::Address(object);
                self.recalled_value(origin, Kind::Long, |builder| builder.root_value(root))
            }
        }
    }
}
