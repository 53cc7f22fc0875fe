//! Classes: their static fields and methods, and their constructors.

use fathom_protocol::commands::class_type::*;
use fathom_protocol::{ErrorCode, InvokeKind, ObjectId, ReferenceTypeId};
use fathom_vm::tool::{ClassState, Stop};

use super::context::Context;
use super::handlers::Handlers;
use super::invoke::Invoke;
use crate::jdwp::refusal::{Result, require};

pub(super) fn register(handlers: &mut Handlers) {
    handlers.add(superclass);
    handlers.add(set_values);
    handlers.add_deferred(invoke_method);
    handlers.add_deferred(new_instance);
}

fn superclass(cx: &mut Context, command: Superclass) -> Result<ReferenceTypeId> {
    let class = cx.class(command.class)?;
    let parent = class.superclass().filter(|_| !class.is_interface());
    Ok(parent.map_or(ReferenceTypeId::NULL, |parent| cx.ids.type_id(parent)))
}

fn set_values(cx: &mut Context, command: SetValues) -> Result<()> {
    let class = cx.class(command.class)?;
    require(!class.is_array(), ErrorCode::INVALID_CLASS)?;
    require(class.state() != ClassState::Loaded, ErrorCode::CLASS_NOT_PREPARED)?;
    cx.set_fields(class, None, &command.values)
}

fn invoke_method(cx: &mut Context, command: InvokeMethod) -> Result<()> {
    start(cx, InvokeKind::Static, command)
}

fn new_instance(cx: &mut Context, command: NewInstance) -> Result<()> {
    let NewInstance { class, thread, method, arguments, options } = command;
    start(cx, InvokeKind::New, InvokeMethod { class, thread, method, arguments, options })
}

fn start(cx: &mut Context, kind: InvokeKind, command: InvokeMethod) -> Result<()> {
    let InvokeMethod { class, thread, method, arguments, options } = command;
    let named = cx.class(class)?;
    require(!named.is_array() && !named.is_interface(), ErrorCode::INVALID_CLASS)?;
    let object = ObjectId::NULL;
    Invoke { thread, kind, class, object, method, arguments, options }.start(cx, Stop::AtEvent)
}
