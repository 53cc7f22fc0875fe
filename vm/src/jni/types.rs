//! JNI's scalar types and status codes, and how a Java value crosses to and from C.

use fathom_classfile::Kind;

use super::Returned;
use crate::heap::Value;
use crate::model::Method;
use crate::platform::c_call::ScalarResult;
use crate::threads::{Result, Thread};

pub const OK: i32 = 0;
pub const ERROR: i32 = -1;
pub const DETACHED: i32 = -2;
pub const BAD_VERSION: i32 = -3;

pub fn status(result: Result<()>) -> i32 {
    result.map_or(ERROR, |()| OK)
}

/// The kinds of a method's parameters. Every crossing needs them, so this does not check the descriptor
/// again, as [`Method::argument_kinds`] does.
#[inline(always)]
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

/// The C type of a primitive Java value. `jboolean` is `u8`.
pub trait Scalar: Copy {
    const KIND: Kind;

    /// The value as a frame slot holds it.
    fn bits(self) -> u64;
}

macro_rules! scalars {
    ($($type:ty: $kind:ident, |$value:ident| $bits:expr;)*) => {$(
        impl Scalar for $type {
            const KIND: Kind = Kind::$kind;

            fn bits(self) -> u64 {
                let $value = self;
                $bits as u64
            }
        }
    )*};
}

scalars! {
    // As when bytecode stores a boolean, only the lowest bit counts.
    u8: Boolean, |value| value & 1;
    i8: Byte, |value| value;
    u16: Char, |value| value;
    i16: Short, |value| value;
    i32: Int, |value| value;
    i64: Long, |value| value;
    f32: Float, |value| value.to_bits();
    f64: Double, |value| value.to_bits();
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

/// The kind that has this letter in descriptors. Entry points that serve several types pass it along.
#[inline]
pub fn kind_of_letter(letter: u8) -> Kind {
    Kind::of(char::from(letter).encode_utf8(&mut [0; 2]))
}
