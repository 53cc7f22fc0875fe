//! Binding native methods to C functions: by their mangled names, or through `RegisterNatives`.

use std::ffi::CString;
use std::fmt::Write;
use std::sync::atomic::Ordering;

use fathom_classfile::descriptor;

use super::types::OK;
use super::types::status;
use super::{Items, Ref, Text, entry_points, libraries};
use crate::config::TagSet;
use crate::heap::Value;
use crate::image::release;
use crate::instrument::agents;
use crate::logging;
use crate::model::known::KnownMethod;
use crate::model::{Class, Method, known, method_text};
use crate::replay;
use crate::replay::Event;
use crate::runtime::strings;
use crate::threads::Env;
use crate::threads::{Exception, Result, Thread};

/// Finds the method's function, and remembers it.
#[cold]
pub fn bind(thread: &mut Thread, method: &'static Method) -> Result<usize> {
    let mut function = look_up(thread, method, method.name())?;
    if let (None, Some(name)) = (function, wrapper_name(thread, method)) {
        function = look_up(thread, method, name)?;
    }
    let Some(function) = function else {
        return Err(thread.throw(Exception::UnsatisfiedLink, format_args!("'{method}'")));
    };
    log("Dynamic-linking native method", method);
    let function = agents::bind(thread, method, function);
    // A function that another thread has registered meanwhile stays.
    let bound =
        method.native_function.compare_exchange(0, function, Ordering::AcqRel, Ordering::Acquire);
    Ok(bound.err().unwrap_or(function))
}

fn log(action: &str, method: &Method) {
    logging::write(TagSet::Jni, || {
        format!("[{action} {}.{}]", method.class().java_name(), method.name())
    });
}

/// The name that a native method had before agents wrapped it and gave it their prefixes.
fn wrapper_name(thread: &Thread, method: &Method) -> Option<&'static str> {
    let prefixes = agents::native_prefixes(thread);
    let strip = |name: &'static str, prefix: &String| name.strip_prefix(prefix).unwrap_or(name);
    let name = prefixes.iter().rev().fold(method.name(), strip);
    let wrapper = method.class().declared_method(name, method.descriptor())?;
    (!wrapper.is_native()).then_some(name)
}

fn look_up(thread: &mut Thread, method: &Method, name: &str) -> Result<Option<usize>> {
    let names = symbol_names(method.class().name(), name, method.descriptor());
    let loader = method.class().loader();
    // The JDK calls these natives long before `ClassLoader.findNative` can run.
    let in_libjava = |name: &String| libraries::libjava_symbol(&CString::new(name.as_str()).ok()?);
    if loader.is_boot()
        && let Some(function) =
            search(thread, || Some(names.iter().find_map(in_libjava)?.addr().get()))
    {
        return Ok(Some(function));
    }
    for name in &names {
        if let Value::Long(function @ 1..) =
            ask_class_loader(thread, method.class(), name, method.name())?
        {
            return Ok(Some(function as usize));
        }
    }
    let in_agents = |name: &String| agents::installed()?.symbol(&CString::new(name.as_str()).ok()?);
    Ok(search(thread, || names.iter().find_map(in_agents)))
}

/// The dynamic linker may have to wait for another thread's library to be initialised.
fn search(thread: &mut Thread, find: impl FnOnce() -> Option<usize>) -> Option<usize> {
    replay::blocking_input(thread, Event::Symbol, |thread| thread.blocking(find))
}

/// The short name, and the long one that tells overloads apart.
fn symbol_names(class: &str, name: &str, method_descriptor: &str) -> [String; 2] {
    let short = format!("Java_{}_{}", mangle(class), mangle(name));
    let parameters: String = descriptor::parameters(method_descriptor).map(mangle).collect();
    let long = format!("{short}__{parameters}");
    [short, long]
}

