//! The static methods of interfaces.

use fathom_protocol::commands::interface_type::InvokeMethod;
use fathom_protocol::{ErrorCode, InvokeKind, ObjectId};
use fathom_vm::tool::Stop;

use super::context::Context;
use super::handlers::Handlers;
use super::invoke::Invoke;
use crate::jdwp::refusal::{Result, require};

pub(super) fn register(handlers: &mut Handlers) {
    handlers.add_deferred(invoke_method);
}

fn invoke_method(cx: &mut Context, command: InvokeMethod) -> Result<()> {
    let InvokeMethod { class, thread, method, arguments, options } = command;
    require(cx.class(class)?.is_interface(), ErrorCode::INVALID_CLASS)?;
    let kind = InvokeKind::Static;
    let object = ObjectId::NULL;
    Invoke { thread, kind, class, object, method, arguments, options }.start(cx, Stop::AtEvent)
}
