//! The elements of arrays.

use fathom_protocol::commands::array_reference::*;
use fathom_protocol::{ArrayRegion, ErrorCode, Tag};
use fathom_vm::tool::Handle;
use fathom_vm::tool::inspect::{self, Category};
use fathom_vm::tool::replay;

use super::context::{Context, signed, unsigned};
use super::handlers::Handlers;
use crate::jdwp::ids;
use crate::jdwp::refusal::Result;
use crate::jdwp::refusal::require;

pub(super) fn register(handlers: &mut Handlers) {
    handlers.add(length);
    handlers.add(get_values);
    handlers.add(set_values);
}

fn component_tag(cx: &Context, array: Handle) -> Result<Tag> {
    Ok(ids::tag_of(
        array.class(cx.thread).name().strip_prefix('[').ok_or(ErrorCode::INVALID_ARRAY)?,
    ))
}

fn length(cx: &mut Context, command: Length) -> Result<i32> {
    Ok(signed(inspect::array_length(cx.thread, cx.of_category(command.array, Category::Array)?)?))
}

/// A length of -1 asks for the rest, which HotSpot allows and debuggers use.
fn get_values(cx: &mut Context, command: GetValues) -> Result<ArrayRegion> {
    let array = cx.of_category(command.array, Category::Array)?;
    let tag = component_tag(cx, array)?;
    let first = unsigned(command.first, ErrorCode::INVALID_INDEX)?;
    let count = match command.length {
        -1 => inspect::array_length(cx.thread, array)?.saturating_sub(first),
        length => unsigned(length, ErrorCode::INVALID_LENGTH)?,
    };
    let values = inspect::elements(cx.thread, array, first, count)?
        .map(|value| cx.ids.wire_value(cx.thread, value));
    Ok(ArrayRegion { tag, values: values.collect() })
}

fn set_values(cx: &mut Context, command: SetValues) -> Result<()> {
    let array = cx.of_category(command.array, Category::Array)?;
    require(
        !replay::is_replaying() || replay::is_scratch(cx.thread, array),
        ErrorCode::ACCESS_DENIED,
    )?;
    let given = command.values.values(component_tag(cx, array)?)?;
    let values: Vec<_> =
        given.into_iter().map(|value| cx.ids.value(cx.thread, value)).collect::<Result<_>>()?;
    Ok(inspect::set_elements(
        cx.thread,
        array,
        unsigned(command.first, ErrorCode::INVALID_INDEX)?,
        &values,
    )?)
}
