//! From a `java.lang.Class` to its type.

use fathom_protocol::TaggedType;
use fathom_protocol::commands::class_object_reference::ReflectedType;
use fathom_vm::tool::inspect;

use super::context::Context;
use super::handlers::Handlers;
use crate::jdwp::refusal::Result;

pub(super) fn register(handlers: &mut Handlers) {
    handlers.add(reflected_type);
}

fn reflected_type(cx: &mut Context, command: ReflectedType) -> Result<TaggedType> {
    Ok(cx.ids.tagged_type(inspect::reflected_class(cx.thread, cx.object(command.class_object)?)?))
}
