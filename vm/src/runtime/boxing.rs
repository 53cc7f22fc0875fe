//! Boxing, unboxing and widening, as reflection and dynamic constants need them.

use fathom_classfile::{Kind, arithmetic};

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
    match value.kind() {
        from if from == to => Some(value),
        from if arithmetic::widens(from, to) => value.convert(to),
        _ => None,
    }
}
