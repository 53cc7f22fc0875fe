//! How classes, methods and fields are numbered.
//!
//! An id is a range, the class's number and the member's index. Once a class is unloaded its id is
//! unknown, like that of a collected object. An array class has the number of its element type, and its dimensions for
//! an index, so that its id is the same in every replay of a run.

use fathom_protocol::{FieldId, MethodId, ReferenceTypeId};
use fathom_vm::tool::{self, Class, ClassId, Field, Method, Thread};

#[derive(Clone, Copy)]
pub enum Range {
    Class = 1,
    Method = 2,
    Field = 3,
}

/// Ids are aligned like the addresses that HotSpot uses. Eclipse lists a class's fields in the order
/// of a small hash table of their ids, which is then the order of declaration.
const INDEX_SHIFT: u32 = 4;
const CLASS_SHIFT: u32 = INDEX_SHIFT + u16::BITS;
const RANGE_SHIFT: u32 = CLASS_SHIFT + u32::BITS;

impl Range {
    pub fn pack(self, class: &Class, index: usize) -> u64 {
        (self as u64) << RANGE_SHIFT
            | u64::from(class.id().0) << CLASS_SHIFT
            | (index as u64) << INDEX_SHIFT
    }

    fn unpack(self, id: u64) -> Option<(ClassId, usize)> {
        let is_valid = id >> RANGE_SHIFT == self as u64 && id.trailing_zeros() >= INDEX_SHIFT;
        let class = (id >> CLASS_SHIFT) as u32;
        let index = (id >> INDEX_SHIFT) as u16;
        is_valid.then_some((ClassId(class), index.into()))
    }

    /// The class and the member's index, if the id is in this range and its class is loaded.
    pub fn resolve(self, thread: &Thread, id: u64) -> Option<(&'static Class, usize)> {
        let (class, index) = self.unpack(id)?;
        Some((tool::class_by_id(thread, class)?, index))
    }
}

pub fn method_id(method: &Method) -> MethodId {
    MethodId(Range::Method.pack(method.class(), method.index()))
}

pub fn field_id(field: &Field) -> FieldId {
    FieldId(Range::Field.pack(field.class(), field.index()))
}

/// Whether the number is the id of a loaded class, or of one of its members.
pub fn names_class_or_member(thread: &Thread, id: u64) -> bool {
    let ranges = [Range::Class, Range::Method, Range::Field];
    ranges.into_iter().any(|range| range.resolve(thread, id).is_some())
}

pub fn type_id(class: &Class) -> ReferenceTypeId {
    ReferenceTypeId(Range::Class.pack(class.element_type(), class.dimensions()))
}

/// The class with this id, if it is loaded.
pub fn class_with(thread: &Thread, id: ReferenceTypeId) -> Option<&'static Class> {
    let (element, dimensions) = Range::Class.resolve(thread, id.0)?;
    let class = (0..dimensions).try_fold(element, |class, _| class.existing_array())?;
    tool::class_by_id(thread, class.id())
}
