//! `System.arraycopy` and `java.lang.reflect.Array`.

use fathom_classfile::Kind;

use crate::heap::{Handle, Obj, Value};
use crate::instrument::allocations::{made_directly, nest_made_directly};
use crate::instrument::element_watch;
use crate::jni::{Ref, exported};
use crate::model::{Class, Shape};
use crate::runtime::boxing;
use crate::threads::{Exception, Result, Thread, Thrown};
use crate::{heap, loading};

const MAX_DIMENSIONS: usize = 255;

/// `System.arraycopy`.
pub fn arraycopy(
    thread: &mut Thread,
    source: Option<Handle>,
    from: i32,
    target: Option<Handle>,
    to: i32,
    length: i32,
) -> Result<()> {
    let (Some(source), Some(target)) = (source, target) else {
        return Err(thread.throw_bare(Exception::NullPointer));
    };
    copy(source.get(thread), from, target.get(thread), to, length).map_err(
        |(exception, problem)| thread.throw(exception, format_args!("arraycopy: {problem}")),
    )?;
    if element_watch::is_on() {
        element_watch::note_copy(thread, target, to as usize..to as usize + length as usize);
    }
    Ok(())
}

type Refusal = (Exception, String);

#[inline]
fn copy(
    source: Obj,
    from: i32,
    target: Obj,
    to: i32,
    length: i32,
) -> std::result::Result<(), Refusal> {
    let (have, want) = match (source.class().component(), target.class().component()) {
        (Some(have), Some(want)) if have.kind() == want.kind() => (have, want),
        _ => return Err((Exception::ArrayStore, type_problem(source.class(), target.class()))),
    };
    let fits = |array: Obj, start: i32| start as usize + length as usize <= array.length();
    if (from | to | length) < 0 || !fits(source, from) || !fits(target, to) {
        return Err((
            Exception::ArrayIndexOutOfBounds,
            range_problem(source, from, target, to, length),
        ));
    }
    let from = from as usize;
    let to = to as usize;
    let length = length as usize;
    if have == want || have.is_subtype_of(want) {
        source.copy_elements(from, target, to, length);
        return Ok(());
    }
    for offset in 0..length {
        let element = source.element(from + offset);
        if element.is_some_and(|element| !element.is_instance_of(want)) {
            return Err((Exception::ArrayStore, element_problem(have, want)));
        }
        target.set_element(to + offset, element);
    }
    Ok(())
}

fn kind_name(array: &Class) -> &'static str {
    array
        .component()
        .filter(|component| component.is_primitive())
        .map_or("object array", Class::name)
}

#[cold]
fn type_problem(source: &Class, target: &Class) -> String {
    if !source.is_array() {
        format!("source type {} is not an array", source.java_name())
    } else if !target.is_array() {
        format!("destination type {} is not an array", target.java_name())
    } else {
        format!("type mismatch: can not copy {}[] into {}[]", kind_name(source), kind_name(target))
    }
}

#[cold]
fn range_problem(source: Obj, from: i32, target: Obj, to: i32, length: i32) -> String {
    let outside = |what: &str, index: i64, array: Obj| {
        format!(
            "{what} index {index} out of bounds for {}[{}]",
            kind_name(array.class()),
            array.length()
        )
    };
    let end = |start: i32| i64::from(start) + i64::from(length);
    if from < 0 {
        outside("source", from.into(), source)
    } else if to < 0 {
        outside("destination", to.into(), target)
    } else if length < 0 {
        format!("length {length} is negative")
    } else if end(from) > source.length() as i64 {
        outside("last source", end(from), source)
    } else {
        outside("last destination", end(to), target)
    }
}

#[cold]
fn element_problem(have: &Class, want: &Class) -> String {
    let source = have.java_name();
    let target = want.java_name();
    if want.is_subtype_of(have) {
        format!(
            "element type mismatch: can not cast one of the elements of {source}[] \
             to the type of the destination array, {target}"
        )
    } else {
        format!("type mismatch: can not copy {source}[] into {target}[]")
    }
}

/// `Array.newInstance`.
pub fn new_array(thread: &mut Thread, component: &'static Class, length: i32) -> Result<Handle> {
    let length =
        usize::try_from(length).map_err(|_| thread.throw(Exception::NegativeArraySize, length))?;
    let class = loading::array_of(thread, component)?;
    heap::new_array(thread, class, length).map(|array| made_directly(thread, array))
}

/// The array, and the type of its elements.
fn any_array(thread: &mut Thread, array: Ref) -> Result<(Handle, &'static Class)> {
    let array = array.object(thread)?;
    match array.class(thread).component() {
        Some(component) => Ok((array, component)),
        None => Err(thread.throw(Exception::IllegalArgument, "Argument is not an array")),
    }
}

fn primitive_array(thread: &mut Thread, array: Ref) -> Result<(Handle, Kind)> {
    match any_array(thread, array)? {
        (array, component) if component.is_primitive() => Ok((array, component.kind())),
        _ => {
            Err(thread
                .throw(Exception::IllegalArgument, "Argument is not an array of primitive type"))
        }
    }
}

