//! The text of strings.

use fathom_protocol::commands::string_reference::Value;
use fathom_vm::tool::inspect::{self, Category};

use super::context::Context;
use super::handlers::Handlers;
use crate::jdwp::refusal::Result;

pub(super) fn register(handlers: &mut Handlers) {
    handlers.add(value);
}

fn value(cx: &mut Context, command: Value) -> Result<String> {
    Ok(inspect::string_text(cx.thread, cx.of_category(command.string, Category::String)?)?)
}
