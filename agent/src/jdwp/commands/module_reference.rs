//! Modules.

use fathom_protocol::ObjectId;
use fathom_protocol::commands::module_reference::*;
use fathom_vm::tool::inspect::{self, Category};

use super::context::Context;
use super::handlers::Handlers;
use crate::jdwp::refusal::Result;

pub(super) fn register(handlers: &mut Handlers) {
    handlers.add(name);
    handlers.add(class_loader);
}

fn name(cx: &mut Context, command: Name) -> Result<String> {
    Ok(inspect::module_name(cx.thread, cx.of_category(command.module, Category::Module)?)?
        .unwrap_or_default())
}

fn class_loader(cx: &mut Context, command: ClassLoader) -> Result<ObjectId> {
    Ok(cx.object_id(inspect::module_loader(
        cx.thread,
        cx.of_category(command.module, Category::Module)?,
    )?))
}
