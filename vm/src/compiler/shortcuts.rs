//! Methods of the JDK that compiled code runs as Rust functions, with no frame and no safepoint.
//!
//! Each takes the thread and then the method's arguments. Where the method would throw, wait or collect,
//! its shortcut declines before it has changed anything, and the method itself is called.

use fathom_classfile::Kind;

use crate::classes::{self, Class, Method, Shape, known};
use crate::heap::{self, Obj, Primitive};
use crate::interpreter::compiled::Caller;
use crate::platform::clock;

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
struct Low<T>(T);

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
        ("Object", "clone", _) => clone as _,
        ("Array", "newArray", _) => new_array as _,
        ("Array", "getLength", _) => array_length as _,
        ("System", "nanoTime", _) => nano_time as _,
        ("System", "currentTimeMillis", _) => current_time_millis as _,
        ("Class", "isInstance", _) => is_instance as _,
        ("Class", "isAssignableFrom", _) => is_assignable_from as _,
        ("Class", "isArray", _) => is_array as _,
        ("Class", "isPrimitive", _) => is_primitive as _,
        ("Class", "isInterface", _) => is_interface as _,
        ("Class", "getModifiers", _) if method.is_native() => modifiers as _,
        ("Class", "getSuperclass", _) => superclass as _,
        ("Math", "fma", "(DDD)D") => fused_double as _,
        ("Math", "fma", "(FFF)F") => fused_float as _,
        ("BigInteger", "implMultiplyToLen", _) => multiply as _,
        ("BigInteger", "implSquareToLen", _) => square as _,
        ("StringLatin1" | "StringUTF16", "equals", "([B[B)Z") => equals as _,
        ("StringLatin1", "compareTo", "([B[B)I") => compare as _,
        ("StringLatin1", "hashCode", "([B)I") => hash as _,
        ("StringLatin1", "indexOfChar", "([BII)I") => index_of_char as _,
        ("StringLatin1", "indexOfChar", "([BIII)I") => index_of_char_before as _,
        ("StringLatin1", "indexOf", "([BI[BII)I") => index_of as _,
        ("StringLatin1", "inflate", "([BI[CII)V") => inflate as _,
        ("StringUTF16", "compress", "([CI[BII)I") => compress as _,
        ("StringCoding", "hasNegatives", "([BII)Z") => has_negatives as _,
        ("StringCoding", "countPositives", "([BII)I") => count_positives as _,
        ("CRC32", "update", "(II)I") => checksum_byte as _,
        ("CRC32", "updateBytes0", _) => checksum as _,
        ("ArraysSupport", "vectorizedMismatch", _) => mismatch as _,
        ("Arrays", "fill", "([BB)V" | "([ZZ)V") => fill::<i8> as _,
        ("Arrays", "fill", "([CC)V" | "([SS)V") => fill::<i16> as _,
        ("Arrays", "fill", "([II)V") => fill::<i32> as _,
        ("Arrays", "fill", "([JJ)V") => fill::<i64> as _,
        _ => return None,
    })
}

fn mirrored(mirror: Nullable) -> Option<&'static Class> {
    mirror?.as_class()
}

fn part<'t, T: Primitive>(array: Nullable<'t>, from: i32, count: i32) -> Option<&'t [T]> {
    array?.elements().get(usize::try_from(from).ok()?..)?.get(..usize::try_from(count).ok()?)
}

extern "C" fn clone(thread: Caller, original: Obj) -> Answer {
    let (thread, class) = (thread.token(), original.class());
    let is_plain = class.is_array()
        || class.shape() == Shape::Instance
            && !class.has_finalizer()
            && known::CLONEABLE.is_supertype_of(class);
    Answer::object(|| is_plain.then(|| heap::clone_in_buffer(&thread, original))?)
}

extern "C" fn new_array(thread: Caller, component: Nullable, length: i32) -> Answer {
    Answer::of(|| {
        let (class, length) = (mirrored(component)?.existing_array()?, length.try_into().ok()?);
        heap::new_array_in_buffer(&thread.token(), class, length).map(|address| address as i64)
    })
}

extern "C" fn array_length(_: Caller, array: Nullable) -> Answer {
    Answer::of(|| Some(array.filter(|array| array.class().is_array())?.length() as i64))
}

extern "C" fn nano_time(_: Caller) -> Answer {
    Answer::of(|| Some(clock::monotonic_nanos()))
}

extern "C" fn current_time_millis(_: Caller) -> Answer {
    Answer::of(|| Some(clock::epoch_millis()))
}

extern "C" fn is_instance(_: Caller, mirror: Nullable, object: Nullable) -> Answer {
    let is_of = |class| object.is_some_and(|object| object.is_instance_of(class));
    Answer::of(|| Some(is_of(mirrored(mirror)?).into()))
}

