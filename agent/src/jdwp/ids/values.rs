//! Values and their tags, to and from the wire.

use fathom_classfile::Kind;
use fathom_protocol::{self as wire, Tag};
use fathom_vm::tool::{Thread, Value};

use super::objects::Ids;
use crate::jdwp::refusal::Result;

impl Ids {
    pub fn wire_value(&self, thread: &Thread, value: Value) -> wire::Value {
        match value {
            Value::Void => wire::Value::Void,
            Value::Boolean(value) => wire::Value::Boolean(value),
            Value::Byte(value) => wire::Value::Byte(value),
            Value::Char(value) => wire::Value::Char(value),
            Value::Short(value) => wire::Value::Short(value),
            Value::Int(value) => wire::Value::Int(value),
            Value::Long(value) => wire::Value::Long(value),
            Value::Float(value) => wire::Value::Float(value),
            Value::Double(value) => wire::Value::Double(value),
            Value::Object(object) => wire::Value::Object(self.tagged(thread, object)),
        }
    }

    /// An object's tag is not believed: its class decides where it fits.
    pub fn value<'s>(&self, thread: &Thread<'s>, value: wire::Value) -> Result<Value<'s>> {
        Ok(match value {
            wire::Value::Void => Value::Void,
            wire::Value::Boolean(value) => Value::Boolean(value),
            wire::Value::Byte(value) => Value::Byte(value),
            wire::Value::Char(value) => Value::Char(value),
            wire::Value::Short(value) => Value::Short(value),
            wire::Value::Int(value) => Value::Int(value),
            wire::Value::Long(value) => Value::Long(value),
            wire::Value::Float(value) => Value::Float(value),
            wire::Value::Double(value) => Value::Double(value),
            wire::Value::Object(object) => Value::Object(self.nullable(thread, object.id)?),
        })
    }
}

pub fn kind_of(tag: Tag) -> Kind {
    match tag {
        Tag::Void => Kind::Void,
        Tag::Boolean => Kind::Boolean,
        Tag::Byte => Kind::Byte,
        Tag::Char => Kind::Char,
        Tag::Short => Kind::Short,
        Tag::Int => Kind::Int,
        Tag::Long => Kind::Long,
        Tag::Float => Kind::Float,
        Tag::Double => Kind::Double,
        _ => Kind::Reference,
    }
}

/// The tag of a declared type.
pub fn tag_of(descriptor: &str) -> Tag {
    Tag::of_signature(descriptor).unwrap_or(Tag::Object)
}
