//! Properties, class paths, clocks, verbose output and the JNI table.

use std::collections::BTreeSet;

use fathom_vm::image::Archive;
use fathom_vm::tool::native::{self, Verbose};
use fathom_vm::tool::{self, Call, CallKind, Outcome, inspect};

use super::modules::call_static;
use crate::jvmti::c::{self, JniTable, Out, Ref, Text, Word};
use crate::jvmti::context::Context;
use crate::jvmti::environment::Environment;
use crate::jvmti::error::{Error, Result, require};
use crate::jvmti::phase::Phase;
use crate::metadata::ACCESS;

fn look_up(name: &str) -> Option<String> {
    native::properties().into_iter().rfind(|(key, _)| key == name).map(|(_, value)| value)
}

pub fn properties(_: &Environment, count: Out<i32>, out: Out<Out<Out<u8>>>) -> Result {
    count.check().and(out.check())?;
    let names: BTreeSet<_> = native::properties().into_iter().map(|(name, _)| name).collect();
    out.set_array(count, names.iter().map(|name| c::text(name)).collect::<Result<_>>()?)
}

pub fn property(_: &Environment, name: Text, out: Out<Out<u8>>) -> Result {
    out.check()?;
    out.set_text(&look_up(&name.read()?).ok_or(Error::NOT_AVAILABLE)?)
}

/// A null value only asks whether the property can be written.
pub fn set_property(_: &Environment, name: Text, value: Text) -> Result {
    let name = name.read()?;
    require(look_up(&name).is_some(), Error::NOT_AVAILABLE)?;
    value.read().iter().for_each(|value| native::set_property(&name, value));
    Ok(())
}

fn append_to_property(name: &str, entry: &str) {
    let old = look_up(name).filter(|old| !old.is_empty());
    native::set_property(name, &old.map_or(entry.into(), |old| format!("{old}:{entry}")));
}

/// Before the VM starts any entry may be added, as on a command line. Later it must be a jar.
pub fn add_to_boot_search(env: &Environment, entry: Text) -> Result {
    let path = entry.read_path()?;
    let entry = fathom_vm::decode_in_locale(path.as_os_str());
    if env.phase() == Phase::OnLoad {
        append_to_property("jdk.boot.class.path.append", &entry);
        if !path.exists() {
            return Ok(());
        }
    } else {
        require(path.is_file(), Error::ILLEGAL_ARGUMENT)?;
    }
    native::append_to_boot_path(&path).map_err(|_| Error::ILLEGAL_ARGUMENT)
}

pub fn add_to_system_search(cx: &mut Context, entry: Text) -> Result {
    let path = entry.read_path()?;
    let entry = fathom_vm::decode_in_locale(path.as_os_str());
    if cx.env.phase() == Phase::OnLoad {
        append_to_property("java.class.path", &entry);
        return Ok(());
    }
    require(path.is_file() && Archive::open(&path).is_ok(), Error::ILLEGAL_ARGUMENT)?;
    let loader = call_static(
        cx.thread,
        "java/lang/ClassLoader",
        "getSystemClassLoader",
        "()Ljava/lang/ClassLoader;",
        &[],
    )?;
    let loader = loader.object().ok_or(Error::INTERNAL)?;
    let method = loader.class(cx.thread).superclass_chain().find_map(|class| {
        class.declared_method("appendToClassPathForInstrumentation", "(Ljava/lang/String;)V")
    });
    let call = Call {
        method: method.ok_or(Error::CLASS_LOADER_UNSUPPORTED)?,
        receiver: Some(loader),
        arguments: vec![inspect::new_string(cx.thread, &entry)?.into()],
        kind: CallKind::Exact,
    };
    require(matches!(tool::invoke(cx.thread, call), Outcome::Returned(_)), Error::INTERNAL)
}

#[repr(C)]
pub struct TimerInfo {
    max_value: i64,
    may_skip_forward: bool,
    may_skip_backward: bool,
    kind: i32,
    reserved: [i64; 2],
}

fn timer(kind: i32) -> TimerInfo {
    TimerInfo {
        max_value: -1,
        may_skip_forward: false,
        may_skip_backward: false,
        kind,
        reserved: [0; 2],
    }
}

pub fn cpu_timer_info(_: &Environment, out: Out<TimerInfo>) -> Result {
    const TOTAL_CPU: i32 = 31;
    out.set(timer(TOTAL_CPU))
}

pub fn timer_info(_: &Environment, out: Out<TimerInfo>) -> Result {
    const ELAPSED: i32 = 32;
    out.set(timer(ELAPSED))
}

pub fn current_cpu_time(_: &Environment, out: Out<i64>) -> Result {
    let is_virtual = native::current_thread(ACCESS).is_some_and(|own| own.is_virtual());
    require(!is_virtual, Error::UNSUPPORTED_OPERATION)?;
    out.set(native::current_cpu_nanos())
}

pub fn cpu_time(cx: &mut Context, thread: Ref, out: Out<i64>) -> Result {
    let target = cx.live_thread(thread)?;
    require(!target.is_virtual(), Error::UNSUPPORTED_OPERATION)?;
    out.set(native::cpu_nanos(&target))
}

pub fn time(_: &Environment, out: Out<i64>) -> Result {
    out.set(native::monotonic_nanos())
}

pub fn processors(_: &Environment, out: Out<i32>) -> Result {
    out.set(tool::processors() as i32)
}

/// Fathom prints nothing for other matters (0).
pub fn set_verbose(_: &Environment, flag: i32, is_on: u8) -> Result {
    match flag {
        1 => Verbose::Gc.set(is_on != 0),
        2 => Verbose::Class.set(is_on != 0),
        4 => Verbose::Jni.set(is_on != 0),
        0 => {}
        _ => return Err(Error::ILLEGAL_ARGUMENT),
    }
    Ok(())
}

pub fn jni_table(_: &Environment, out: Out<Out<Word>>) -> Result {
    out.check()?;
    out.set(c::array(native::jni_functions().to_vec())?)
}

pub fn set_jni_table(cx: &mut Context, table: JniTable) -> Result {
    table.install(cx.thread)
}
