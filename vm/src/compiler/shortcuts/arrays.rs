//! Shortcuts for comparing and filling arrays.

use super::{Answer, Low, Nullable};
use crate::compiled::transitions::Caller;
use crate::heap::{Obj, Primitive};

/// How many bytes are alike at the start.
pub fn common_length(one: &[u8], other: &[u8]) -> usize {
    let words = one.as_chunks::<8>().0.iter().zip(other.as_chunks::<8>().0);
    let whole = words.take_while(|(one, other)| one == other).count() * 8;
    whole + one[whole..].iter().zip(&other[whole..]).take_while(|(one, other)| one == other).count()
}

/// The index of the first element that differs, or else -1, which leaves the caller none to compare.
pub extern "C" fn mismatch(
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

pub extern "C" fn fill<T: Primitive>(_: Caller, array: Nullable, Low(value): Low<T>) -> Answer {
    Answer::of(|| {
        array?.write_each(0, std::iter::repeat_n(value, array?.length()));
        Some(0)
    })
}
