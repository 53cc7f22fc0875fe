//! The frames of suspended threads.

use fathom_protocol::commands::stack_frame::*;
use fathom_protocol::{ErrorCode, FrameId, SlotRead, Tag, TaggedObject, ThreadId, Value};
use fathom_vm::tool::{FrameView, Thread};

use super::context::Context;
use super::handlers::Handlers;
use super::travel;
use crate::jdwp::ids::kind_of;
use crate::jdwp::refusal::{Refusal, Result, require};

pub(super) fn register(handlers: &mut Handlers) {
    handlers.add(get_values);
    handlers.add(set_values);
    handlers.add(this_object);
    handlers.add_deferred(pop_frames);
}

fn with_frame<'s, R>(
    cx: &mut Context<'_, 's>,
    thread: ThreadId,
    frame: FrameId,
    work: impl FnOnce(&Thread<'s>, FrameView<'_, 's>) -> Result<R>,
) -> Result<R> {
    let (target, depth) = cx.frame(thread, frame)?;
    cx.with_stack(&target, |thread, stack| {
        work(thread, stack.frame_at(depth).map_err(|_| ErrorCode::INVALID_FRAMEID)?)
    })
}

fn slot(number: i32) -> Result<u16> {
    number.try_into().map_err(|_| Refusal(ErrorCode::INVALID_SLOT))
}

fn get_values(cx: &mut Context, command: GetValues) -> Result<Vec<Value>> {
    let values: Vec<_> = with_frame(cx, command.thread, command.frame, |_, frame| {
        let read = |wanted: &SlotRead| {
            require(wanted.tag != Tag::Void, ErrorCode::INVALID_TAG)?;
            Ok(frame.local(slot(wanted.slot)?, kind_of(wanted.tag))?)
        };
        command.slots.iter().map(read).collect()
    })?;
    Ok(values.into_iter().map(|value| cx.ids.wire_value(cx.thread, value)).collect())
}

fn set_values(cx: &mut Context, command: SetValues) -> Result<()> {
    let ids = cx.ids;
    with_frame(cx, command.thread, command.frame, |thread, frame| {
        for write in &command.slots {
            require(write.value != Value::Void, ErrorCode::INVALID_TAG)?;
            frame.set_local(slot(write.slot)?, ids.value(thread, write.value)?)?;
        }
        Ok(())
    })
}

/// JDWP gives a native method's frame no `this`.
fn this_object(cx: &mut Context, command: ThisObject) -> Result<TaggedObject> {
    let this = with_frame(cx, command.thread, command.frame, |_, frame| {
        Ok(frame.this().filter(|_| !frame.location().method().is_native()))
    })?;
    Ok(cx.tagged(this))
}

fn pop_frames(cx: &mut Context, command: PopFrames) -> Result<()> {
    let (target, depth) = cx.frame(command.thread, command.frame)?;
    if cx.session.front.is_some() {
        return travel::back_to_call(cx, &target, depth);
    }
    cx.with_stack(&target, |_, stack| {
        require(depth < stack.counter(), ErrorCode::INVALID_FRAMEID)?;
        Ok(stack.pop_through(depth)?)
    })?;
    cx.session.suspensions.lock().forget_frames(&target);
    cx.answer::<PopFrames>(&());
    Ok(())
}
