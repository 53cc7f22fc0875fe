//! Making arrays, checking them, and the elements of arrays of objects.

use std::ops::Range;

use fathom_classfile::Kind;

use super::arguments::wrong_type;
use super::types::Scalar;
use super::types::kind_of_letter;
use super::{Ref, entry_points};
use crate::heap::Handle;
use crate::model::{Class, Shape};
use crate::threads::{Env, Exception, Result, Thread};
use crate::{heap, loading};

/// The modes of `Release*ArrayElements` besides zero, which copies back and frees.
pub const COMMIT: i32 = 1;
pub const ABORT: i32 = 2;

pub fn expect_length(thread: &mut Thread, length: i32) -> Result<usize> {
    usize::try_from(length).map_err(|_| thread.throw(Exception::NegativeArraySize, length))
}

pub fn range_within(total: usize, start: i32, length: i32) -> Option<Range<usize>> {
    let start = usize::try_from(start).ok()?;
    let length = usize::try_from(length).ok()?;
    (start + length <= total).then_some(start..start + length)
}

fn array_where(
    thread: &mut Thread,
    array: Ref,
    wanted: &str,
    fits: impl FnOnce(&Class) -> bool,
) -> Result<Handle> {
    let array = array.object(thread)?;
    match array.class(thread) {
        class if class.is_array() && fits(class) => Ok(array),
        other => Err(wrong_type(thread, other, wanted)),
    }
}

fn holds_references(class: &Class) -> bool {
    class.shape() == Shape::Array(Kind::Reference)
}

pub fn primitive_array(thread: &mut Thread, array: Ref) -> Result<Handle> {
    array_where(thread, array, "an array of primitives", |class| !holds_references(class))
}

/// Any primitive type of this size will do, as it does on HotSpot.
pub fn array_of(thread: &mut Thread, array: Ref, element_size: usize) -> Result<Handle> {
    let fits = |class: &Class| !holds_references(class) && class.element_size() == element_size;
    array_where(thread, array, "an array of another element type", fits)
}

pub fn region(thread: &mut Thread, array: Handle, start: i32, length: i32) -> Result<Range<usize>> {
    let total = array.get(thread).length();
    range_within(total, start, length).ok_or_else(|| {
        let end = i64::from(start) + i64::from(length);
        let message = match length {
            ..0 => format!("Length {length} is negative"),
            _ => format!("Array region {start}..{end} out of bounds for length {total}"),
        };
        thread.throw(Exception::ArrayIndexOutOfBounds, message)
    })
}

fn object_element(thread: &mut Thread, array: Ref, index: i32) -> Result<(Handle, usize)> {
    let array = array_where(thread, array, "an array of objects", holds_references)?;
    let total = array.get(thread).length();
    let Some(range) = range_within(total, index, 1) else {
        let message = format!("Index {index} out of bounds for length {total}");
        return Err(thread.throw(Exception::ArrayIndexOutOfBounds, message));
    };
    Ok((array, range.start))
}

fn check_store(thread: &mut Thread, array_class: &Class, index: usize, value: Ref) -> Result<()> {
    let fits = |class: &&Class| {
        array_class.component().is_some_and(|component| class.is_subtype_of(component))
    };
    let Some(misfit) = value.peek(thread).map(|value| value.class()).filter(|class| !fits(class))
    else {
        return Ok(());
    };
    let place = array_class.source_name().replacen("[]", &format!("[{index}]"), 1);
    Err(thread.throw(
        Exception::ArrayStore,
        format_args!("type mismatch: can not store {} to {place}", misfit.java_name()),
    ))
}

entry_points! {
    fn get_length(thread: &mut Thread, array: Ref) -> Result<i32> {
        Ok(array_where(thread, array, "an array", |_| true)?.get(thread).length() as i32)
    }

    fn new_of_objects(
        thread: &mut Thread,
        length: i32,
        component: Ref,
        initial: Ref,
    ) -> Result<Handle> {
        let length = expect_length(thread, length)?;
        let component = component.class(thread)?;
        if component.is_primitive() {
            return Err(wrong_type(thread, component, "a class of objects"));
        }
        let class = loading::array_of(thread, component)?;
        loading::initialise(thread, component.element_type())?;
        let array = heap::new_array(thread, class, length)?;
        if length > 0 && initial.peek(thread).is_some() {
            check_store(thread, class, 0, initial)?;
            (0..length)
                .for_each(|index| array.get(thread).set_element(index, initial.peek(thread)));
        }
        Ok(array)
    }

    fn new_of_primitives(thread: &mut Thread, letter: u8, length: i32) -> Result<Handle> {
        let length = expect_length(thread, length)?;
        heap::new_primitive_array(thread, kind_of_letter(letter), length)
    }

    fn get_object(thread: &mut Thread, array: Ref, index: i32) -> Result<Option<Handle>> {
        let (array, index) = object_element(thread, array, index)?;
        Ok(thread.handle_of(array.get(thread).element(index)))
    }

    fn set_object(thread: &mut Thread, array: Ref, index: i32, value: Ref) -> Result<()> {
        let (array, index) = object_element(thread, array, index)?;
        check_store(thread, array.class(thread), index, value)?;
        array.get(thread).set_element(index, value.peek(thread));
        Ok(())
    }
}

pub extern "C" fn new<T: Scalar>(env: Env, length: i32) -> Ref {
    new_of_primitives(env, T::KIND.letter() as u8, length)
}
