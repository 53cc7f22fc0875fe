//! The instances and arrays of a dump.

use fathom_classfile::Kind;

use super::classes::{Classes, Dumped, size_in_dump};
use super::records::{ID_SIZE, LARGEST, NO_TRACE, Records, type_code};
use crate::heap::{LiveObjects, Obj};
use crate::model::{Shape, known, layout};

const INSTANCE_DUMP: u8 = 0x21;
const OBJECT_ARRAY_DUMP: u8 = 0x22;
const PRIMITIVE_ARRAY_DUMP: u8 = 0x23;
/// An array is copied this many bytes at a time.
const PIECE: usize = 64 << 10;
/// An instance of up to this size is read in one go.
const SMALL: usize = 128;

#[inline]
pub fn write(records: &mut Records, live: &LiveObjects, classes: &Classes, object: Obj) {
    let is_class = object.as_class().is_some_and(|mirrored| classes.get(mirrored).is_some());
    if is_class || records.has_failed() {
        return;
    }
    let class = classes.get(object.class()).expect("an object keeps its class alive");
    match object.class().shape() {
        Shape::Array(kind) => write_array(records, class, object, kind),
        _ => write_instance(records, live, class, object),
    }
}

fn write_instance(records: &mut Records, live: &LiveObjects, class: &Dumped, object: Obj) {
    let size = object.class().instance_size();
    let mut small = [0; SMALL];
    let mut large = Vec::new();
    let stored = small.get_mut(..size).unwrap_or_else(|| {
        large.resize(size, 0);
        &mut large
    });
    object.bytes().read(0, stored);
    if matches!(object.class().shape(), Shape::Reference(_))
        && object.get_ref(&known::REFERENCE_REFERENT).is_some_and(|held| !live.contains(held))
    {
        let offset = known::REFERENCE_REFERENT.offset_in(object.class());
        stored[offset..][..layout::REFERENCE_SIZE].fill(0);
    }
    records.sub_record(INSTANCE_DUMP).object(object).u32(NO_TRACE);
    records.object(class.mirror).u32(class.field_bytes as u32);
    for &(offset, kind) in &class.fields {
        records.value(kind, &stored[offset..]);
    }
}

/// One that is too long for a segment is cut short, as HotSpot does.
fn write_array(records: &mut Records, class: &Dumped, array: Obj, kind: Kind) {
    let (tag, type_size) = match kind {
        Kind::Reference => (OBJECT_ARRAY_DUMP, ID_SIZE),
        _ => (PRIMITIVE_ARRAY_DUMP, 1),
    };
    let header = 1 + ID_SIZE + 8 + type_size;
    let size = size_in_dump(kind);
    let length = array.length().min((LARGEST - header) / size);
    records.sized_sub_record(tag, header + length * size);
    records.object(array).u32(NO_TRACE).u32(length as u32);
    if kind == Kind::Reference {
        records.object(class.mirror);
        array.reference_elements().take(length).for_each(|element| records.object(element).spill());
        return;
    }
    records.u8(type_code(kind));
    for start in (0..length * size).step_by(PIECE) {
        let at = records.buffer.len();
        records.buffer.resize(at + PIECE.min(length * size - start), 0);
        let piece = &mut records.buffer[at..];
        array.bytes().read(layout::ELEMENTS + start, piece);
        match size {
            2 => to_big_endian::<2>(piece),
            4 => to_big_endian::<4>(piece),
            8 => to_big_endian::<8>(piece),
            _ => {}
        }
        records.spill();
    }
}

fn to_big_endian<const SIZE: usize>(elements: &mut [u8]) {
    elements.as_chunks_mut::<SIZE>().0.iter_mut().for_each(|element| element.reverse());
}
