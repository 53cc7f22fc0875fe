//! The Rust types of stubs' parameters and results, and the Java types that each stands for.
//!
//! | Java | Parameter | Result, in an [`Answer`] |
//! | --- | --- | --- |
//! | The receiver | `Obj` | |
//! | A reference | [`Nullable`] | [`Reference`] |
//! | `int` | `i32`, `u32`, `Low<i32>` | `i32` |
//! | `long` | `i64`, `usize`, `Low<i64>` | `i64` |
//! | `float`, `double` | `f32`, `f64` | `f32`, `f64` |
//! | `boolean`, `byte` | `Low<i8>` | `bool`, for `boolean` |
//! | `char`, `short` | `Low<i16>` | |
//! | `void` | | `()` |

use std::marker::PhantomData;

use cranelift_codegen::ir::{Type, types};

use crate::compiler::ir::{CType, WORD};
use crate::heap::Obj;

pub type Nullable<'t> = Option<Obj<'t>>;

/// An argument of which only the low bits count. A bare `i8` or `i16` would have to arrive extended.
#[repr(C)]
pub struct Low<T>(pub(super) T);

/// An object or null, as a stub's result.
pub struct Reference(usize);

impl Reference {
    pub(super) const NULL: Self = Self(0);

    pub(super) fn to(object: Obj) -> Self {
        Self(object.address())
    }
}

/// What a stub returns to decline. A result with these bits is merely computed again, by the method.
pub const DECLINED: u64 = 0x9E37_79B9_7F4A_7C15;

/// The bits of a result, or [`DECLINED`].
#[repr(transparent)]
pub struct Answer<T>(u64, PhantomData<T>);

impl<T: JavaResult> Answer<T> {
    pub(super) fn new(result: T) -> Self {
        Self(result.bits(), PhantomData)
    }

    /// Declines if `attempt` returns `None`.
    pub(super) fn of(attempt: impl FnOnce() -> Option<T>) -> Self {
        Self(attempt().map_or(DECLINED, T::bits), PhantomData)
    }
}

impl<T> CType for Answer<T> {
    const TYPE: Type = WORD;
}

impl<T> CType for Low<T> {
    const TYPE: Type = if size_of::<T>() > 4 { types::I64 } else { types::I32 };
}

/// The letters of a type that stands for the receiver, which a descriptor does not list.
const RECEIVER: &str = "";

pub trait JavaParameter: CType {
    /// The first letters of the descriptors that the type stands for.
    const LETTERS: &'static str;
}

macro_rules! parameters {
    ($($type:ty: $letters:expr),*) => {$(
        impl JavaParameter for $type {
            const LETTERS: &'static str = $letters;
        }
    )*};
}

parameters!(Obj<'_>: RECEIVER, Nullable<'_>: "L[");
parameters!(i32: "I", u32: "I", i64: "J", usize: "J", f32: "F", f64: "D");
parameters!(Low<i8>: "ZB", Low<i16>: "CS", Low<i32>: "I", Low<i64>: "J");

pub trait JavaResult {
    /// As for [`JavaParameter`].
    const LETTERS: &'static str;

    fn bits(self) -> u64;
}

macro_rules! results {
    ($($type:ty: $letters:literal, |$value:pat_param| $bits:expr;)*) => {$(
        impl JavaResult for $type {
            const LETTERS: &'static str = $letters;

            fn bits(self) -> u64 {
                let $value = self;
                $bits
            }
        }
    )*};
}

results! {
    (): "V", |()| 0;
    bool: "Z", |value| value.into();
    i32: "I", |value| value as u64;
    i64: "J", |value| value as u64;
    f32: "F", |value| value.to_bits().into();
    f64: "D", |value| value.to_bits();
    Reference: "L[", |Reference(address)| address as u64;
}

/// A stub's signature after its thread, as the `LETTERS` of each type.
#[derive(Clone, Copy)]
pub struct JavaSignature {
    pub parameters: &'static [&'static str],
    pub result: &'static str,
}

impl JavaSignature {
    pub const fn has_receiver(self) -> bool {
        matches!(self.parameters, [first, ..] if first.is_empty())
    }

    /// Whether a method with this descriptor can be replaced. It runs while Rust compiles the table.
    pub const fn fits(self, descriptor: &str) -> bool {
        let descriptor = descriptor.as_bytes();
        let mut parameter = self.has_receiver() as usize;
        let mut position = 1;
        while descriptor[position] != b')' {
            if parameter == self.parameters.len()
                || !has_letter(self.parameters[parameter], descriptor[position])
            {
                return false;
            }
            parameter += 1;
            position = end_of_type(descriptor, position);
        }
        parameter == self.parameters.len() && has_letter(self.result, descriptor[position + 1])
    }
}

const fn has_letter(letters: &str, wanted: u8) -> bool {
    let mut index = 0;
    while index < letters.len() && letters.as_bytes()[index] != wanted {
        index += 1;
    }
    index < letters.len()
}

const fn end_of_type(descriptor: &[u8], mut position: usize) -> usize {
    while descriptor[position] == b'[' {
        position += 1;
    }
    if descriptor[position] == b'L' {
        while descriptor[position] != b';' {
            position += 1;
        }
    }
    position + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signature_fits_only_descriptors_with_its_count_and_kinds() {
        let signature = JavaSignature { parameters: &["L[", "I"], result: "Z" };
        for fitting in ["([BI)Z", "([[Ljava/util/List;I)Z", "(LI;I)Z"] {
            assert!(signature.fits(fitting), "{fitting}");
        }
        for other in ["([B)Z", "([BII)Z", "([BJ)Z", "(I[B)Z", "([BI)I", "([B[I)Z", "()Z"] {
            assert!(!signature.fits(other), "{other}");
        }
    }

    #[test]
    fn only_the_receiver_is_known_not_to_be_null() {
        let fits =
            |parameters, descriptor| JavaSignature { parameters, result: "V" }.fits(descriptor);
        assert!(fits(&[Obj::LETTERS], "()V"));
        assert!(fits(&[Obj::LETTERS, "L["], "([B)V"));
        assert!(!fits(&[Obj::LETTERS], "([B)V"));
        assert!(!fits(&["I", Obj::LETTERS], "(I[B)V"));
    }
}