extern "C" fn is_assignable_from(_: Caller, target: Nullable, source: Nullable) -> Answer {
    Answer::of(|| Some(mirrored(source)?.is_subtype_of(mirrored(target)?).into()))
}

extern "C" fn is_array(_: Caller, mirror: Nullable) -> Answer {
    Answer::of(|| Some(mirrored(mirror)?.is_array().into()))
}

extern "C" fn is_primitive(_: Caller, mirror: Nullable) -> Answer {
    Answer::of(|| Some(mirrored(mirror)?.is_primitive().into()))
}

extern "C" fn is_interface(_: Caller, mirror: Nullable) -> Answer {
    Answer::of(|| Some(mirrored(mirror)?.is_interface().into()))
}

extern "C" fn modifiers(_: Caller, mirror: Nullable) -> Answer {
    Answer::of(|| Some(mirrored(mirror)?.modifiers().into()))
}

extern "C" fn superclass(thread: Caller, mirror: Nullable) -> Answer {
    let thread = thread.token();
    Answer::of(|| {
        let class = mirrored(mirror)?;
        let parent = class.superclass().filter(|_| !class.is_interface());
        Some(parent.map_or(0, |parent| parent.mirror(&thread).address() as i64))
    })
}

extern "C" fn fused_double(_: Caller, left: f64, right: f64, addend: f64) -> Answer {
    Answer(left.mul_add(right, addend).to_bits())
}

extern "C" fn fused_float(_: Caller, left: f32, right: f32, addend: f32) -> Answer {
    Answer(left.mul_add(right, addend).to_bits().into())
}

/// Multiplies magnitudes, whose most significant `int` comes first, into `product` or a new array.
extern "C" fn multiply(
    thread: Caller,
    left: Nullable,
    left_length: i32,
    right: Nullable,
    right_length: i32,
    product: Nullable,
) -> Answer {
    const MOST_LIMBS: usize = 64;
    let limbs = |ints: &[i32]| {
        let mut limbs = [0; MOST_LIMBS];
        for (index, &int) in ints.iter().rev().enumerate() {
            *limbs.get_mut(index / 2)? |= u64::from(int as u32) << (index % 2 * 32);
        }
        Some((limbs, ints.len().div_ceil(2)))
    };
    Answer::of(|| {
        let (left, right) = (part(left, 0, left_length)?, part(right, 0, right_length)?);
        let (length, class) = (left.len() + right.len(), classes::primitive_array(Kind::Int));
        let ((left, left_count), (right, right_count)) = (limbs(left)?, limbs(right)?);
        let mut sum = [0; MOST_LIMBS * 2];
        for (index, &factor) in left[..left_count].iter().enumerate() {
            let mut carry = 0;
            for (limb, &other) in sum[index..].iter_mut().zip(&right[..right_count]) {
                (*limb, carry) = factor.carrying_mul_add(other, *limb, carry);
            }
            sum[index + right_count] = carry;
        }
        // SAFETY: the buffer gives the address of a new array.
        let fresh = || unsafe { Obj::at(thread.token().context().tlab.try_array(class, length)?) };
        let product = product.filter(|array| array.length() >= length).or_else(fresh)?;
        let int = |index: usize| (sum[index / 2] >> (index % 2 * 32)) as i32;
        product.write_each(0, (0..length).rev().map(int));
        Some(product.address() as i64)
    })
}

extern "C" fn square(
    thread: Caller,
    number: Nullable,
    length: i32,
    product: Nullable,
    _: i32,
) -> Answer {
    multiply(thread, number, length, number, length, product)
}

extern "C" fn equals(_: Caller, one: Nullable, other: Nullable) -> Answer {
    Answer::of(|| Some((one?.elements::<u8>() == other?.elements::<u8>()).into()))
}

/// How many bytes are alike at the start.
fn common_length(one: &[u8], other: &[u8]) -> usize {
    let words = one.as_chunks::<8>().0.iter().zip(other.as_chunks::<8>().0);
    let whole = words.take_while(|(one, other)| one == other).count() * 8;
    whole + one[whole..].iter().zip(&other[whole..]).take_while(|(one, other)| one == other).count()
}

extern "C" fn compare(_: Caller, one: Nullable, other: Nullable) -> Answer {
    Answer::of(|| {
        let (one, other) = (one?.elements::<u8>(), other?.elements::<u8>());
        let index = common_length(one, other);
        Some(match one.get(index).zip(other.get(index)) {
            Some((&left, &right)) => i64::from(left) - i64::from(right),
            None => one.len() as i64 - other.len() as i64,
        })
    })
}

