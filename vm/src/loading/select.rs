//! Selecting the method that a virtual or interface call runs (JVMS 5.4.6), or the error that it throws.

use super::access;
use crate::model::dispatch::{Dispatch, declared_by_class};
use crate::model::{Class, Method, lookup, method_text};
use crate::threads::{Exception, Result, Thread};

/// The method that a call of `resolved` runs on an instance of `receiver`.
pub fn select(
    thread: &mut Thread,
    receiver: &'static Class,
    resolved: &'static Method,
) -> Result<&'static Method> {
    if !receiver.is_subtype_of(resolved.class()) {
        return Err(does_not_implement(thread, receiver, resolved.class()));
    }
    let selected = match resolved.dispatch() {
        Dispatch::Direct => resolved,
        Dispatch::Virtual(slot) => receiver.tables.virtuals()[slot as usize]
            .expect("a subclass has its superclass's slots"),
        Dispatch::Interface => match receiver.tables.interface_method(resolved) {
            Some(known) => known,
            None => select_for_interface(thread, receiver, resolved)?,
        },
    };
    if selected.access().is_abstract() {
        return Err(
            thread.throw(Exception::AbstractMethod, unimplemented(receiver, resolved, selected))
        );
    }
    Ok(selected)
}

pub fn does_not_implement(
    thread: &mut Thread,
    receiver: &Class,
    interface: &Class,
) -> crate::threads::Thrown {
    thread.throw(Exception::IncompatibleClassChange, not_implemented_text(receiver, interface))
}

pub fn not_implemented_text(receiver: &Class, interface: &Class) -> String {
    let receiver = receiver.java_name();
    let interface = interface.java_name();
    format!("Class {receiver} does not implement the requested interface {interface}")
}

fn select_for_interface(
    thread: &mut Thread,
    receiver: &'static Class,
    resolved: &'static Method,
) -> Result<&'static Method> {
    let name = resolved.name();
    let descriptor = resolved.descriptor();
    let selected = match declared_by_class(receiver, resolved) {
        Some(method) if !method.access().is_public() => {
            let message = format!("'{}'", method_text(Some(receiver), name, descriptor));
            return Err(thread.throw(Exception::IllegalAccess, message));
        }
        Some(method) => method,
        None => default_method(thread, receiver, name, descriptor)?.unwrap_or(resolved),
    };
    if !selected.access().is_abstract() {
        receiver.tables.remember(resolved, selected);
    }
    Ok(selected)
}

/// The one maximally specific superinterface method that has a body, else an abstract one.
pub(super) fn default_method(
    thread: &mut Thread,
    class: &'static Class,
    name: &str,
    descriptor: &str,
) -> Result<Option<&'static Method>> {
    let candidates = lookup::maximally_specific(class, name, descriptor);
    let defaults: Vec<_> =
        candidates.iter().filter(|method| !method.access().is_abstract()).collect();
    if defaults.len() > 1 {
        let names: Vec<_> =
            defaults.iter().map(|method| format!("{}.{name}", method.class().name())).collect();
        let message = format!("Conflicting default methods: {}", names.join(" "));
        return Err(thread.throw(Exception::IncompatibleClassChange, message));
    }
    Ok(defaults.first().copied().or(candidates.first()).copied())
}

fn unimplemented(receiver: &Class, resolved: &Method, selected: &Method) -> String {
    let text = method_text(None, resolved.name(), resolved.descriptor());
    let abstractness = if resolved.access().is_abstract() { "abstract " } else { "" };
    let kind = access::kind_of_class(resolved.class());
    let owner = resolved.class().java_name();
    let selection = if selected == resolved {
        String::new()
    } else {
        format!(" Selected method is 'abstract {selected}'.")
    };
    format!(
        "Receiver class {} does not define or inherit an implementation of the resolved method '{abstractness}{text}' of {kind} {owner}.{selection}",
        receiver.java_name()
    )
}
