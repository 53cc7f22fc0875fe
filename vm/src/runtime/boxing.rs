//! Boxing, unboxing and widening, as reflection and dynamic constants need them.

use fathom_classfile::Kind;

use crate::heap::{Handle, Obj, Value};
use crate::model::known;
use crate::model::known::BOXES;
use crate::threads::{Result, Thread};

/// A primitive in a new box, an object as it is, and null for `void`.
pub fn to_object(thread: &mut Thread, value: Value) -> Result<Option<Handle>> {
    let Some((_, class)) = BOXES.iter().find(|(kind, _)| *kind == value.kind()) else {
        return Ok(value.object());
    };
    let class = class.initialised(thread)?;
    let boxed = crate::heap::new_instance(thread, class)?;
    value.store_in_field(thread, boxed.get(thread), known::field_named(class, "value"));
    Ok(Some(boxed))
}

/// The primitive in a box, or `None` if the object is no box.
pub fn to_primitive(thread: &Thread, object: Obj) -> Option<Value> {
    let is_box = BOXES.iter().any(|(_, class)| class.is(object.class()));
    is_box.then(|| Value::of_field(thread, object, known::field_named(object.class(), "value")))
}

/// An identity or widening primitive conversion (JLS 5.1.2).
pub fn widen(value: Value, to: Kind) -> Option<Value> {
    let whole: i64 = match value {
        _ if value.kind() == to => return Some(value),
        Value::Byte(byte) if to == Kind::Short => return Some(Value::Short(byte.into())),
        Value::Float(float) if to == Kind::Double => return Some(Value::Double(float.into())),
        Value::Byte(byte) => byte.into(),
        Value::Short(short) => short.into(),
        Value::Char(unit) => unit.into(),
        Value::Int(int) => int.into(),
        Value::Long(long) if to != Kind::Int => long,
        _ => return None,
    };
    match to {
        Kind::Int => Some(Value::Int(whole as i32)),
        Kind::Long => Some(Value::Long(whole)),
        Kind::Float => Some(Value::Float(whole as f32)),
        Kind::Double => Some(Value::Double(whole as f64)),
        _ => None,
    }
}
