//! Reading and writing fields. Neither raises a watchpoint or initialises a class.

use super::classes::{check_value, mirror};
use super::error::{Error, Result};
use crate::model::Field;
use crate::tool::thread::{Handle, Thread};
use crate::tool::value::Value;
use crate::{compiled, heap};

/// Reads a field. The object is ignored if the field is static.
pub fn field_value<'s>(
    thread: &Thread<'s>,
    object: Option<Handle>,
    field: &Field,
) -> Result<Value<'s>> {
    let holder = holder(thread, object, field)?.get(thread);
    Ok(Value::from_raw(thread, heap::Value::of_field(thread.raw(), holder, field)))
}

/// Writes a field, even a final one. The object is ignored if the field is static.
pub fn set_field(
    thread: &mut Thread,
    object: Option<Handle>,
    field: &Field,
    value: Value,
) -> Result<()> {
    let holder = holder(thread, object, field)?;
    check_value(thread, value, field.descriptor(), field.class().loader())?;
    compiled::invalidate_for_write(thread.raw_mut(), field);
    value.raw().store_in_field(thread.raw(), holder.get(thread), field);
    compiled::publish_write(thread.raw_mut());
    Ok(())
}

fn holder<'h>(
    thread: &Thread<'h>,
    object: Option<Handle<'h>>,
    field: &Field,
) -> Result<Handle<'h>> {
    if field.is_static() {
        return mirror(thread, field.class());
    }
    object.filter(|object| field.is_in(object.get(thread))).ok_or(Error::NoSuchField)
}
