//! What any object can be asked.

use fathom_protocol::commands::object_reference::*;
use fathom_protocol::{InvokeKind, InvokeOptions, MonitorState, TaggedObject, TaggedType, Value};
use fathom_vm::tool::{Global, Stop, inspect};

use super::context::{Context, limit, signed};
use super::handlers::Handlers;
use super::invoke::Invoke;
use crate::jdwp::refusal::Result;

pub(super) fn register(handlers: &mut Handlers) {
    handlers.add(reference_type);
    handlers.add(get_values);
    handlers.add(set_values);
    handlers.add(monitor_info);
    handlers.add_deferred(invoke_method);
    handlers.add(disable_collection);
    handlers.add(enable_collection);
    handlers.add(is_collected);
    handlers.add(referring_objects);
}

fn reference_type(cx: &mut Context, command: ReferenceType) -> Result<TaggedType> {
    Ok(cx.ids.tagged_type(cx.object(command.object)?.class(cx.thread)))
}

fn get_values(cx: &mut Context, command: GetValues) -> Result<Vec<Value>> {
    let object = cx.object(command.object)?;
    cx.field_values(object.class(cx.thread), Some(object), &command.fields)
}

fn set_values(cx: &mut Context, command: SetValues) -> Result<()> {
    let object = cx.object(command.object)?;
    cx.set_fields(object.class(cx.thread), Some(object), &command.values)
}

fn monitor_info(cx: &mut Context, command: MonitorInfo) -> Result<MonitorState> {
    let object = cx.object(command.object)?;
    let usage = inspect::monitor_usage(cx.thread, object);
    Ok(MonitorState {
        owner: usage.owner.and_then(|owner| cx.id_of_thread(&owner)).unwrap_or_default(),
        entry_count: signed(usage.entry_count),
        waiters: usage.waiters.iter().filter_map(|waiter| cx.id_of_thread(waiter)).collect(),
    })
}

fn invoke_method(cx: &mut Context, command: InvokeMethod) -> Result<()> {
    let InvokeMethod { object, thread, class, method, arguments, options } = command;
    let kind = if options.contains(InvokeOptions::NONVIRTUAL) {
        InvokeKind::Nonvirtual
    } else {
        InvokeKind::Virtual
    };
    Invoke { thread, kind, class, object, method, arguments, options }.start(cx, Stop::AtEvent)
}

fn disable_collection(cx: &mut Context, command: DisableCollection) -> Result<()> {
    cx.ids
        .set_pin(command.object, Some(Global::for_debugger(cx.thread, cx.object(command.object)?)));
    Ok(())
}

fn enable_collection(cx: &mut Context, command: EnableCollection) -> Result<()> {
    cx.ids.set_pin(command.object, None);
    Ok(())
}

fn is_collected(cx: &mut Context, command: IsCollected) -> Result<bool> {
    cx.ids.is_collected(cx.thread, command.object)
}

fn referring_objects(cx: &mut Context, command: ReferringObjects) -> Result<Vec<TaggedObject>> {
    let object = cx.object(command.object)?;
    let found = inspect::referrers(cx.thread, object, limit(command.max)?);
    Ok(found.into_iter().map(|referrer| cx.tagged(referrer)).collect())
}
