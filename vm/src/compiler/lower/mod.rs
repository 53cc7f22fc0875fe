//! Lowering: the IR sequences for the JVM's operations, which know the layout of objects and threads.
//!
//! They work on bare IR values and keep no state. One that can fail is given the block to go to, or
//! returns a value to test.

pub mod allocation;
pub mod arithmetic;
pub mod dispatch;
pub mod heap;
pub mod monitors;
pub mod thread;
pub mod type_checks;

use cranelift_codegen::ir::{Type, types};
use fathom_classfile::Kind;

use crate::code::SlotType;

pub fn slot_ir_type(kind: SlotType) -> Type {
    match kind {
        SlotType::Int => types::I32,
        SlotType::Float => types::F32,
        SlotType::Double => types::F64,
        SlotType::Long | SlotType::Reference | SlotType::Unusable => types::I64,
    }
}

/// The type of a local or an operand.
pub fn ir_type(kind: Kind) -> Type {
    slot_ir_type(SlotType::of(kind))
}

/// The type of a field or an element in the heap.
pub fn stored_type(kind: Kind) -> Type {
    match kind {
        Kind::Boolean | Kind::Byte => types::I8,
        Kind::Char | Kind::Short => types::I16,
        Kind::Reference => types::I32,
        _ => ir_type(kind),
    }
}
