//! One local or operand, as the compiler sees it.

use cranelift_codegen::ir::Value;
use fathom_classfile::Kind;

use super::facts::{Constant, Facts};
use crate::code::SlotType;
use crate::compiler::ir::Emitter;
use crate::compiler::lower::{arithmetic, ir_type};

/// Names a virtual object within one compilation.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct ObjectId(u32);

impl ObjectId {
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// The slot holds a constant, or else `value`, or else a virtual object, or else what its place in the
/// frame holds.
#[derive(Clone, Copy, PartialEq)]
pub struct Slot {
    pub kind: SlotType,
    pub value: Option<Value>,
    /// Whether its place in the frame is out of date.
    pub is_dirty: bool,
    pub facts: Facts,
    pub virtual_object: Option<ObjectId>,
}

impl Slot {
    pub const UNUSABLE: Self = Self::in_frame(SlotType::Unusable);

    pub const fn in_frame(kind: SlotType) -> Self {
        Self { kind, value: None, is_dirty: false, facts: Facts::NONE, virtual_object: None }
    }

    /// A reference that has no IR value: the facts name a constant, or it is to be a virtual object.
    pub fn reference(facts: Facts) -> Self {
        Self { is_dirty: true, facts, ..Self::in_frame(SlotType::Reference) }
    }

    pub fn of(kind: Kind, value: Value) -> Self {
        Self { value: Some(value), is_dirty: true, ..Self::in_frame(SlotType::of(kind)) }
    }

    /// A primitive constant, or null.
    pub fn bits(kind: Kind, bits: u64) -> Self {
        let bits = if ir_type(kind).bytes() == 4 { bits & u64::from(u32::MAX) } else { bits };
        let facts = Facts { constant: Some(Constant::Bits(bits)), ..Facts::NONE };
        Self { is_dirty: true, facts, ..Self::in_frame(SlotType::of(kind)) }
    }

    pub fn with_facts(self, facts: Facts) -> Self {
        Self { facts, ..self }
    }

    pub fn is_usable(self) -> bool {
        self.kind != SlotType::Unusable
    }

    /// Whether the value takes the next slot too.
    pub fn is_wide(self) -> bool {
        matches!(self.kind, SlotType::Long | SlotType::Double)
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

    /// Cuts an int down to the range of a smaller kind. Any other value is returned as it is.
    pub fn narrowed(self, ir: &mut Emitter, kind: Kind) -> Self {
        let narrow: fn(u64) -> u64 = match kind {
            Kind::Boolean => |bits| bits & 1,
            Kind::Byte => |bits| bits as i8 as u64,
            Kind::Char => |bits| bits as u16 as u64,
            Kind::Short => |bits| bits as i16 as u64,
            _ => return self,
        };
        if let Some(bits) = self.constant_bits() {
            return Self::bits(kind, narrow(bits));
        }
        let value = self.value.expect("the slot has been loaded from the frame");
        Self::of(kind, arithmetic::narrow(ir, value, kind))
    }
}
