//! Calls static methods of the JDK, for the `jcmd` commands that are implemented in Java.

use std::sync::mpsc;

use fathom_vm::tool::{self, Call, CallKind, Handle, Outcome, Thread, Value, inspect, native};

use super::error::{Error, Result};
use crate::metadata::ACCESS;

/// Runs `work` on a hidden thread that may run Java code, and waits for it.
pub fn on_java_thread(
    thread: &mut Thread,
    name: &'static str,
    work: impl FnOnce(&mut Thread) -> Result<String> + Send + 'static,
) -> Result<String> {
    let (sender, receiver) = mpsc::channel();
    let serve = move |thread: &mut Thread| {
        let has_object = thread.object().is_some();
        _ = sender.send(if has_object { work(thread) } else { Err(Error::NoMemory) });
    };
    tool::spawn_for_java(ACCESS, name, serve).map_err(|_| Error::NoMemory)?;
    thread.blocking(|| receiver.recv()).map_err(|_| Error::NoMemory)?
}

/// Calls a static method of a boot class, and gives the object that it returns.
pub fn call<'s>(
    thread: &mut Thread<'s>,
    [class, name, descriptor]: [&'static str; 3],
    arguments: Vec<Value<'s>>,
) -> Result<Option<Handle<'s>>> {
    let method =
        native::boot_class(thread, class).and_then(|class| class.declared_method(name, descriptor));
    let method = method.ok_or(Error::NotInJdk { class, name })?;
    match tool::invoke(thread, Call { method, receiver: None, arguments, kind: CallKind::Exact }) {
        Outcome::Returned(result) => Ok(result.object()),
        Outcome::Threw(exception) => {
            Err(Error::Threw(inspect::describe_exception(thread, exception)?))
        }
    }
}
