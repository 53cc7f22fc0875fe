//! Making arrays, and reading and writing ranges of their elements.

use std::ops::Range;

use super::objects::allocating;
use super::{Category, Error, Result, mirror};
use crate::heap;
use crate::heap::{Handle, Obj, Value};
use crate::model::Class;
use crate::threads::Thread;

pub fn new_array(
    thread: &mut Thread,
    array_class: &'static Class,
    length: usize,
) -> Result<Handle> {
    if !array_class.is_array() {
        return Err(Error::Expected(Category::Array));
    }
    // The handle keeps the class loaded if the allocation collects.
    mirror(thread, array_class)?;
    allocating(thread, |thread| heap::new_array(thread, array_class, length))
}

pub fn array_length(thread: &Thread, array: Handle) -> Result<usize> {
    Category::Array.open(thread, array).map(Obj::length)
}

pub fn elements(
    thread: &Thread,
    array: Handle,
    first: usize,
    count: usize,
) -> Result<impl Iterator<Item = Value>> {
    let array = Category::Array.open(thread, array)?;
    Ok(range(array, first, count)?.map(move |index| Value::of_element(thread, array, index)))
}

/// Stores all of the values, or none if one does not fit.
pub fn set_elements(
    thread: &mut Thread,
    array: Handle,
    first: usize,
    values: &[Value],
) -> Result<()> {
    let array = Category::Array.open(thread, array)?;
    let component = array.class().component().ok_or(Error::Expected(Category::Array))?;
    let indices = range(array, first, values.len())?;
    let fits = |value: &Value| {
        value.kind() == component.kind()
            && value.object().is_none_or(|object| object.class(thread).is_subtype_of(component))
    };
    if !values.iter().all(fits) {
        return Err(Error::TypeMismatch);
    }
    for (index, value) in indices.zip(values) {
        value.store_in_element(thread, array, index);
    }
    crate::compiled::publish_write(thread);
    Ok(())
}

fn range(array: Obj, first: usize, count: usize) -> Result<Range<usize>> {
    match array.length().checked_sub(first) {
        None => Err(Error::InvalidIndex),
        Some(0) if count > 0 => Err(Error::InvalidIndex),
        Some(left) if count > left => Err(Error::InvalidLength),
        Some(_) => Ok(first..first + count),
    }
}
