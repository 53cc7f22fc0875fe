//! Shortcuts for questions about classes, and for objects that are made by reflection.

use super::{Answer, Nullable};
use crate::compiled::transitions::Caller;
use crate::heap;
use crate::heap::Obj;
use crate::model::{Class, Shape, known};

fn mirrored(mirror: Nullable) -> Option<&'static Class> {
    mirror?.as_class()
}

pub extern "C" fn clone(thread: Caller, original: Obj) -> Answer {
    let (thread, class) = (thread.token(), original.class());
    let is_plain = class.is_array()
        || class.shape() == Shape::Instance
            && !class.has_finalizer()
            && known::CLONEABLE.is_supertype_of(class);
    Answer::object(|| is_plain.then(|| heap::clone_in_buffer(&thread, original))?)
}

pub extern "C" fn new_array(thread: Caller, component: Nullable, length: i32) -> Answer {
    Answer::of(|| {
        let (class, length) = (mirrored(component)?.existing_array()?, length.try_into().ok()?);
        heap::new_array_in_buffer(&thread.token(), class, length).map(|address| address as i64)
    })
}

pub extern "C" fn array_length(_: Caller, array: Nullable) -> Answer {
    Answer::of(|| Some(array.filter(|array| array.class().is_array())?.length() as i64))
}

pub extern "C" fn is_instance(_: Caller, mirror: Nullable, object: Nullable) -> Answer {
    let is_of = |class| object.is_some_and(|object| object.is_instance_of(class));
    Answer::of(|| Some(is_of(mirrored(mirror)?).into()))
}

pub extern "C" fn is_assignable_from(_: Caller, target: Nullable, source: Nullable) -> Answer {
    Answer::of(|| Some(mirrored(source)?.is_subtype_of(mirrored(target)?).into()))
}

pub extern "C" fn is_array(_: Caller, mirror: Nullable) -> Answer {
    Answer::of(|| Some(mirrored(mirror)?.is_array().into()))
}

pub extern "C" fn is_primitive(_: Caller, mirror: Nullable) -> Answer {
    Answer::of(|| Some(mirrored(mirror)?.is_primitive().into()))
}

pub extern "C" fn is_interface(_: Caller, mirror: Nullable) -> Answer {
    Answer::of(|| Some(mirrored(mirror)?.is_interface().into()))
}

pub extern "C" fn modifiers(_: Caller, mirror: Nullable) -> Answer {
    Answer::of(|| Some(mirrored(mirror)?.modifiers().into()))
}

pub extern "C" fn superclass(thread: Caller, mirror: Nullable) -> Answer {
    let thread = thread.token();
    Answer::of(|| {
        let class = mirrored(mirror)?;
        let parent = class.superclass().filter(|_| !class.is_interface());
        Some(parent.map_or(0, |parent| parent.mirror(&thread).address() as i64))
    })
}
