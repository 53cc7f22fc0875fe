//! The ids that one debugger knows things by, and values and locations on their way in and out.
//!
//! Every id from the wire is looked up and checked for its kind. Objects, classes, methods and fields
//! are numbered in separate ranges, as Eclipse keeps some of them in one cache. A known id of the wrong
//! kind gets the error of the kind that is wanted, and an unknown or stale one `INVALID_OBJECT`.

mod classes;
mod objects;

use fathom_classfile::Kind;
use fathom_protocol::{self as wire, Tag};
use fathom_vm::tool::{Thread, Value};
use parking_lot::Mutex;

use super::refusal::Result;

pub use classes::{field_id, method_id, status};

#[derive(Default)]
pub struct Ids {
    objects: Mutex<objects::Table>,
}

impl Ids {
    /// Lets go of every object.
    pub fn clear(&self) {
        *self.objects.lock() = objects::Table::default();
    }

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
    pub fn value(&self, thread: &Thread, value: wire::Value) -> Result<Value> {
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
