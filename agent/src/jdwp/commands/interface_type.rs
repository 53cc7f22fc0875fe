//! The static methods of interfaces.

use fathom_protocol::commands::class_type::InvokeMethod as InvokeOnClass;
use fathom_protocol::commands::interface_type::InvokeMethod;

use super::{Context, Handlers, class_type};
use crate::jdwp::refusal::Result;

pub(super) fn register(handlers: &mut Handlers) {
    handlers.add_deferred(invoke_method);
}

fn invoke_method(cx: &mut Context, command: InvokeMethod) -> Result<()> {
    let InvokeMethod { class, thread, method, arguments, options } = command;
    class_type::invoke_method(cx, InvokeOnClass { class, thread, method, arguments, options })
}