fn mangle(text: &str) -> String {
    let mut mangled = String::with_capacity(text.len());
    for unit in text.encode_utf16() {
        match u8::try_from(unit).map(char::from) {
            Ok(plain) if plain.is_ascii_alphanumeric() => mangled.push(plain),
            Ok('/') => mangled.push('_'),
            Ok('_') => mangled.push_str("_1"),
            Ok(';') => mangled.push_str("_2"),
            Ok('[') => mangled.push_str("_3"),
            _ => write!(mangled, "_0{unit:04x}").expect("a string takes any text"),
        }
    }
    mangled
}

/// A `JNINativeMethod`.
#[repr(C)]
pub struct Registration {
    name: Text,
    descriptor: Text,
    function: usize,
}

fn register(thread: &mut Thread, class: &'static Class, registration: &Registration) -> Result<()> {
    let name = registration.name.read(thread)?;
    let descriptor = registration.descriptor.read(thread)?;
    let found =
        class.superclass_chain().find_map(|class| class.declared_method(&name, &descriptor));
    let wrapped = found.filter(|found| !found.is_native()).and_then(|wrapper| {
        let mut natives = wrapper.class().methods().iter().filter(|method| method.is_native());
        natives.find(|method| {
            method.descriptor() == descriptor && wrapper_name(thread, method) == Some(&name)
        })
    });
    let problem = match wrapped.or(found) {
        Some(method) if method.is_native() => {
            log("Registering JNI native method", method);
            let function = agents::bind(thread, method, registration.function);
            method.native_function.store(function, Ordering::Release);
            return Ok(());
        }
        Some(_) => "is not declared as native",
        None => "name or signature does not match",
    };
    let method = method_text(Some(class), &name, &descriptor);
    Err(thread.throw(Exception::NoSuchMethod, format_args!("Method '{method}' {problem}")))
}

pub extern "C" fn register_natives(
    env: Env,
    class: Ref,
    registrations: Items<Registration>,
) -> i32 {
    let register = |each: &Registration| {
        register_native(env, class, each.name, each.descriptor, each.function)
    };
    registrations.as_slice().iter().map(register).find(|&status| status != OK).unwrap_or(OK)
}

entry_points! {
    fn register_native(thread: &mut Thread, class: Ref, name: Text, descriptor: Text, function: usize) -> i32 {
        let class = class.class(thread);
        status(class.and_then(|class| register(thread, class, &Registration { name, descriptor, function })))
    }

    fn unregister_natives(thread: &mut Thread, class: Ref) -> i32 {
        let unbind = |method: &Method| method.native_function.store(0, Ordering::Release);
        status(class.class(thread).map(|class| class.methods().iter().for_each(unbind)))
    }
}

/// Asks the libraries of `class`'s loader for the function `symbol`, for the method `name`.
fn ask_class_loader(thread: &mut Thread, class: &Class, symbol: &str, name: &str) -> Result<Value> {
    static PLAIN: KnownMethod = KnownMethod::new(
        &known::LOADER,
        "findNative",
        "(Ljava/lang/ClassLoader;Ljava/lang/String;)J",
    );
    static CHECKING: KnownMethod = KnownMethod::new(
        &known::LOADER,
        "findNative",
        "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J",
    );
    let loader = class.loader().object(thread).into();
    let symbol = strings::new(thread, symbol)?.into();
    if !release::checks_native_access() {
        return PLAIN.call(thread, &[loader, symbol]);
    }
    let arguments =
        [loader, thread.mirror(class).into(), symbol, strings::new(thread, name)?.into()];
    CHECKING.call(thread, &arguments)
}

#[cfg(test)]
mod tests {
    use super::symbol_names;

    #[test]
    fn names_are_mangled_as_javac_writes_them_in_headers() {
        let [short, long] = symbol_names("p/q_r/A$B", "é", "(I[Ljava/lang/String;)V");
        assert_eq!(short, "Java_p_q_1r_A_00024B__000e9");
        assert_eq!(long, "Java_p_q_1r_A_00024B__000e9__I_3Ljava_lang_String_2");
    }
}
