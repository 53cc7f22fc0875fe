//! Resolving fields and methods (JVMS 5.4.3), and the checks that linking a use of one adds.
//!
//! `caller` is the class whose access is checked, or `None` for a trusted look-up. `as_of` is the epoch in
//! which old code sees the classes: see [`lookup::find_as_of`].

use fathom_classfile::{InvokeKind, MemberRef};

use super::{access, select};
use crate::image::release;
use crate::model::{Class, Epoch, Field, Method, Staticness, lookup, method_text};
use crate::threads::{Exception, Result, Thread};

pub fn field(
    thread: &mut Thread,
    caller: Option<&'static Class>,
    class: &'static Class,
    name: &str,
    descriptor: &str,
    as_of: Option<Epoch>,
) -> Result<&'static Field> {
    let Some(field) = lookup::find_as_of(as_of, lookup::find_field, class, name, descriptor) else {
        let message = crate::image::release::no_such_field(&class.java_name(), name, descriptor);
        return Err(thread.throw(Exception::NoSuchField, message));
    };
    if let Some(caller) = caller {
        access::check_field(thread, caller, class, field)?;
    }
    Ok(field)
}

pub fn expect_staticness(thread: &mut Thread, field: &Field, wanted: Staticness) -> Result<()> {
    if Staticness::of(field.access()) == wanted {
        return Ok(());
    }
    let expected = wanted.word();
    Err(thread.throw(
        Exception::IncompatibleClassChange,
        format_args!("Expected {expected} field {field:?}"),
    ))
}

/// Only a class's own initialisers may write its final fields.
pub fn check_write(thread: &mut Thread, writer: &'static Method, field: &Field) -> Result<()> {
    const FIRST_STRICT_VERSION: u16 = 53;
    if !field.access().is_final() || access::is_exempt(writer.class()) {
        return Ok(());
    }
    let (kind, initialiser) =
        if field.is_static() { ("static", "<clinit>") } else { ("non-static", "<init>") };
    let problem = if writer.class() != field.class() {
        format!(
            "a different class ({}) than the field's declaring class",
            writer.class().java_name()
        )
    } else if writer.name() != initialiser
        && writer.body().file().major_version >= FIRST_STRICT_VERSION
    {
        format!("a different method ({}) than the initializer method {initialiser} ", writer.name())
    } else {
        return Ok(());
    };
    Err(thread.throw(
        Exception::IllegalAccess,
        format_args!("Update to {kind} final field {field:?} attempted from {problem}"),
    ))
}

/// Resolves a method. A signature-polymorphic one resolves to its native declaration.
pub fn method(
    thread: &mut Thread,
    caller: Option<&'static Class>,
    class: &'static Class,
    name: &str,
    descriptor: &str,
    as_of: Option<Epoch>,
) -> Result<&'static Method> {
    let Some(method) = lookup::find_polymorphic(class, name)
        .or_else(|| lookup::find_as_of(as_of, lookup::find_method, class, name, descriptor))
    else {
        // Resolution reaches a superclass's constructor, which only linking the call then refuses.
        let message = if class
            .superclass_chain()
            .any(|each| each.declared_method(name, descriptor).is_some())
            && name == "<init>"
        {
            format!(
                "{}: method '{}' not found",
                class.java_name(),
                method_text(None, name, descriptor)
            )
        } else {
            format!("'{}'", method_text(Some(class), name, descriptor))
        };
        return Err(thread.throw(Exception::NoSuchMethod, message));
    };
    if let Some(caller) = caller {
        access::check_method(thread, caller, class, method)?;
    }
    Ok(method)
}

/// Checks that a reference through `class` says rightly whether that is an interface.
pub fn expect_interface(thread: &mut Thread, class: &Class, is_interface: bool) -> Result<()> {
    let message = match (class.is_interface(), is_interface) {
        (true, false) => format!("Found interface {}, but class was expected", class.java_name()),
        (false, true) => format!("Found class {}, but interface was expected", class.java_name()),
        _ => return Ok(()),
    };
    Err(thread.throw(Exception::IncompatibleClassChange, message))
}

/// Likewise for `invokestatic` and `invokespecial`, which may use either sort of reference.
pub fn expect_sort_of_reference(
    thread: &mut Thread,
    class: &'static Class,
    member: MemberRef,
) -> Result<()> {
    if class.is_interface() == member.is_interface {
        return Ok(());
    }
    let sort = if class.is_interface() { "InterfaceMethodref" } else { "Methodref" };
    let method = method_text(Some(class), member.name, member.descriptor);
    Err(thread.throw(
        Exception::IncompatibleClassChange,
        format_args!("Method '{method}' must be {sort} constant"),
    ))
}

pub fn expect_callable_by(thread: &mut Thread, method: &Method, kind: InvokeKind) -> Result<()> {
    let expectation = match (kind, method.is_static()) {
        (InvokeKind::Static, false) => "Expected static method",
        (InvokeKind::Virtual | InvokeKind::Special, true) => "Expecting non-static method",
        (InvokeKind::Interface, true) => "Expected instance not static method",
        _ => return Ok(()),
    };
    Err(thread.throw(Exception::IncompatibleClassChange, format_args!("{expectation} '{method}'")))
}

/// The method that `invokespecial` runs when `caller` names `resolved` through the class `through`.
pub fn select_special(
    thread: &mut Thread,
    caller: Option<&'static Class>,
    through: &'static Class,
    resolved: &'static Method,
) -> Result<&'static Method> {
    let name = resolved.name();
    let descriptor = resolved.descriptor();
    // The verifier sees to this in bytecode, but not for a method handle.
    if let Some(caller) = caller.filter(|&caller| through.is_interface() && caller != through)
        && !caller.interfaces().contains(&through)
        && !access::is_exempt(caller)
    {
        let message = format!(
            "Interface method reference: '{resolved}', is {} superinterface of {}",
            release::indirect_superinterface(),
            caller.java_name()
        );
        return Err(thread.throw(Exception::IncompatibleClassChange, message));
    }
    let is_super_call = |caller: &&'static Class| {
        !resolved.is_constructor()
            && !through.is_interface()
            && *caller != through
            && caller.is_subtype_of(through)
    };
    let start = caller.filter(is_super_call).and_then(Class::superclass).unwrap_or(through);
    let mut selected = if start == through {
        resolved
    } else {
        lookup::find_method(start, name, descriptor).unwrap_or(resolved)
    };
    if selected.class().is_interface() && selected.class() != start {
        selected = select::default_method(thread, start, name, descriptor)?.unwrap_or(selected);
    }
    // As on HotSpot, an abstract method that is inherited from an interface fails only when it is called.
    let is_inherited = selected.class().is_interface() && selected.class() != through;
    if selected.access().is_abstract() && !is_inherited {
        return Err(thread.throw(Exception::AbstractMethod, format_args!("'{selected}'")));
    }
    Ok(selected)
}
