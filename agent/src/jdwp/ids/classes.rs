//! Classes, members and locations, to and from the wire.

use fathom_protocol::{
    self as wire, ClassStatus, ErrorCode, FieldId, MethodId, ReferenceTypeId, TaggedType, TypeTag,
};
use fathom_vm::tool::{Class, ClassState, Field, Location, Method, Thread, inspect};

use super::numbering::{Range, class_with, method_id, names_class_or_member, type_id};
use super::objects::Ids;
use crate::jdwp::refusal::Result;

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
        type_id(class)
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

    /// The class stays loaded until the thread's scope ends. Its members' ids are looked up through
    /// it, so this is the one check for them too.
    pub fn class(&self, thread: &Thread, id: ReferenceTypeId) -> Result<&'static Class> {
        let Some(class) = class_with(thread, id) else {
            let is_other_kind =
                id.is_null() || names_class_or_member(thread, id.0) || self.names_object(id.0);
            let code =
                if is_other_kind { ErrorCode::INVALID_CLASS } else { ErrorCode::INVALID_OBJECT };
            return Err(code.into());
        };
        inspect::mirror(thread, class)?;
        Ok(class)
    }

    /// A method of `class` or of one of its supertypes.
    pub fn method(&self, thread: &Thread, class: &Class, id: MethodId) -> Result<&'static Method> {
        let owner =
            Range::Method.resolve(thread, id.0).filter(|(owner, _)| class.is_subtype_of(owner));
        Ok(owner
            .and_then(|(owner, index)| owner.method_at(index))
            .ok_or(ErrorCode::INVALID_METHODID)?)
    }

    /// A field of `class` or of one of its supertypes.
    pub fn field(&self, thread: &Thread, class: &Class, id: FieldId) -> Result<&'static Field> {
        let owner =
            Range::Field.resolve(thread, id.0).filter(|(owner, _)| class.is_subtype_of(owner));
        Ok(owner
            .and_then(|(owner, index)| owner.field_at(index))
            .ok_or(ErrorCode::INVALID_FIELDID)?)
    }

    /// A method and an index that may or may not start an instruction in it.
    pub fn place(
        &self,
        thread: &Thread,
        location: wire::Location,
    ) -> Result<(&'static Method, u16)> {
        let method = self.method(thread, self.class(thread, location.class)?, location.method)?;
        Ok((method, location.index.try_into().map_err(|_| ErrorCode::INVALID_LOCATION)?))
    }
}
