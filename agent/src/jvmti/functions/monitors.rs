//! The monitors of Java objects.

use std::mem::offset_of;
use std::sync::Arc;

use fathom_vm::tool::{Blocker, Handle, JavaThread, inspect};

use crate::jvmti::c::{Array, Out, Ref};
use crate::jvmti::context::Context;
use crate::jvmti::error::Result;

fn is_in_wait(target: &JavaThread) -> bool {
    target.blocker() == Some(Blocker::ObjectWait)
}

fn owned_by<'s>(cx: &mut Context<'_, 's>, thread: Ref) -> Result<Vec<(Handle<'s>, Option<usize>)>> {
    let Some(target) = cx.begun_thread(thread)? else { return Ok(Vec::new()) };
    cx.with_stack(&target, |stack| Ok(stack.owned_monitors()))
}

pub fn owned(cx: &mut Context, thread: Ref, count: Out<i32>, out: Out<Out<Ref>>) -> Result {
    let owned = owned_by(cx, thread)?;
    cx.give_all(count, out, &owned.into_iter().map(|(object, _)| object).collect::<Vec<_>>())
}

#[repr(C)]
pub struct Owned {
    monitor: Ref,
    depth: i32,
}

pub fn owned_with_depths(
    cx: &mut Context,
    thread: Ref,
    count: Out<i32>,
    out: Out<Out<Owned>>,
) -> Result {
    let owned = owned_by(cx, thread)?;
    out.check()?;
    count.set(owned.len() as i32)?;
    let array = Array::new(owned.len())?;
    for (index, (object, depth)) in owned.into_iter().enumerate() {
        let entry = array.at(index);
        entry.set(Owned { monitor: Ref::NULL, depth: depth.map_or(-1, |depth| depth as i32) })?;
        entry.export(cx.exports, offset_of!(Owned, monitor), Some(object))?;
    }
    out.set(array.start())
}

pub fn contended(cx: &mut Context, thread: Ref, out: Out<Ref>) -> Result {
    let target = cx.begun_thread(thread)?;
    cx.give(out, target.and_then(|target| inspect::contended_monitor(cx.thread, &target)))
}

#[repr(C)]
pub struct Usage {
    owner: Ref,
    entry_count: i32,
    waiter_count: i32,
    waiters: Out<Ref>,
    notify_waiter_count: i32,
    notify_waiters: Out<Ref>,
}

pub fn usage(cx: &mut Context, object: Ref, out: Out<Usage>) -> Result {
    let object = cx.object(object)?;
    out.check()?;
    let usage = inspect::monitor_usage(cx.thread, object);
    let object_of = |each: &Arc<JavaThread>| inspect::thread_object(cx.thread, each);
    let owner = usage.owner.as_ref().and_then(object_of);
    let waiters =
        usage.waiters.iter().filter(|each| inspect::contended_monitor(cx.thread, each).is_some());
    let waiters: Vec<_> = waiters.filter_map(object_of).collect();
    let in_wait = usage.waiters.iter().filter(|each| is_in_wait(each));
    let in_wait: Vec<_> = in_wait.filter_map(object_of).collect();
    out.set(Usage {
        owner: Ref::NULL,
        entry_count: usage.entry_count as i32,
        waiter_count: waiters.len() as i32,
        waiters: cx.array_of(&waiters)?,
        notify_waiter_count: in_wait.len() as i32,
        notify_waiters: cx.array_of(&in_wait)?,
    })?;
    out.export(cx.exports, offset_of!(Usage, owner), owner)
}
