//! Value numbering and load elimination: the loads and computations whose results are available.
//!
//! A store invalidates the loads that it may alias, an acquire (a volatile read or a lock) invalidates
//! all mutable loads, and a safepoint invalidates everything, as objects move. Each path has its own
//! table, and a merge keeps what they share, so an entry's value dominates its uses.

use cranelift_codegen::ir::Value;
use fathom_classfile::{BinaryOp, Kind};

use super::facts::Constant;
use super::slot::Slot;
use crate::model::Field;

/// The oldest entries are evicted, which keeps states cheap to copy and register pressure low.
const CAPACITY: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    Value(Value),
    Constant(Constant),
}

/// The key of an entry.
#[derive(Clone, Copy, PartialEq)]
pub enum Expression {
    /// The current address of a constant object.
    Address(Operand),
    Length(Operand),
    /// Of an array and an index. Its presence shows that the range check has passed.
    ElementAddress(Operand, Operand),
    Element(Kind, Operand, Operand),
    Field(Operand, &'static Field),
    Arithmetic(BinaryOp, Operand, Operand),
}

/// A set of alias classes: one for each kind of element, some that fields are hashed to, and one for
/// the addresses of objects.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Aliases(u64);

impl Aliases {
    const ELEMENT_CLASSES: u64 = Kind::Void as u64;
    const FIELD_CLASSES: u64 = 63 - Self::ELEMENT_CLASSES;
    const ADDRESSES: Self = Self(1 << 63);
    /// All fields and elements.
    pub const MUTABLE: Self = Self(!Self::ADDRESSES.0);
    pub const ALL: Self = Self(u64::MAX);

    fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl Expression {
    /// The mutable memory that the expression reads.
    fn reads(self) -> Aliases {
        match self {
            Self::Element(kind, ..) => Aliases(1 << kind as u64),
            Self::Field(_, field) => {
                let hash = field.offset() as u64 / 4 + u64::from(field.class().id().0) * 7;
                Aliases(1 << (Aliases::ELEMENT_CLASSES + hash % Aliases::FIELD_CLASSES))
            }
            _ => Aliases::default(),
        }
    }

    /// Even arithmetic ends at a safepoint, after which its operands are loaded from the frame anew.
    fn is_invalidated_by(self, changed: Aliases) -> bool {
        changed.overlaps(Aliases::ADDRESSES) || changed.overlaps(self.reads())
    }

    fn operands(self) -> [Operand; 2] {
        match self {
            Self::Address(only) | Self::Length(only) | Self::Field(only, _) => [only, only],
            Self::ElementAddress(one, two)
            | Self::Element(_, one, two)
            | Self::Arithmetic(_, one, two) => [one, two],
        }
    }
}

#[derive(Clone, Default)]
pub struct ValueTable {
    /// Oldest first, so an entry comes after those that define its operands.
    entries: Vec<(Expression, Slot)>,
    /// What may have changed since the header of the latest loop.
    changed: Aliases,
}

impl ValueTable {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn get(&self, expression: Expression) -> Option<Slot> {
        self.entries.iter().find(|entry| entry.0 == expression).map(|entry| entry.1)
    }

    /// Adds an expression that the table does not have.
    pub fn insert(&mut self, expression: Expression, slot: Slot) {
        if self.entries.len() == CAPACITY {
            self.entries.remove(0);
        }
        self.entries.push((expression, Slot { is_dirty: true, ..slot }));
    }

    pub fn invalidate(&mut self, changed: Aliases) {
        self.entries.retain(|(expression, _)| !expression.is_invalidated_by(changed));
        self.changed.0 |= changed.0;
    }

    /// Records a store to a field or an element. `stored` is what a load would now give, if that is known.
    pub fn record_store(&mut self, location: Expression, stored: Option<Slot>) {
        self.invalidate(location.reads());
        if let Some(slot) = stored {
            self.insert(location, slot);
        }
    }

    pub(super) fn slots_mut(&mut self) -> impl Iterator<Item = &mut Slot> {
        self.entries.iter_mut().map(|(_, slot)| slot)
    }

    /// Keeps what also holds in `other`.
    pub(super) fn meet(&mut self, other: &Self) {
        self.changed.0 |= other.changed.0;
        self.entries.retain_mut(|(expression, slot)| {
            let theirs = other.get(*expression).filter(|theirs| theirs.is_same_value(*slot));
            let Some(theirs) = theirs else { return false };
            slot.facts = slot.facts.meet(theirs.facts);
            true
        });
    }

    /// Whether every entry also holds in `other`.
    pub(super) fn holds_in(&self, other: &Self) -> bool {
        self.entries.iter().all(|&(expression, slot)| {
            let implies = |theirs: Slot| theirs.is_same_value(slot) && theirs.implies(slot);
            other.get(expression).is_some_and(implies)
        })
    }

    /// At the end of an iteration: the loop-invariant entries, given the values that are invariant.
    pub fn invariants(&self, mut invariant_values: Vec<Value>) -> Self {
        let mut entries = self.entries.clone();
        entries.retain(|(expression, slot)| {
            let is_invariant = |operand| match operand {
                Operand::Value(value) => invariant_values.contains(&value),
                Operand::Constant(_) => true,
            };
            let stays = !expression.is_invalidated_by(self.changed)
                && expression.operands().into_iter().all(is_invariant);
            invariant_values.extend(slot.value.filter(|_| stays));
            stays
        });
        Self { entries, changed: Aliases::default() }
    }
}
