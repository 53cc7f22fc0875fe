//! Stack traces, and ending frames.

use std::mem::offset_of;
use std::sync::Arc;

use fathom_vm::tool::inspect::{self, Category};
use fathom_vm::tool::{self, FrameView, Handle, Interest, JavaThread, StackView, Value};

use super::{suspension, threads};
use crate::jvmti::c::{self, In, Out, Ref};
use crate::jvmti::entry::Context;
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

impl Context<'_> {
    pub fn with_stack<R>(
        &mut self,
        target: &JavaThread,
        work: impl FnOnce(&StackView) -> tool::Result<R>,
    ) -> Result<R> {
        Ok(tool::with_stack(self.thread, target, |_, stack| work(stack))?)
    }

    pub fn with_frame<R>(
        &mut self,
        thread: Ref,
        depth: i32,
        work: impl FnOnce(FrameView) -> tool::Result<R>,
    ) -> Result<R> {
        let (target, depth) = (self.live_thread(thread)?, unsigned(depth)?);
        self.with_stack(&target, |stack| work(stack.frame_at(depth)?))
    }

    /// The calling thread, or one that is suspended.
    fn resting_thread(&self, thread: Ref) -> Result<Arc<JavaThread>> {
        let target = self.live_thread(thread)?;
        let rests = target.id() == self.thread.id() || suspension::is_suspended(&target);
        require(rests, Error::THREAD_NOT_SUSPENDED).map(|()| target)
    }
}

pub fn frame_count(cx: &mut Context, thread: Ref, out: Out<i32>) -> Result {
    let target = cx.live_thread(thread)?;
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
    most: i32,
    out: Out<Frame>,
    count: Out<i32>,
) -> Result {
    let (target, most) = (cx.live_thread(thread)?, unsigned(most)?);
    out.check().and(count.check())?;
    let frames: Option<Vec<_>> = cx.with_stack(&target, |stack| {
        let (depth, distance) = (stack.counter(), start.unsigned_abs() as usize);
        let skipped = match start {
            ..0 => depth.checked_sub(distance),
            _ => Some(distance).filter(|_| distance == 0 || distance < depth),
        };
        Ok(skipped.map(|skipped| stack.frames().skip(skipped).take(most).map(Frame::of).collect()))
    })?;
    let frames = frames.ok_or(Error::ILLEGAL_ARGUMENT)?;
    count.set(frames.len() as i32)?;
    // SAFETY: the agent passes room for `most` frames.
    unsafe { out.fill(frames) }
}

#[repr(C)]
pub struct Stack {
    thread: Ref,
    state: i32,
    frames: Out<Frame>,
    count: i32,
}

/// The stacks and their frames lie in one block, which the agent frees at once.
fn traces(cx: &mut Context, objects: &[Handle], most: usize) -> Result<Out<Stack>> {
    let live: Vec<_> = objects
        .iter()
        .map(|&object| inspect::live_thread(cx.thread, object))
        .collect::<inspect::Result<_>>()?;
    let traces = tool::with_stacks(cx.thread, &live, |stack| {
        stack.frames().take(most).map(Frame::of).collect::<Vec<_>>()
    });
    let total: usize = traces.iter().flatten().map(Vec::len).sum();
    let stacks =
        c::allocate::<u8>(objects.len() * size_of::<Stack>() + total * size_of::<Frame>())?
            .cast::<Stack>();
    // SAFETY: the block holds a stack for each thread, and then all frames.
    unsafe {
        let mut frames = stacks.at(objects.len()).cast::<Frame>();
        for (index, (&object, trace)) in objects.iter().zip(traces).enumerate() {
            let trace = trace.unwrap_or_default();
            let (stack, count) = (stacks.at(index), trace.len());
            stack.set(Stack {
                thread: Ref::NULL,
                state: threads::state_of(cx, object)?,
                frames,
                count: count as i32,
            })?;
            stack.export(cx.exports, offset_of!(Stack, thread), Some(object))?;
            frames.fill(trace)?;
            frames = frames.at(count);
        }
    }
    Ok(stacks)
}

pub fn all_traces(cx: &mut Context, most: i32, out: Out<Out<Stack>>, count: Out<i32>) -> Result {
    let (most, objects) = (unsigned(most)?, threads::live_objects(cx));
    out.check()?;
    count.set(objects.len() as i32)?;
    out.set(traces(cx, &objects, most)?)
}

pub fn listed_traces(
    cx: &mut Context,
    count: i32,
    list: In<Ref>,
    most: i32,
    out: Out<Out<Stack>>,
) -> Result {
    let objects =
        list.to_vec(count)?.into_iter().map(|thread| cx.of_category(thread, Category::Thread));
    let objects: Vec<_> = objects.collect::<Result<_>>()?;
    out.check()?;
    out.set(traces(cx, &objects, unsigned(most)?)?)
}

pub fn notify_frame_pop(cx: &mut Context, thread: Ref, depth: i32) -> Result {
    let target = cx.resting_thread(thread)?;
    let location = cx.with_frame(thread, depth, |frame| Ok(frame.location()))?;
    require(location.bci.is_some(), Error::OPAQUE_FRAME)?;
    let interest = Interest::FramePop { thread: target, depth: unsigned(depth)? };
    Ok(cx.env.tool().watch(cx.thread, Subject::FramePop.key(), interest)?)
}

pub fn pop_frame(cx: &mut Context, thread: Ref) -> Result {
    let target = cx.resting_thread(thread)?;
    cx.with_stack(&target, |stack| stack.pop_and_arrive())
}

fn force_return(cx: &mut Context, thread: Ref, value: Value) -> Result {
    let target = cx.resting_thread(thread)?;
    cx.with_stack(&target, |stack| stack.force_return(value))
}

pub fn return_object(cx: &mut Context, thread: Ref, object: Ref) -> Result {
    let value = cx.nullable(object)?.into();
    force_return(cx, thread, value)
}

pub fn return_primitive<T: Into<Value>>(cx: &mut Context, thread: Ref, value: T) -> Result {
    force_return(cx, thread, value.into())
}

pub fn return_void(cx: &mut Context, thread: Ref) -> Result {
    force_return(cx, thread, Value::Void)
}
