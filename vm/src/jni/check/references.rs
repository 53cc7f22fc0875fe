//! Checking references: that they are in use on this thread, and what they refer to.

use fathom_classfile::Kind;

use super::functions::{Null, Sort, Type};
use super::{Check, Place};
use crate::heap::Obj;
use crate::model::{Class, Root, Shape, Strength, known, names};
use crate::runtime::reflection;
use crate::stack::describe;
use crate::threads;
use crate::threads::{Operation, Stopped};

impl Check<'_> {
    /// `None` for null.
    fn sort(&mut self, word: u64, place: Place) -> Option<Sort> {
        let slot = word as *mut usize;
        if slot.is_null() {
            return None;
        }
        if is_local(&self.thread.as_stopped(), slot) {
            return Some(Sort::Local);
        }
        match Root::find(slot).map(Root::strength) {
            Some(Strength::Weak) => return Some(Sort::Weak),
            Some(_) => return Some(Sort::Global),
            None => {}
        }
        let owner = threads::stop_the_world(self.thread, Operation::Inspection, |world| {
            world.threads().iter().find(|other| is_local(other, slot)).map(describe::thread_name)
        });
        match owner {
            Some(owner) => {
                self.refuse(place.has(format_args!("a local reference of thread {owner}")))
            }
            None => self.refuse(place.has("a stale or invalid reference")),
        }
    }

    pub(super) fn deleted(&mut self, word: u64, wanted: Sort, place: Place) {
        match self.sort(word, place).filter(|&found| found != wanted) {
            Some(Sort::Local) => self.refuse(place.has("a local reference")),
            Some(Sort::Global) => self.refuse(place.has("a global reference")),
            Some(Sort::Weak) => self.refuse(place.has("a weak global reference")),
            None => {}
        }
    }

    pub(super) fn null(&mut self, found: &str, null: Null, place: Place) {
        match null {
            Null::Allowed => {}
            Null::Tolerated => self.warn(place.has(found)),
            Null::Forbidden => self.refuse(place.has(found)),
        }
    }

    pub(super) fn reference(&mut self, word: u64, wanted: Type, null: Null, place: Place) {
        let sort = self.sort(word, place);
        match self.object(word) {
            Some(object) if wanted.admits(object) => {}
            Some(object) => {
                let problem = place.has(describe(object));
                self.refuse(format_args!("{problem}, where {} is needed", wanted.describe()))
            }
            None if sort.is_some() => {
                self.null("a weak reference that has been cleared", null, place)
            }
            None => self.null("null", null, place),
        }
    }

    /// A reference that Java code is to take as the type with this descriptor.
    pub(super) fn java_value(&mut self, word: u64, descriptor: &str, place: Place) {
        self.sort(word, place);
        if let Some(object) = self.object(word).filter(|object| !fits(object.class(), descriptor)) {
            let problem = place.has(describe(object));
            self.refuse(format_args!(
                "{problem}, where a {} is needed",
                names::of_descriptor(descriptor)
            ));
        }
    }
}

pub(super) fn describe(object: Obj) -> String {
    match object.as_class() {
        Some(class) => format!("the class {}", class.source_name()),
        None => format!("a {}", object.class().source_name()),
    }
}

/// Goes by names, so that no class need be loaded.
fn fits(class: &'static Class, descriptor: &str) -> bool {
    if let Some(element) = descriptor.strip_prefix('[') {
        return class.component().is_some_and(|component| fits(component, element));
    }
    match descriptor.strip_prefix('L').and_then(|rest| rest.strip_suffix(';')) {
        Some("java/lang/Object") => !class.is_primitive(),
        Some(name) => {
            let mut supertypes =
                class.superclass_chain().chain(class.all_interfaces().iter().copied());
            !class.is_primitive() && supertypes.any(|each| each.name() == name)
        }
        None => class.shape() == Shape::Primitive(Kind::of(descriptor)),
    }
}

impl Type {
    fn admits(self, object: Obj) -> bool {
        let class = object.class();
        let mirrored = object.as_class();
        match self {
            Type::Object => true,
            Type::AnyClass => mirrored.is_some(),
            Type::Class => mirrored.is_some_and(|class| !class.is_primitive()),
            Type::ThrowableClass => {
                mirrored.is_some_and(|class| known::THROWABLE.is_supertype_of(class))
            }
            Type::String => known::STRING.is(class),
            Type::Throwable => known::THROWABLE.is_supertype_of(class),
            Type::Loader => known::LOADER.is_supertype_of(class),
            Type::Executable => reflection::method_of(object).is_some(),
            Type::Field => reflection::field_of(object).is_some(),
            Type::Array => class.is_array(),
            Type::PrimitiveArray => class.component().is_some_and(Class::is_primitive),
            Type::ArrayOf(kind) => class.shape() == Shape::Array(kind),
        }
    }

    fn describe(self) -> String {
        let text = match self {
            Type::Object => "an object",
            Type::AnyClass => "a class",
            Type::Class => "a class of objects",
            Type::ThrowableClass => "a subclass of java.lang.Throwable",
            Type::String => "a java.lang.String",
            Type::Throwable => "a java.lang.Throwable",
            Type::Loader => "a java.lang.ClassLoader",
            Type::Executable => "a java.lang.reflect.Method or Constructor",
            Type::Field => "a java.lang.reflect.Field",
            Type::Array => "an array",
            Type::PrimitiveArray => "an array of primitives",
            Type::ArrayOf(Kind::Reference) => "an array of objects",
            Type::ArrayOf(kind) => return format!("an array of {}", kind.java_name()),
        };
        text.to_owned()
    }
}

/// Whether `slot` is a handle in use, or a reference argument of a native method that is running.
fn is_local(thread: &Stopped, slot: *mut usize) -> bool {
    if thread.context().handles.contains(slot) {
        return thread.context().handles.is_in_use(slot);
    }
    if !thread.context().stack.contains(slot as usize) {
        return false;
    }
    let frame = thread.frames().find(|frame| frame.base() <= slot as usize);
    let Some((frame, body)) = frame.and_then(|frame| Some((frame, frame.body()?))) else {
        return false;
    };
    let mut address = frame.base() as *mut usize;
    body.code().is_none()
        && body.method().argument_kinds().any(|kind| {
            let is_it = address == slot && matches!(kind, Kind::Reference);
            address = address.wrapping_add(kind.slots().into());
            is_it
        })
}
