//! Stubs for queries on classes, and for cloning and reflective allocation.

use super::{Answer, Nullable, Reference};
use crate::compiled::transitions::Caller;
use crate::heap::{self, Obj};
use crate::model::{Shape, known};

pub extern "C" fn clone(thread: Caller, original: Obj) -> Answer<Reference> {
    let thread = thread.token();
    let class = original.class();
    let is_plain = class.is_array()
        || class.shape() == Shape::Instance
            && !class.has_finalizer()
            && known::CLONEABLE.is_supertype_of(class);
    Answer::of(|| is_plain.then(|| heap::clone_in_buffer(&thread, original))?.map(Reference::to))
}

pub extern "C" fn new_array(thread: Caller, component: Nullable, length: i32) -> Answer<Reference> {
    let thread = thread.token();
    Answer::of(|| {
        let class = component?.as_class()?.existing_array()?;
        heap::new_array_in_buffer(&thread, class, length.try_into().ok()?).map(Reference::to)
    })
}

pub extern "C" fn array_length(_: Caller, array: Nullable) -> Answer<i32> {
    Answer::of(|| Some(array.filter(|array| array.class().is_array())?.length() as i32))
}

pub extern "C" fn is_instance(_: Caller, mirror: Obj, object: Nullable) -> Answer<bool> {
    let is_of = |class| object.is_some_and(|object| object.is_instance_of(class));
    Answer::of(|| Some(is_of(mirror.as_class()?)))
}

pub extern "C" fn is_assignable_from(_: Caller, target: Obj, source: Nullable) -> Answer<bool> {
    Answer::of(|| Some(source?.as_class()?.is_subtype_of(target.as_class()?)))
}

pub extern "C" fn is_array(_: Caller, mirror: Obj) -> Answer<bool> {
    Answer::of(|| Some(mirror.as_class()?.is_array()))
}

pub extern "C" fn is_primitive(_: Caller, mirror: Obj) -> Answer<bool> {
    Answer::of(|| Some(mirror.as_class()?.is_primitive()))
}

pub extern "C" fn is_interface(_: Caller, mirror: Obj) -> Answer<bool> {
    Answer::of(|| Some(mirror.as_class()?.is_interface()))
}

pub extern "C" fn modifiers(_: Caller, mirror: Obj) -> Answer<i32> {
    Answer::of(|| Some(mirror.as_class()?.modifiers().into()))
}

pub extern "C" fn superclass(thread: Caller, mirror: Obj) -> Answer<Reference> {
    let thread = thread.token();
    Answer::of(|| {
        let class = mirror.as_class()?;
        let parent = class.superclass().filter(|_| !class.is_interface());
        Some(parent.map_or(Reference::NULL, |parent| Reference::to(parent.mirror(&thread))))
    })
}
