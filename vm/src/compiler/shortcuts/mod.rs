//! Methods of the JDK that compiled code runs as Rust functions, with no frame and no safepoint.
//!
//! Each takes the thread and then the method's arguments. Where the method would throw, wait or collect,
//! its shortcut declines before it has changed anything, and the method itself is called.

mod arrays;
mod clock;
mod numbers;
mod reflection;
mod text;

use crate::heap::{Obj, Primitive, SharedSlice};
use crate::model::Method;

/// A result as a slot holds it. One that happens to equal [`Answer::DECLINED`] is computed again.
#[repr(transparent)]
pub struct Answer(u64);

impl Answer {
    pub const DECLINED: u64 = 0x9E37_79B9_7F4A_7C15;

    fn of(attempt: impl FnOnce() -> Option<i64>) -> Self {
        Self(attempt().map_or(Self::DECLINED, i64::cast_unsigned))
    }

    fn object<'t>(attempt: impl FnOnce() -> Option<Obj<'t>>) -> Self {
        Self::of(|| attempt().map(|object| object.address() as i64))
    }
}

type Nullable<'t> = Option<Obj<'t>>;

/// An argument of which only the low bits count. A bare `T` would have to arrive extended.
#[repr(C)]
pub struct Low<T>(T);

/// The shortcut for a method of the boot loader.
pub fn find(method: &Method) -> Option<*const ()> {
    let owner = method.class().name().rsplit_once('/');
    let class = owner.filter(|(package, _)| {
        matches!(
            *package,
            "java/lang"
                | "java/lang/reflect"
                | "java/math"
                | "java/util"
                | "java/util/zip"
                | "jdk/internal/util"
        )
    });
    Some(match (class?.1, method.name(), method.descriptor()) {
        ("Object", "clone", _) => reflection::clone as _,
        ("Array", "newArray", _) => reflection::new_array as _,
        ("Array", "getLength", _) => reflection::array_length as _,
        ("System", "nanoTime", _) => clock::nano_time as _,
        ("System", "currentTimeMillis", _) => clock::current_time_millis as _,
        ("Class", "isInstance", _) => reflection::is_instance as _,
        ("Class", "isAssignableFrom", _) => reflection::is_assignable_from as _,
        ("Class", "isArray", _) => reflection::is_array as _,
        ("Class", "isPrimitive", _) => reflection::is_primitive as _,
        ("Class", "isInterface", _) => reflection::is_interface as _,
        ("Class", "getModifiers", _) if method.is_native() => reflection::modifiers as _,
        ("Class", "getSuperclass", _) => reflection::superclass as _,
        ("Math", "fma", "(DDD)D") => numbers::fused_double as _,
        ("Math", "fma", "(FFF)F") => numbers::fused_float as _,
        ("BigInteger", "implMultiplyToLen", _) => numbers::multiply as _,
        ("BigInteger", "implSquareToLen", _) => numbers::square as _,
        ("StringLatin1" | "StringUTF16", "equals", "([B[B)Z") => text::equals as _,
        ("StringLatin1", "compareTo", "([B[B)I") => text::compare as _,
        ("StringLatin1", "hashCode", "([B)I") => text::hash as _,
        ("StringLatin1", "indexOfChar", "([BII)I") => text::index_of_char as _,
        ("StringLatin1", "indexOfChar", "([BIII)I") => text::index_of_char_before as _,
        ("StringLatin1", "indexOf", "([BI[BII)I") => text::index_of as _,
        ("StringLatin1", "inflate", "([BI[CII)V") => text::inflate as _,
        ("StringUTF16", "compress", "([CI[BII)I") => text::compress as _,
        ("StringCoding", "hasNegatives", "([BII)Z") => text::has_negatives as _,
        ("StringCoding", "countPositives", "([BII)I") => text::count_positives as _,
        ("CRC32", "update", "(II)I") => numbers::checksum_byte as _,
        ("CRC32", "updateBytes0", _) => numbers::checksum as _,
        ("ArraysSupport", "vectorizedMismatch", _) => arrays::mismatch as _,
        ("Arrays", "fill", "([BB)V" | "([ZZ)V") => arrays::fill::<i8> as _,
        ("Arrays", "fill", "([CC)V" | "([SS)V") => arrays::fill::<i16> as _,
        ("Arrays", "fill", "([II)V") => arrays::fill::<i32> as _,
        ("Arrays", "fill", "([JJ)V") => arrays::fill::<i64> as _,
        _ => return None,
    })
}

fn part<'t, T: Primitive>(
    array: Nullable<'t>,
    from: i32,
    count: i32,
) -> Option<SharedSlice<'t, T>> {
    let from = usize::try_from(from).ok()?;
    array?.elements().part(from..from + usize::try_from(count).ok()?)
}