extern "C" fn hash(_: Caller, text: Nullable) -> Answer {
    let step = |hash: i32, &byte: &u8| hash.wrapping_mul(31).wrapping_add(byte.into());
    // The hash of each chunk does not wait for that of the one before.
    let leap = |hash: i32, chunk: &[u8; 4]| {
        hash.wrapping_mul(31_i32.pow(4)).wrapping_add(chunk.iter().fold(0, step))
    };
    Answer::of(|| {
        let (chunks, rest) = text?.elements::<u8>().as_chunks();
        Some(rest.iter().fold(chunks.iter().fold(0, leap), step).into())
    })
}

fn found_after(from: i32, distance: Option<usize>) -> i64 {
    distance.map_or(-1, |distance| i64::from(from) + distance as i64)
}

extern "C" fn index_of_char(thread: Caller, text: Nullable, wanted: i32, from: i32) -> Answer {
    index_of_char_before(thread, text, wanted, from, text.map_or(0, Obj::length) as i32)
}

extern "C" fn index_of_char_before(
    _: Caller,
    text: Nullable,
    wanted: i32,
    from: i32,
    end: i32,
) -> Answer {
    Answer::of(|| {
        let searched = part(text, from, end.checked_sub(from)?)?;
        Some(found_after(from, memchr::memchr(wanted.try_into().ok()?, searched)))
    })
}

extern "C" fn index_of(
    _: Caller,
    text: Nullable,
    length: i32,
    wanted: Nullable,
    wanted_length: i32,
    from: i32,
) -> Answer {
    Answer::of(|| {
        let searched = part(text, from, length.checked_sub(from)?)?;
        let wanted = part(wanted, 0, wanted_length)?;
        let mut starts = memchr::memchr_iter(*wanted.first()?, searched);
        Some(found_after(from, starts.find(|&start| searched[start..].starts_with(wanted))))
    })
}

extern "C" fn inflate(
    _: Caller,
    bytes: Nullable,
    from: i32,
    chars: Nullable,
    to: i32,
    count: i32,
) -> Answer {
    Answer::of(|| {
        let source = part::<u8>(bytes, from, count)?;
        part::<u16>(chars, to, count)?;
        chars?.write_each(to as usize, source.iter().map(|&byte| u16::from(byte)));
        Some(0)
    })
}

/// The JDKs differ in what they give for text that does not fit, so that is left to them.
extern "C" fn compress(
    _: Caller,
    chars: Nullable,
    from: i32,
    bytes: Nullable,
    to: i32,
    count: i32,
) -> Answer {
    Answer::of(|| {
        let source = part::<u16>(chars, from, count)?;
        part::<u8>(bytes, to, count)?;
        u8::try_from(source.iter().fold(0, |bits, unit| bits | unit)).ok()?;
        bytes?.write_each(to as usize, source.iter().map(|&unit| unit as u8));
        Some(count.into())
    })
}

extern "C" fn has_negatives(_: Caller, bytes: Nullable, from: i32, count: i32) -> Answer {
    Answer::of(|| Some((!part::<u8>(bytes, from, count)?.is_ascii()).into()))
}

extern "C" fn count_positives(_: Caller, bytes: Nullable, from: i32, count: i32) -> Answer {
    Answer::of(|| part::<u8>(bytes, from, count)?.is_ascii().then_some(count.into()))
}

/// The index of the first element that differs, or else -1, which leaves the caller none to compare.
extern "C" fn mismatch(
    _: Caller,
    one: Nullable,
    one_offset: usize,
    other: Nullable,
    other_offset: usize,
    count: u32,
    size_shift: u32,
) -> Answer {
    let size = (count as usize) << size_shift;
    // SAFETY: the JDK has checked both ranges, which lie in arrays.
    let bytes = |array: Obj, offset| unsafe {
        std::slice::from_raw_parts((array.address() + offset) as *const u8, size)
    };
    Answer::of(|| {
        let alike = common_length(bytes(one?, one_offset), bytes(other?, other_offset));
        Some(if alike == size { -1 } else { (alike >> size_shift) as i64 })
    })
}

extern "C" fn fill<T: Primitive>(_: Caller, array: Nullable, Low(value): Low<T>) -> Answer {
    Answer::of(|| {
        array?.write_each(0, std::iter::repeat_n(value, array?.length()));
        Some(0)
    })
}

extern "C" fn checksum(_: Caller, so_far: u32, bytes: Nullable, from: i32, count: i32) -> Answer {
    let mut hasher = crc32fast::Hasher::new_with_initial(so_far);
    Answer::of(|| {
        hasher.update(part(bytes, from, count)?);
        Some(hasher.finalize().into())
    })
}

extern "C" fn checksum_byte(_: Caller, so_far: u32, Low(byte): Low<u8>) -> Answer {
    let mut hasher = crc32fast::Hasher::new_with_initial(so_far);
    hasher.update(&[byte]);
    Answer(hasher.finalize().into())
}