fn checked_index(thread: &mut Thread, array: Handle, index: i32) -> Result<usize> {
    let index = usize::try_from(index).ok().filter(|&index| index < array.get(thread).length());
    index.ok_or_else(|| thread.throw_bare(Exception::ArrayIndexOutOfBounds))
}

fn element(thread: &mut Thread, array: Handle, index: i32) -> Result<Value> {
    let index = checked_index(thread, array, index)?;
    Ok(Value::of_element(thread, array.get(thread), index))
}

/// Widens `value` into an element. `None` stands for an object that is no box.
fn set_primitive(
    thread: &mut Thread,
    array: Handle,
    kind: Kind,
    index: i32,
    value: Option<Value>,
) -> Result<()> {
    let index = checked_index(thread, array, index)?;
    let value =
        value.and_then(|value| boxing::widen(value, kind)).ok_or_else(|| mismatch(thread))?;
    value.store_in_element(thread, array.get(thread), index);
    Ok(())
}

fn mismatch(thread: &mut Thread) -> Thrown {
    thread.throw(Exception::IllegalArgument, "argument type mismatch")
}

/// The kind that an operand of `newarray` names (JVMS 6.5).
fn kind_of_code(code: u8) -> Option<Kind> {
    use Kind::*;
    [Boolean, Char, Float, Double, Byte, Short, Int, Long]
        .get(usize::from(code).checked_sub(4)?)
        .copied()
}

exported! {
    fn JVM_ArrayCopy(
        thread: &mut Thread,
        _: Ref,
        source: Ref,
        from: i32,
        target: Ref,
        to: i32,
        length: i32,
    ) -> Result<()> {
        let source = source.nullable(thread);
        let target = target.nullable(thread);
        arraycopy(thread, source, from, target, to, length)
    }

    fn JVM_GetArrayLength(thread: &mut Thread, array: Ref) -> Result<i32> {
        let (array, _) = any_array(thread, array)?;
        Ok(array.get(thread).length() as i32)
    }

    fn JVM_GetArrayElement(thread: &mut Thread, array: Ref, index: i32) -> Result<Option<Handle>> {
        let (array, _) = any_array(thread, array)?;
        let value = element(thread, array, index)?;
        boxing::to_object(thread, value)
    }

    /// Gives the bits of a `jvalue`.
    fn JVM_GetPrimitiveArrayElement(
        thread: &mut Thread,
        array: Ref,
        index: i32,
        code: u8,
    ) -> Result<i64> {
        let (array, _) = primitive_array(thread, array)?;
        let value = element(thread, array, index)?;
        let widened = kind_of_code(code).and_then(|kind| boxing::widen(value, kind));
        Ok(widened.ok_or_else(|| mismatch(thread))?.to_bits(thread) as i64)
    }

    fn JVM_SetArrayElement(thread: &mut Thread, array: Ref, index: i32, value: Ref) -> Result<()> {
        let (array, component) = any_array(thread, array)?;
        if let Shape::Primitive(kind) = component.shape() {
            let unboxed = value.peek(thread).map(|boxed| boxing::to_primitive(thread, boxed));
            let unboxed = unboxed.ok_or_else(|| thread.throw_bare(Exception::IllegalArgument))?;
            return set_primitive(thread, array, kind, index, unboxed);
        }
        let index = checked_index(thread, array, index)?;
        if value.peek(thread).is_some_and(|value| !value.is_instance_of(component)) {
            return Err(thread.throw(Exception::IllegalArgument, "array element type mismatch"));
        }
        array.get(thread).set_element(index, value.peek(thread));
        Ok(())
    }

    /// Takes the bits of a `jvalue`.
    fn JVM_SetPrimitiveArrayElement(
        thread: &mut Thread,
        array: Ref,
        index: i32,
        bits: u64,
        code: u8,
    ) -> Result<()> {
        let (array, kind) = primitive_array(thread, array)?;
        let value = kind_of_code(code).map(|given| Value::primitive(given, bits));
        set_primitive(thread, array, kind, index, value)
    }

    fn JVM_NewArray(thread: &mut Thread, component: Ref, length: i32) -> Result<Handle> {
        let component = component.class(thread)?;
        new_array(thread, component, length)
    }

    fn JVM_NewMultiArray(thread: &mut Thread, component: Ref, lengths: Ref) -> Result<Handle> {
        let (lengths, _) = primitive_array(thread, lengths)?;
        let lengths = lengths.get(thread).elements::<i32>().to_vec();
        let component = component.class(thread)?;
        if !(1..=MAX_DIMENSIONS).contains(&lengths.len()) {
            return Err(thread.throw_bare(Exception::IllegalArgument));
        }
        let class =
            lengths.iter().try_fold(component, |class, _| loading::array_of(thread, class))?;
        heap::new_multi_array(thread, class, &lengths)
            .map(|array| nest_made_directly(thread, array))
    }
}
