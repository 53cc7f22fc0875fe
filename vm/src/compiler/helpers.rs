//! Runtime helpers: the functions that compiled code calls without storing its frames. None reaches a
//! safepoint.
//!
//! A helper that fails returns zero and has changed nothing. The caller then takes a slow path.

use cranelift_codegen::ir::Type;
use fathom_classfile::Kind;

use super::ir::{CType, WORD};
use crate::compiled::deoptimisation::DeoptRequest;
use crate::compiled::transitions::{Caller, FrameBase, TopHeader};
use crate::heap::{self, Obj};
use crate::loading::dynamic;
use crate::model::dispatch::Dispatch;
use crate::model::{Class, Method, Shape};
use crate::runtime::finalisation;
use crate::stack::FrameKey;
use crate::threads::monitor;

/// Declares the VM's types that travel in one register.
macro_rules! words {
    ($($type:ty),*) => {$(
        impl CType for $type {
            const TYPE: Type = {
                assert!(size_of::<$type>() == size_of::<usize>());
                WORD
            };
        }
    )*};
}

words!(Caller, DeoptRequest, FrameBase, FrameKey, Obj<'_>, Option<Obj<'_>>, TopHeader);

pub extern "C" fn is_subtype(class: &Class, of: &Class) -> u64 {
    class.is_subtype_of(of).into()
}

pub extern "C" fn may_store(array: Obj, element: Obj) -> u64 {
    array.class().component().is_some_and(|component| element.is_instance_of(component)).into()
}

pub extern "C" fn select_for_interface(
    class: &Class,
    resolved: &'static Method,
) -> Option<&'static Method> {
    class.tables.cache_selection(resolved)
}

pub extern "C" fn static_target(member: Obj) -> Option<&'static Method> {
    dynamic::target_of(member).filter(|target| target.is_static())
}

pub extern "C" fn link_virtual(receiver: Obj, member: Obj) -> Option<&'static Method> {
    known_target(receiver.class(), dynamic::target_of(member)?)
}

/// The method that a call runs on this class, if that needs no search and cannot fail.
pub fn known_target(class: &Class, resolved: &'static Method) -> Option<&'static Method> {
    let selected = match resolved.dispatch() {
        _ if !class.is_subtype_of(resolved.class()) => return None,
        Dispatch::Direct => resolved,
        Dispatch::Virtual(slot) => (*class.tables.virtuals().get(slot as usize)?)?,
        Dispatch::Interface => class.tables.interface_method(resolved)?,
    };
    (!selected.access().is_abstract()).then_some(selected)
}

pub extern "C" fn lock(thread: Caller, object: Obj, frame: FrameKey) -> u64 {
    monitor::spin_to_enter(&thread.token(), object, Some(frame)).into()
}

pub extern "C" fn unlock(thread: Caller, object: Obj) -> u64 {
    monitor::try_exit(&thread.token(), object).into()
}

/// Exits the monitor of a synchronised method. It fails if the frame holds any other.
pub extern "C" fn unlock_method(thread: Caller, frame: FrameKey) -> u64 {
    monitor::try_exit_sole(&thread.token(), frame).into()
}

pub extern "C" fn holds_no_monitor(thread: Caller, frame: FrameKey) -> u64 {
    (monitor::innermost_holder(&thread.token()) != Some(frame)).into()
}

pub extern "C" fn identity_hash(thread: Caller, object: Obj) -> u64 {
    object.identity_hash(&thread.token()).into()
}

pub extern "C" fn track_if_reference(thread: Caller, object: Obj) {
    thread.token().scope(|thread| finalisation::track_if_reference(thread, thread.handle(object)));
}

/// The address of a new two-dimensional array. It fails if the TLAB has no room.
pub extern "C" fn new_rows(thread: Caller, class: &Class, rows: i32, columns: i32) -> usize {
    let lengths = usize::try_from(rows).ok().zip(usize::try_from(columns).ok());
    lengths
        .and_then(|lengths| heap::new_rows_in_buffer(&thread.token(), class, lengths))
        .unwrap_or(0)
}

/// `System.arraycopy`, for the cases that need no store check and cannot throw.
pub extern "C" fn copy_array(source: Obj, from: u32, target: Obj, to: u32, count: u32) -> u64 {
    let class = source.class();
    let [from, to, count] = [from, to, count].map(|number| number as usize);
    let fits = class == target.class()
        || class.shape() == Shape::Array(Kind::Reference)
            && target.class().is_array()
            && class.is_subtype_of(target.class());
    let is_safe = fits
        && class.is_array()
        && from + count <= source.length()
        && to + count <= target.length();
    if is_safe {
        source.copy_elements(from, target, to, count);
    }
    is_safe.into()
}

pub extern "C" fn float_remainder(left: f32, right: f32) -> f32 {
    left % right
}

/// Languages that have only doubles mostly divide whole numbers, and an integer division is much faster than `fmod`.
pub extern "C" fn double_remainder(left: f64, right: f64) -> f64 {
    let (dividend, divisor) = (left.abs() as u32, right.abs() as u32);
    let are_whole = f64::from(dividend) == left.abs() && f64::from(divisor) == right.abs();
    match dividend.checked_rem(divisor) {
        Some(remainder) if are_whole => f64::from(remainder).copysign(left),
        _ => left % right,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_remainder_of_whole_doubles_is_that_of_any() {
        let sizes =
            [0.0, 0.5, 1.0, 3.0, 7.0, 21.0, 4294967295.0, 4294967296.0, 1e18, f64::INFINITY];
        let numbers = sizes.iter().flat_map(|&size| [size, -size]).chain([f64::NAN]);
        for left in numbers.clone() {
            for right in numbers.clone() {
                let (found, expected) = (super::double_remainder(left, right), left % right);
                let are_nan = found.is_nan() && expected.is_nan();
                assert!(are_nan || found.to_bits() == expected.to_bits(), "{left} % {right}");
            }
        }
    }
}
