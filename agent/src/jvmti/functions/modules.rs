//! Modules. Changes go through the JDK, which then updates the VM.

use fathom_vm::tool::inspect::{self, Category};
use fathom_vm::tool::{self, Call, CallKind, Handle, Outcome, Thread, Value, native};

use crate::jvmti::c::{Out, Ref, Text};
use crate::jvmti::context::Context;
use crate::jvmti::error::{Error, Result, require};

/// Calls a static method of the JDK's.
pub fn call_static<'s>(
    thread: &mut Thread<'s>,
    class: &str,
    name: &str,
    descriptor: &str,
    arguments: &[Handle],
) -> Result<Value<'s>> {
    let method =
        native::boot_class(thread, class).and_then(|class| class.declared_method(name, descriptor));
    let arguments = arguments.iter().map(|&argument| argument.into()).collect();
    let call = Call {
        method: method.ok_or(Error::INTERNAL)?,
        receiver: None,
        arguments,
        kind: CallKind::Exact,
    };
    match tool::invoke(thread, call) {
        Outcome::Returned(value) => Ok(value),
        Outcome::Threw(thrown)
            if thrown.class(thread).is_boot_class("java/lang/IllegalArgumentException") =>
        {
            Err(Error::ILLEGAL_ARGUMENT)
        }
        Outcome::Threw(_) => Err(Error::INTERNAL),
    }
}

/// Calls a method of the JDK's own interface to its modules.
pub fn call(thread: &mut Thread, name: &str, descriptor: &str, arguments: &[Handle]) -> Result {
    call_static(thread, "jdk/internal/module/Modules", name, descriptor, arguments).map(drop)
}

fn present<'s>(cx: &Context<'_, 's>, reference: Ref, category: Category) -> Result<Handle<'s>> {
    require(reference != Ref::NULL, Error::NULL_POINTER)?;
    cx.of_category(reference, category)
}

/// An unnamed module already reads, exports and uses everything.
fn change(cx: &mut Context, module: Ref, name: &str, parameters: &str, rest: &[Handle]) -> Result {
    let module = present(cx, module, Category::Module)?;
    if inspect::module_name(cx.thread, module)?.is_none() {
        return Ok(());
    }
    call(
        cx.thread,
        name,
        &format!("(Ljava/lang/Module;{parameters})V"),
        &[&[module], rest].concat(),
    )
}

pub fn all(cx: &mut Context, count: Out<i32>, out: Out<Out<Ref>>) -> Result {
    cx.give_all(count, out, &inspect::modules(cx.thread))
}

pub fn named(cx: &mut Context, loader: Ref, package: Text, out: Out<Ref>) -> Result {
    let loader = cx.nullable(loader).map_err(|_| Error::ILLEGAL_ARGUMENT)?;
    cx.give(out, native::named_module(cx.thread, loader, &package.read()?)?)
}

pub fn add_reads(cx: &mut Context, module: Ref, to: Ref) -> Result {
    let to = present(cx, to, Category::Module)?;
    change(cx, module, "addReads", "Ljava/lang/Module;", &[to])
}

fn share(cx: &mut Context, how: &str, module: Ref, package: Text, to: Ref) -> Result {
    let to = present(cx, to, Category::Module)?;
    let package = inspect::new_string(cx.thread, &package.read()?)?;
    change(cx, module, how, "Ljava/lang/String;Ljava/lang/Module;", &[package, to])
}

pub fn add_exports(cx: &mut Context, module: Ref, package: Text, to: Ref) -> Result {
    share(cx, "addExports", module, package, to)
}

pub fn add_opens(cx: &mut Context, module: Ref, package: Text, to: Ref) -> Result {
    share(cx, "addOpens", module, package, to)
}

pub fn add_uses(cx: &mut Context, module: Ref, service: Ref) -> Result {
    let service = present(cx, service, Category::Class)?;
    change(cx, module, "addUses", "Ljava/lang/Class;", &[service])
}

pub fn add_provides(cx: &mut Context, module: Ref, service: Ref, provider: Ref) -> Result {
    let classes = [present(cx, service, Category::Class)?, present(cx, provider, Category::Class)?];
    change(cx, module, "addProvides", "Ljava/lang/Class;Ljava/lang/Class;", &classes)
}

pub fn is_modifiable(cx: &mut Context, module: Ref, out: Out<bool>) -> Result {
    present(cx, module, Category::Module)?;
    out.set(true)
}
