//! What a class loader can see.

use fathom_protocol::TaggedType;
use fathom_protocol::commands::class_loader_reference::VisibleClasses;
use fathom_vm::tool::inspect;

use super::{Context, Handlers};
use crate::jdwp::refusal::Result;

pub(super) fn register(handlers: &mut Handlers) {
    handlers.add(visible_classes);
}

fn visible_classes(cx: &mut Context, command: VisibleClasses) -> Result<Vec<TaggedType>> {
    let classes = inspect::visible_classes(cx.thread, cx.object(command.loader)?)?;
    Ok(classes.into_iter().map(|class| cx.ids.tagged_type(class)).collect())
}
