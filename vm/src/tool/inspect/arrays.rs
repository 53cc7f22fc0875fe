//! Making arrays, and reading and writing ranges of their elements.

use std::ops::Range;

use super::category::Category;
use super::classes::mirror;
use super::error::{Error, Result};
use super::objects::allocating;
use crate::heap::Obj;
use crate::model::Class;
use crate::tool::replay::transfer;
use crate::tool::thread::{Handle, Thread};
use crate::tool::value::Value;
use crate::{compiled, heap};

/// Makes an array of zeros or nulls.
pub fn new_array<'s>(
    thread: &mut Thread<'s>,
    array_class: &'static Class,
    length: usize,
) -> Result<Handle<'s>> {
    if !array_class.is_array() {
        return Err(Error::Expected(Category::Array));
    }
    // The handle keeps the class loaded if the allocation collects.
    mirror(thread, array_class)?;
    let array = allocating(thread, |thread| heap::new_array(thread, array_class, length))?;
    transfer::note_scratch(thread.raw(), array.raw());
    Ok(array)
}

/// The number of elements.
pub fn array_length(thread: &Thread, array: Handle) -> Result<usize> {
    Category::Array.open(thread, array).map(Obj::length)
}

/// Reads `count` elements, from the index `first` on.
pub fn elements<'t, 's>(
    thread: &'t Thread<'s>,
    array: Handle,
    first: usize,
    count: usize,
) -> Result<impl Iterator<Item = Value<'s>> + use<'t, 's>> {
    let array = Category::Array.open(thread, array)?;
    let read = move |index| heap::Value::of_element(thread.raw(), array, index);
    Ok(range(array, first, count)?.map(read).map(|raw| Value::from_raw(thread, raw)))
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
        value.raw().store_in_element(thread.raw(), array, index);
    }
    compiled::publish_write(thread.raw_mut());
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
