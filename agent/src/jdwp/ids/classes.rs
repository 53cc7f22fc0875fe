//! The ids of classes, methods and fields.
//!
//! Each is a range, the class's number and the member's index. Once a class is unloaded its id is
//! unknown, like that of a collected object.

use fathom_protocol::{
    self as wire, ClassStatus, ErrorCode, FieldId, MethodId, ReferenceTypeId, TaggedType, TypeTag,
};
use fathom_vm::tool::{self, Class, ClassId, ClassState, Field, Location, Method, Thread, inspect};

use super::Ids;
use crate::jdwp::refusal::Result;

#[derive(Clone, Copy)]
enum Range {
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
    fn pack(self, class: &Class, index: usize) -> u64 {
        (self as u64) << RANGE_SHIFT
            | u64::from(class.id().0) << CLASS_SHIFT
            | (index as u64) << INDEX_SHIFT
    }

    fn unpack(self, id: u64) -> Option<(ClassId, usize)> {
        let is_valid = id >> RANGE_SHIFT == self as u64 && id.trailing_zeros() >= INDEX_SHIFT;
        let (class, index) = ((id >> CLASS_SHIFT) as u32, (id >> INDEX_SHIFT) as u16);
        is_valid.then_some((ClassId(class), index.into()))
    }
}

pub fn method_id(method: &Method) -> MethodId {
    MethodId(Range::Method.pack(method.class(), method.index()))
}

pub fn field_id(field: &Field) -> FieldId {
    FieldId(Range::Field.pack(field.class(), field.index()))
}

/// Arrays and primitive types have no status.
pub fn status(class: &Class) -> ClassStatus {
    let prepared = ClassStatus::VERIFIED | ClassStatus::PREPARED;
    match class.state() {
        _ if class.is_array() || class.is_primitive() => ClassStatus::empty(),
        ClassState::Loaded => ClassStatus::empty(),
        ClassState::Linked | ClassState::Initialising => prepared,
        ClassState::Failed => prepared | ClassStatus::ERROR,
        ClassState::Initialised => prepared | ClassStatus::INITIALIZED,
    }
}

impl Ids {
    pub fn type_id(&self, class: &'static Class) -> ReferenceTypeId {
        ReferenceTypeId(Range::Class.pack(class, 0))
    }

    pub fn tagged_type(&self, class: &'static Class) -> TaggedType {
        let tag = match (class.is_array(), class.is_interface()) {
            (true, _) => TypeTag::Array,
            (false, true) => TypeTag::Interface,
            (false, false) => TypeTag::Class,
        };
        TaggedType { tag, id: self.type_id(class) }
    }

    pub fn wire_location(&self, location: Location) -> wire::Location {
        let method = location.method();
        let class = self.tagged_type(method.class());
        wire::Location {
            type_tag: class.tag,
            class: class.id,
            method: if location.body.is_obsolete() { MethodId::NULL } else { method_id(method) },
            index: location.bci.map_or(wire::Location::NATIVE_INDEX, i64::from),
        }
    }

    fn owner(&self, range: Range, id: u64) -> Option<(&'static Class, usize)> {
        let (class, index) = range.unpack(id)?;
        Some((tool::class_by_id(class)?, index))
    }

    /// Whether the number is the id of a loaded class, or of one of its members.
    pub(super) fn names_class_or_member(&self, id: u64) -> bool {
        [Range::Class, Range::Method, Range::Field]
            .into_iter()
            .any(|range| self.owner(range, id).is_some())
    }

    /// The class stays loaded until the thread's scope ends. Its members' ids are looked up through
    /// it, so this is the one check for them too.
    pub fn class(&self, thread: &Thread, id: ReferenceTypeId) -> Result<&'static Class> {
        let Some((class, 0)) = self.owner(Range::Class, id.0) else {
            let is_other_kind =
                id.is_null() || self.names_class_or_member(id.0) || self.names_object(id.0);
            let code =
                if is_other_kind { ErrorCode::INVALID_CLASS } else { ErrorCode::INVALID_OBJECT };
            return Err(code.into());
        };
        inspect::mirror(thread, class)?;
        Ok(class)
    }

    /// A method of `class` or of one of its supertypes.
    pub fn method(&self, class: &Class, id: MethodId) -> Result<&'static Method> {
        let owner = self.owner(Range::Method, id.0).filter(|(owner, _)| class.is_subtype_of(owner));
        Ok(owner
            .and_then(|(owner, index)| owner.methods().get(index))
            .ok_or(ErrorCode::INVALID_METHODID)?)
    }

    /// A field of `class` or of one of its supertypes.
    pub fn field(&self, class: &Class, id: FieldId) -> Result<&'static Field> {
        let owner = self.owner(Range::Field, id.0).filter(|(owner, _)| class.is_subtype_of(owner));
        Ok(owner
            .and_then(|(owner, index)| owner.fields().get(index))
            .ok_or(ErrorCode::INVALID_FIELDID)?)
    }

    /// A method and an index that may or may not start an instruction in it.
    pub fn place(
        &self,
        thread: &Thread,
        location: wire::Location,
    ) -> Result<(&'static Method, u16)> {
        let method = self.method(self.class(thread, location.class)?, location.method)?;
        Ok((method, location.index.try_into().map_err(|_| ErrorCode::INVALID_LOCATION)?))
    }
}
