//! Stack traces, frame pops and forced returns.

use std::mem::offset_of;

use fathom_vm::tool::inspect::Category;
use fathom_vm::tool::{self, FrameView, Handle, Interest, StackView, Status, Value};

use super::general::release;
use super::threads;
use crate::jvmti::c::{Array, Buffer, In, Length, Out, Ref};
use crate::jvmti::context::{Context, named};
use crate::jvmti::error::{Error, Result, require, unsigned};
use crate::jvmti::events::Subject;
use crate::jvmti::ids::{MethodId, position};

#[repr(C)]
pub struct Frame {
    method: MethodId,
    location: i64,
}

impl Frame {
    fn of(view: FrameView) -> Self {
        Self { method: MethodId::at(view.location()), location: position(view.location()) }
    }
}

pub fn frame_count(cx: &mut Context, thread: Ref, out: Out<i32>) -> Result {
    let Some(target) = cx.begun_thread(thread)? else { return out.set(0) };
    out.set(cx.with_stack(&target, |stack| Ok(stack.counter()))? as i32)
}

pub fn frame_location(
    cx: &mut Context,
    thread: Ref,
    depth: i32,
    method: Out<MethodId>,
    location: Out<i64>,
) -> Result {
    let frame = cx.with_frame(thread, depth, |frame| Ok(Frame::of(frame)))?;
    method.set(frame.method)?;
    location.set(frame.location)
}

/// A negative start counts from the bottom.
pub fn trace(
    cx: &mut Context,
    thread: Ref,
    start: i32,
    room: Length,
    out: Buffer<Frame>,
    count: Out<i32>,
) -> Result {
    let target = cx.begun_thread(thread)?;
    let most = room.get()?;
    out.check().and(count.check())?;
    let Some(target) = target else {
        return require(start == 0, Error::ILLEGAL_ARGUMENT).and_then(|()| count.set(0));
    };
    let frames: Option<Vec<_>> = cx.with_stack(&target, |stack| {
        let depth = stack.counter();
        let distance = start.unsigned_abs() as usize;
        let skipped = match start {
            ..0 => depth.checked_sub(distance),
            _ => Some(distance).filter(|_| distance == 0 || distance < depth),
        };
        Ok(skipped.map(|skipped| stack.frames().skip(skipped).take(most).map(Frame::of).collect()))
    })?;
    let frames = frames.ok_or(Error::ILLEGAL_ARGUMENT)?;
    count.set(frames.len() as i32)?;
    out.fill(room, frames)
}

#[repr(C)]
pub struct Stack {
    thread: Ref,
    state: i32,
    frames: Out<Frame>,
    count: i32,
}

struct Sample<'s> {
    thread: Handle<'s>,
    state: i32,
    frames: Vec<Frame>,
}

/// The states and the stacks are all of one moment.
fn sample<'s>(
    cx: &mut Context<'_, 's>,
    objects: &[Handle<'s>],
    most: usize,
) -> Result<Vec<Sample<'s>>> {
    let samples = tool::with_stacks(cx.thread, objects, |current, thread, stack| {
        let frames = stack.iter().flat_map(StackView::frames).take(most).map(Frame::of).collect();
        Ok(Sample { thread, state: threads::state_of(current, thread)?, frames })
    });
    samples.into_iter().collect()
}

/// The stacks and their frames lie in one block, which the agent frees at once.
fn pack<'s>(cx: &mut Context<'_, 's>, samples: Vec<Sample<'s>>) -> Result<Out<Stack>> {
    let total: usize = samples.iter().map(|sample| sample.frames.len()).sum();
    let (stacks, mut all_frames) = Array::followed_by(samples.len(), total)?;
    for (index, Sample { thread, state, frames }) in samples.into_iter().enumerate() {
        let count = frames.len() as i32;
        let frames = all_frames.take_filled(frames)?;
        stacks.at(index).set(Stack { thread: Ref::NULL, state, frames, count })?;
        stacks.at(index).export(cx.exports, offset_of!(Stack, thread), Some(thread))?;
    }
    Ok(stacks.start())
}

pub fn all_traces(cx: &mut Context, most: i32, out: Out<Out<Stack>>, count: Out<i32>) -> Result {
    let most = unsigned(most)?;
    let objects = threads::live_objects(cx);
    out.check()?;
    let mut samples = sample(cx, &objects, most)?;
    samples.retain(|sample| sample.state != Status::Terminated as i32);
    count.set(samples.len() as i32)?;
    out.set(pack(cx, samples)?)
}

pub fn listed_traces(
    cx: &mut Context,
    count: Length,
    list: In<Ref>,
    most: i32,
    out: Out<Out<Stack>>,
) -> Result {
    let objects =
        list.to_vec(count)?.into_iter().map(|thread| cx.of_category(thread, Category::Thread));
    let objects: Vec<_> = objects.collect::<Result<_>>()?;
    out.check()?;
    let samples = sample(cx, &objects, unsigned(most)?)?;
    out.set(pack(cx, samples)?)
}

pub fn notify_frame_pop(cx: &mut Context, thread: Ref, depth: i32) -> Result {
    const REFUSES_DUPLICATES: i32 = 25;
    let target = cx.own_or_suspended(thread)?;
    let depth = unsigned(depth)?;
    let height = cx.with_stack(&target, |stack| {
        let bci = stack.frame_at(depth)?.location().bci;
        bci.map(|_| stack.counter() - depth).ok_or(tool::Error::OpaqueFrame)
    })?;
    let key = Subject::FramePop { thread: target.id(), height }.key();
    match cx.env.tool().watch(cx.thread, key, Interest::FramePop { thread: target, depth }) {
        Err(tool::Error::DuplicateKey) if release() < REFUSES_DUPLICATES => Ok(()),
        outcome => Ok(outcome?),
    }
}

pub fn clear_frame_pops(cx: &mut Context, thread: Ref) -> Result {
    let target = cx.own_or_suspended(thread)?;
    for height in 1..=cx.with_stack(&target, |stack| Ok(stack.counter()))? {
        cx.env.tool().unwatch(cx.thread, Subject::FramePop { thread: target.id(), height }.key());
    }
    Ok(())
}

pub fn pop_frame(cx: &mut Context, thread: Ref) -> Result {
    let target = cx.own_or_suspended(named(thread)?)?;
    cx.with_stack(&target, |stack| stack.pop_and_arrive())
}

fn force_return(cx: &mut Context, thread: Ref, value: Value) -> Result {
    let target = cx.own_or_suspended(thread)?;
    cx.with_stack(&target, |stack| stack.force_return(value))
}

pub fn return_object(cx: &mut Context, thread: Ref, object: Ref) -> Result {
    let value = cx.nullable(object)?.into();
    force_return(cx, thread, value)
}

pub fn return_primitive<T: Into<Value<'static>>>(
    cx: &mut Context,
    thread: Ref,
    value: T,
) -> Result {
    force_return(cx, thread, value.into())
}

pub fn return_void(cx: &mut Context, thread: Ref) -> Result {
    force_return(cx, thread, Value::Void)
}
