//! Conditions that Fathom evaluates itself, so that a false one costs no event.
//!
//! A condition is a list of terms in prefix order: each is followed by its operands. Values are `int`,
//! `long`, `float`, `double` or references. Anything narrower is an `int`, and false is zero.

use crate::{FieldId, ReferenceTypeId, Tag};

constants! {
    /// Takes two values of one type, except that a shift's distance is an `int`.
    Operator: u8 {
        Add = 1, Subtract = 2, Multiply = 3, Divide = 4, Remainder = 5,
        ShiftLeft = 6, ShiftRight = 7, ShiftRightUnsigned = 8, And = 9, Or = 10, Xor = 11,
        Equal = 12, NotEqual = 13, Less = 14, LessOrEqual = 15, Greater = 16, GreaterOrEqual = 17,
    }
}

variants! {
    /// A node of a condition.
    Term "term" {
        /// A number as its bits, or null.
        1 Constant { tag: Tag, bits: u64 }
        /// Reads a local variable.
        2 Local { tag: Tag, slot: i32 }
        /// Takes an object, unless the field is static.
        3 Field { class: ReferenceTypeId, field: FieldId }
        /// Takes an array of such elements, and an index.
        4 Element { tag: Tag }
        /// Takes an array of such elements.
        5 Length { tag: Tag }
        /// Applies the operator to two operands.
        6 Operate { operator: Operator }
        /// Casts a number.
        7 Convert { tag: Tag }
        /// Takes a test and two values, and evaluates only one of those.
        8 Choose {}
        /// Takes a reference, and tests its class.
        9 InstanceOf { class: ReferenceTypeId }
        /// What only the debugger can evaluate. If it is reached, the event is reported.
        10 Unknown { tag: Tag }
    }
}

impl Term {
    /// The most that a condition may have.
    pub const LIMIT: usize = 256;
}
