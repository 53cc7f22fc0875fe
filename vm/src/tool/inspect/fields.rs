//! Reading and writing fields. Neither raises a watchpoint or initialises a class.

use super::{Error, Result, check_value, mirror};
use crate::heap::{Handle, Value};
use crate::model::Field;
use crate::threads::Thread;

/// The object is ignored if the field is static.
pub fn field_value(thread: &Thread, object: Option<Handle>, field: &Field) -> Result<Value> {
    Ok(Value::of_field(thread, holder(thread, object, field)?.get(thread), field))
}

/// The object is ignored if the field is static. A final field is written like any other.
pub fn set_field(
    thread: &mut Thread,
    object: Option<Handle>,
    field: &Field,
    value: Value,
) -> Result<()> {
    let holder = holder(thread, object, field)?;
    check_value(thread, value, field.descriptor(), field.class().loader())?;
    crate::compiled::invalidate_for_write(thread, field);
    value.store_in_field(thread, holder.get(thread), field);
    crate::compiled::publish_write(thread);
    Ok(())
}

fn holder(thread: &Thread, object: Option<Handle>, field: &Field) -> Result<Handle> {
    if field.is_static() {
        return mirror(thread, field.class());
    }
    object.filter(|object| field.is_in(object.get(thread))).ok_or(Error::NoSuchField)
}
