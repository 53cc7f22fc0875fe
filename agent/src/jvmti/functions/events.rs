//! Enabling events, and setting breakpoints and watches.

use fathom_vm::tool::{Body, Interest, native};

use crate::jvmti::c::{Callback, In, Length, Ref};
use crate::jvmti::capabilities::Capability;
use crate::jvmti::context::Context;
use crate::jvmti::environment::Environment;
use crate::jvmti::error::{Error, Result, require};
use crate::jvmti::event_kind::Kind;
use crate::jvmti::events::Subject;
use crate::jvmti::events::deferred::{self, DeferredEvent};
use crate::jvmti::ids::{FieldId, MethodId};

pub fn set_callbacks(env: &Environment, callbacks: In<Option<Callback>>, size: Length) -> Result {
    size.get()?;
    // Null takes them all away.
    *env.events.callbacks.write() = callbacks.prefix(size, Kind::SLOTS).unwrap_or_default();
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
        // Agents disable the event in order to get those that are still queued.
        deferred::flush(cx.thread);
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
                DeferredEvent::Compiled(code).deliver(cx.thread, cx.env);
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
    let method = body.method();
    let bci = bytecode_index(body, location)?;
    require(!body.is_obsolete(), Error::INVALID_METHODID)?;
    let key = Subject::Breakpoint(method, bci).key();
    Ok(cx.env.tool().watch(cx.thread, key, Interest::Breakpoint { method, bci })?)
}

pub fn clear_breakpoint(cx: &mut Context, id: MethodId, location: i64) -> Result {
    let body = cx.body(id)?;
    clear(cx, Subject::Breakpoint(body.method(), bytecode_index(body, location)?))
}

pub fn set_access_watch(cx: &mut Context, class: Ref, field: FieldId) -> Result {
    let field = cx.field(class, field)?;
    let key = Subject::FieldAccess(field).key();
    Ok(cx.env.tool().watch(cx.thread, key, Interest::FieldAccess(field))?)
}

pub fn set_write_watch(cx: &mut Context, class: Ref, field: FieldId) -> Result {
    let field = cx.field(class, field)?;
    let key = Subject::FieldWrite(field).key();
    Ok(cx.env.tool().watch(cx.thread, key, Interest::FieldWrite(field))?)
}

pub fn clear_access_watch(cx: &mut Context, class: Ref, field: FieldId) -> Result {
    clear(cx, Subject::FieldAccess(cx.field(class, field)?))
}

pub fn clear_write_watch(cx: &mut Context, class: Ref, field: FieldId) -> Result {
    clear(cx, Subject::FieldWrite(cx.field(class, field)?))
}
