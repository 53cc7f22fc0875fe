//! JNI's scalar types and status codes, and how a Java value crosses to and from C.

use fathom_classfile::Kind;

use super::{Ref, Returned};
use crate::heap::Value;
use crate::model::Method;
use crate::platform::c_call::ScalarResult;
use crate::threads::{Result, Thread};

pub const OK: i32 = 0;
pub const ERROR: i32 = -1;
pub const DETACHED: i32 = -2;
pub const BAD_VERSION: i32 = -3;
pub const ALREADY_EXISTS: i32 = -5;

pub fn status(result: Result<()>) -> i32 {
    result.map_or(ERROR, |()| OK)
}

/// The kinds of a method's parameters. Every crossing needs them, so this does not check the descriptor
/// again, as [`Method::argument_kinds`] does.
#[inline]
pub fn parameter_kinds(method: &Method) -> impl Iterator<Item = Kind> + use<> {
    let mut letters = method.descriptor().bytes().skip(1);
    std::iter::from_fn(move || {
        Some(match letters.next()? {
            b')' => return None,
            b'I' => Kind::Int,
            b'J' => Kind::Long,
            b'Z' => Kind::Boolean,
            b'B' => Kind::Byte,
            b'C' => Kind::Char,
            b'S' => Kind::Short,
            b'F' => Kind::Float,
            b'D' => Kind::Double,
            first => {
                if first == b'L' || letters.find(|&letter| letter != b'[')? == b'L' {
                    letters.find(|&letter| letter == b';');
                }
                Kind::Reference
            }
        })
    })
}

/// The C type of a Java value. `jboolean` is `u8`.
pub trait Scalar: Copy {
    const KIND: Kind;

    fn into_value(self, thread: &Thread) -> Value;
}

macro_rules! scalars {
    ($($type:ty: $kind:ident),*) => {$(
        impl Scalar for $type {
            const KIND: Kind = Kind::$kind;

            fn into_value(self, _: &Thread) -> Value {
                Value::$kind(self)
            }
        }
    )*};
}

scalars!(i8: Byte, u16: Char, i16: Short, i32: Int, i64: Long, f32: Float, f64: Double);

impl Scalar for u8 {
    const KIND: Kind = Kind::Boolean;

    /// As when bytecode stores a boolean, only the lowest bit counts.
    fn into_value(self, _: &Thread) -> Value {
        Value::Boolean(self & 1 != 0)
    }
}

impl Scalar for Ref {
    const KIND: Kind = Kind::Reference;

    fn into_value(self, thread: &Thread) -> Value {
        self.nullable(thread).into()
    }
}

/// A value comes back as whichever C type the caller expects.
impl Returned for Value {
    type C = ScalarResult;
    const FAILED: ScalarResult = ScalarResult::of_bits(0);

    #[inline]
    fn into_c(self, thread: &Thread, end_scope: impl FnOnce()) -> ScalarResult {
        if let Value::Object(object) = self {
            return ScalarResult::of_bits(object.into_c(thread, end_scope).slot() as u64);
        }
        end_scope();
        ScalarResult::of_bits(self.to_bits(thread))
    }
}
