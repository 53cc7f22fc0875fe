//! Making arrays.

use fathom_protocol::commands::array_type::NewInstance;
use fathom_protocol::{ErrorCode, TaggedObject};
use fathom_vm::tool::inspect;

use super::context::{Context, unsigned};
use super::handlers::Handlers;
use crate::jdwp::refusal::{Refusal, Result};

pub(super) fn register(handlers: &mut Handlers) {
    handlers.add(new_instance);
}

fn new_instance(cx: &mut Context, command: NewInstance) -> Result<TaggedObject> {
    let class = cx.class(command.class).map_err(|Refusal(code)| match code {
        ErrorCode::INVALID_CLASS => ErrorCode::INVALID_ARRAY,
        _ => code,
    })?;
    // The command has no error for a negative length. This one is HotSpot's, and clients know it.
    let length = unsigned(command.length, ErrorCode::OUT_OF_MEMORY)?;
    let array = inspect::new_array(cx.thread, class, length)?;
    let array = cx.tagged(array);
    cx.ids.keep_fresh(cx.thread, array.id);
    Ok(array)
}
