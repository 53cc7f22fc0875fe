//! Enabling events, and setting breakpoints and watches.

use fathom_vm::tool::{Body, Interest, native};

use crate::jvmti::c::{Callback, In, Ref};
use crate::jvmti::capabilities::Capability;
use crate::jvmti::entry::Context;
use crate::jvmti::environment::Environment;
use crate::jvmti::error::{Error, Result, require, unsigned};
use crate::jvmti::events::courier::{self, Letter};
use crate::jvmti::events::{Kind, Subject};
use crate::jvmti::ids::{FieldId, MethodId};

pub fn set_callbacks(env: &Environment, callbacks: In<Option<Callback>>, size: i32) -> Result {
    let count = (unsigned(size)? / size_of::<Callback>()).min(Kind::SLOTS);
    // Null takes them all away.
    *env.events.callbacks.write() = callbacks.to_vec(count as i32).unwrap_or_default();
    Ok(())
}

pub fn set_notification_mode(cx: &mut Context, mode: i32, event: i32, thread: Ref) -> Result {
    let target = (thread != Ref::NULL).then(|| cx.live_thread(thread)).transpose()?;
    let kind = Kind::numbered(event).ok_or(Error::INVALID_EVENT_TYPE)?;
    require(
        matches!(mode, 0 | 1) && !(target.is_some() && kind.is_global()),
        Error::ILLEGAL_ARGUMENT,
    )?;
    let is_enabled = mode == 1;
    kind.capability().filter(|_| is_enabled).map_or(Ok(()), |needed| cx.env.require(needed))?;
    if kind == Kind::ObjectFree && !is_enabled {
        // Agents do this to hear of all that has been freed so far.
        courier::flush(cx.thread);
    }
    cx.env.events.set(kind, target, is_enabled);
    cx.env.subscribe(cx.thread);
    Ok(())
}

pub fn generate(cx: &mut Context, event: i32) -> Result {
    match Kind::numbered(event) {
        Some(Kind::CompiledMethodLoad) => {
            cx.env.require(Capability::GenerateCompiledMethodLoadEvents)?;
            for code in native::machine_code() {
                Letter::Compiled(code).deliver(cx.thread, cx.env);
            }
            Ok(())
        }
        // No such event is ever sent.
        Some(Kind::DynamicCodeGenerated) => Ok(()),
        _ => Err(Error::ILLEGAL_ARGUMENT),
    }
}

fn clear(cx: &mut Context, subject: Subject) -> Result {
    require(cx.env.tool().is_watching(subject.key()), Error::NOT_FOUND)?;
    cx.env.tool().unwatch(cx.thread, subject.key());
    Ok(())
}

fn bytecode_index(body: &Body, location: i64) -> Result<u16> {
    let length = body.code().map_or(0, |code| code.bytecode.len());
    u16::try_from(location)
        .ok()
        .filter(|&bci| usize::from(bci) < length)
        .ok_or(Error::INVALID_LOCATION)
}

pub fn set_breakpoint(cx: &mut Context, id: MethodId, location: i64) -> Result {
    let body = cx.body(id)?;
    let (method, bci) = (body.method(), bytecode_index(body, location)?);
    require(!body.is_obsolete(), Error::INVALID_METHODID)?;
    let key = Subject::Breakpoint(method, bci).key();
    Ok(cx.env.tool().watch(cx.thread, key, Interest::Breakpoint { method, bci })?)
}

pub fn clear_breakpoint(cx: &mut Context, id: MethodId, location: i64) -> Result {
    let body = cx.body(id)?;
    clear(cx, Subject::Breakpoint(body.method(), bytecode_index(body, location)?))
}

pub fn set_watch<const WRITES: bool>(cx: &mut Context, class: Ref, field: FieldId) -> Result {
    let field = cx.field(class, field)?;
    let interest = if WRITES { Interest::FieldWrite(field) } else { Interest::FieldAccess(field) };
    Ok(cx.env.tool().watch(cx.thread, Subject::Field { field, writes: WRITES }.key(), interest)?)
}

pub fn clear_watch<const WRITES: bool>(cx: &mut Context, class: Ref, field: FieldId) -> Result {
    let field = cx.field(class, field)?;
    clear(cx, Subject::Field { field, writes: WRITES })
}
