//! The static methods of interfaces.

use fathom_protocol::commands::interface_type::InvokeMethod;
use fathom_protocol::{InvokeKind, ObjectId};
use fathom_vm::tool::Stop;

use super::invoke::Invoke;
use super::{Context, Handlers};
use crate::jdwp::refusal::Result;

pub(super) fn register(handlers: &mut Handlers) {
    handlers.add_deferred(invoke_method);
}

fn invoke_method(cx: &mut Context, command: InvokeMethod) -> Result<()> {
    let InvokeMethod { class, thread, method, arguments, options } = command;
    let invoke = Invoke {
        thread,
        kind: InvokeKind::Static,
        class,
        object: ObjectId::NULL,
        method,
        arguments,
        options,
    };
    invoke.start(cx, Stop::AtEvent)
}
