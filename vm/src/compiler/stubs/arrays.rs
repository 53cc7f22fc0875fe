//! Stubs for comparing and filling arrays.

use super::{Answer, Low, Nullable};
use crate::compiled::transitions::Caller;
use crate::heap::{Obj, Primitive, SharedSlice};
use crate::model::layout;

/// `offset` counts from the start of the array's header.
fn bytes_at(array: Obj<'_>, offset: usize, size: usize) -> Option<SharedSlice<'_, u8>> {
    let start = offset.checked_sub(layout::ELEMENTS)?;
    array.element_bytes()?.part(start..start + size)
}

/// The index of the first element that differs, or else -1, which tells the caller that no tail is left.
pub extern "C" fn mismatch(
    _: Caller,
    one: Nullable,
    one_offset: usize,
    other: Nullable,
    other_offset: usize,
    count: u32,
    size_shift: u32,
) -> Answer<i32> {
    let size = (count as usize) << size_shift;
    Answer::of(|| {
        let alike =
            bytes_at(one?, one_offset, size)?.common_prefix(bytes_at(other?, other_offset, size)?);
        Some(if alike == size { -1 } else { (alike >> size_shift) as i32 })
    })
}

pub extern "C" fn fill<T: Primitive>(_: Caller, array: Nullable, Low(value): Low<T>) -> Answer<()> {
    Answer::of(|| {
        array?.elements().fill(value);
        Some(())
    })
}
