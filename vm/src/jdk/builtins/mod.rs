//! Native methods that run inside the VM, without JNI.
//!
//! Some have no C code at all (`Unsafe`, `MethodHandleNatives`, those of `Object`). The others do,
//! but are called too often to cross into C and back. The JDK's bytecode is trusted to pass
//! arguments of the declared types.

mod checksums;
mod debugger;
mod language;
mod member_names;
mod raw_access;
mod raw_memory;
mod services;
mod unsafe_objects;

use crate::heap::{Handle, Value};
use crate::interpreter::{Arguments, Builtin};
use crate::model::{Class, Method};
use crate::threads::{Exception, Result, Thread};

/// The builtin that stands for a native method, if there is one.
pub fn builtin(method: &'static Method) -> Option<Builtin> {
    let class = method.class();
    let name = method.name();
    match class.name() {
        _ if !class.loader().is_boot() => None,
        "jdk/internal/misc/Unsafe" => raw_access::find(name)
            .or_else(|| raw_memory::find(name))
            .or_else(|| unsafe_objects::find(name)),
        "java/lang/invoke/MethodHandleNatives" => member_names::find(name),
        "java/util/zip/CRC32" => checksums::find(name),
        // A hidden class's name ends with an address.
        class if class.starts_with("java/lang/FathomLoader") => debugger::find(name),
        class => language::find(class, name)
            .or_else(|| services::find(class, name))
            .or_else(|| super::foreign::find(class, name)),
    }
}

fn nothing(_: &mut Thread, _: &mut Arguments) -> Result<Value> {
    Ok(Value::Void)
}

/// The next argument, or a `NullPointerException`.
#[inline]
fn object(thread: &mut Thread, arguments: &mut Arguments) -> Result<Handle> {
    arguments.object().ok_or_else(|| thread.throw_bare(Exception::NullPointer))
}

/// The class that the next argument stands for, or a `NullPointerException`.
#[inline]
fn class(thread: &mut Thread, arguments: &mut Arguments) -> Result<&'static Class> {
    let class = arguments.object().and_then(|mirror| mirror.get(thread).as_class());
    class.ok_or_else(|| thread.throw_bare(Exception::NullPointer))
}
