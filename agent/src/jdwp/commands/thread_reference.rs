//! Threads: their state, suspension, frames and monitors.

use std::sync::Arc;

use fathom_protocol::commands::thread_reference::*;
use fathom_protocol::{
    ErrorCode, FrameInfo, OwnedMonitor, SuspendStatus, TaggedObject, ThreadGroupId, ThreadId,
    ThreadState, ThreadStatus,
};
use fathom_vm::tool::inspect::{self, Category};
use fathom_vm::tool::{self, Global, Handle, JavaThread, Thread};

use super::context::frame_id;
use super::context::{Context, signed, unsigned};
use super::handlers::Handlers;
use crate::jdwp::refusal::{Result, require};
use crate::metadata::ACCESS;

pub(super) fn register(handlers: &mut Handlers) {
    handlers.add(name);
    handlers.add(thread_group);
    handlers.add(suspend);
    handlers.add_deferred(resume);
    handlers.add(suspend_count);
    handlers.add(status);
    handlers.add(frame_count);
    handlers.add(frames);
    handlers.add(owned_monitors);
    handlers.add(owned_monitors_stack_depth_info);
    handlers.add(current_contended_monitor);
    handlers.add(stop);
    handlers.add(interrupt);
    handlers.add(force_early_return);
    handlers.add(is_virtual);
}

enum Target<'s> {
    Live(Arc<JavaThread>),
    /// It has not been started, or has ended.
    Dormant(Handle<'s>),
}

fn target_of<'s>(cx: &Context<'_, 's>, id: ThreadId) -> Result<Target<'s>> {
    let object = cx.ids.thread_object(cx.thread, id)?;
    Ok(inspect::live_thread(cx.thread, object)?.map_or(Target::Dormant(object), Target::Live))
}

fn name(cx: &mut Context, command: Name) -> Result<String> {
    Ok(inspect::thread_name(cx.thread, cx.ids.thread_object(cx.thread, command.thread)?)?)
}

fn thread_group(cx: &mut Context, command: ThreadGroup) -> Result<ThreadGroupId> {
    let group = inspect::thread_group(cx.thread, cx.ids.thread_object(cx.thread, command.thread)?)?;
    Ok(cx.ids.group_id(cx.thread, group))
}

fn suspend(cx: &mut Context, command: Suspend) -> Result<()> {
    let mut suspensions = cx.session.suspensions.lock();
    match target_of(cx, command.thread)? {
        Target::Dormant(object) => suspensions.suspend_dormant(cx.thread, object),
        Target::Live(target) => suspensions.suspend(cx.thread, &target),
    }
    drop(suspensions);
    cx.session.settle(cx.thread);
    Ok(())
}

/// It is answered under the lock, so that the thread's next event follows the reply.
fn resume(cx: &mut Context, command: Resume) -> Result<()> {
    let mut suspensions = cx.session.suspensions.lock();
    let target = target_of(cx, command.thread)?;
    cx.ids.release_fresh();
    match target {
        Target::Dormant(object) => suspensions.resume_dormant(cx.thread, object),
        Target::Live(target) => suspensions.resume(cx.thread, &target),
    }
    cx.answer::<Resume>(&());
    Ok(())
}

fn suspend_count(cx: &mut Context, command: SuspendCount) -> Result<i32> {
    let mut suspensions = cx.session.suspensions.lock();
    let count = match target_of(cx, command.thread)? {
        Target::Dormant(object) => suspensions.dormant_count(cx.thread, object),
        Target::Live(target) => suspensions.count(cx.thread, &target),
    };
    Ok(signed(count as usize))
}

fn status(cx: &mut Context, command: Status) -> Result<ThreadState> {
    use tool::Status::*;
    let object = cx.ids.thread_object(cx.thread, command.thread)?;
    let status = match inspect::thread_status(cx.thread, object)? {
        New => ThreadStatus::NotStarted,
        Runnable => ThreadStatus::Running,
        Sleeping => ThreadStatus::Sleeping,
        Waiting | TimedWaiting | Parked | TimedParked | Carrying => ThreadStatus::Wait,
        Blocked => ThreadStatus::Monitor,
        Terminated => ThreadStatus::Zombie,
    };
    // A thread that the program or an agent has suspended counts too.
    let mut suspensions = cx.session.suspensions.lock();
    let is_suspended = match target_of(cx, command.thread)? {
        Target::Live(target) => suspensions.count(cx.thread, &target) + target.suspend_count() > 0,
        Target::Dormant(object) => {
            inspect::awaits_first_run(cx.thread, object)?
                && suspensions.dormant_count(cx.thread, object) > 0
        }
    };
    let suspend_status =
        if is_suspended { SuspendStatus::Suspended } else { SuspendStatus::NotSuspended };
    Ok(ThreadState { status, suspend_status })
}

fn frame_count(cx: &mut Context, command: FrameCount) -> Result<i32> {
    let Some(target) = cx.suspended_if_begun(command.thread)? else { return Ok(0) };
    cx.with_stack(&target.thread, |_, stack| Ok(signed(stack.counter())))
}

fn frames(cx: &mut Context, command: Frames) -> Result<Vec<FrameInfo>> {
    let Some(target) = cx.suspended_if_begun(command.thread)? else {
        let wants_none = command.start == 0 && matches!(command.length, -1 | 0);
        return require(wants_none, ErrorCode::INVALID_INDEX).map(|()| Vec::new());
    };
    let ids = cx.ids;
    let start = unsigned(command.start, ErrorCode::INVALID_INDEX)?;
    cx.with_stack(&target.thread, |_, stack| {
        let left = stack.counter().checked_sub(start).ok_or(ErrorCode::INVALID_INDEX)?;
        let length = if command.length == -1 {
            left
        } else {
            unsigned(command.length, ErrorCode::INVALID_LENGTH)?
        };
        require(
            length <= left,
            if left == 0 { ErrorCode::INVALID_INDEX } else { ErrorCode::INVALID_LENGTH },
        )?;
        let frames =
            stack.frames().enumerate().skip(start).take(length).map(|(depth, frame)| FrameInfo {
                id: frame_id(target.generation, depth),
                location: ids.wire_location(frame.location()),
            });
        Ok(frames.collect())
    })
}

fn owned_monitors(cx: &mut Context, command: OwnedMonitors) -> Result<Vec<TaggedObject>> {
    let owned = owned_monitors_stack_depth_info(
        cx,
        OwnedMonitorsStackDepthInfo { thread: command.thread },
    )?;
    Ok(owned.into_iter().map(|owned| owned.monitor).collect())
}

fn owned_monitors_stack_depth_info(
    cx: &mut Context,
    command: OwnedMonitorsStackDepthInfo,
) -> Result<Vec<OwnedMonitor>> {
    let Some(target) = cx.suspended_if_begun(command.thread)? else { return Ok(Vec::new()) };
    let owned = cx.with_stack(&target.thread, |_, stack| Ok(stack.owned_monitors()))?;
    let describe = |(object, depth): (Handle, Option<usize>)| OwnedMonitor {
        monitor: cx.tagged(object),
        stack_depth: depth.map_or(-1, signed),
    };
    Ok(owned.into_iter().map(describe).collect())
}

fn current_contended_monitor(
    cx: &mut Context,
    command: CurrentContendedMonitor,
) -> Result<TaggedObject> {
    let target = cx.suspended_if_begun(command.thread)?;
    Ok(cx.tagged(target.and_then(|target| inspect::contended_monitor(cx.thread, &target.thread))))
}

fn stop(cx: &mut Context, command: Stop) -> Result<()> {
    let target = cx.ids.live_thread(cx.thread, command.thread)?;
    let throwable = cx.object(command.throwable)?;
    Category::Throwable.require(cx.thread, throwable)?;
    if target.is_virtual() {
        // One that is parked would get the exception much later, and inside the JDK's scheduling.
        cx.suspended(command.thread)?;
        cx.with_stack(&target, |_, stack| {
            require(stack.is_at_bytecode(), ErrorCode::OPAQUE_FRAME)
        })?;
    }
    Ok(tool::throw_in(cx.thread, &target, throwable)?)
}

/// Only the JDK's scheduler can wake a parked virtual thread. That may need a lock which a suspended
/// thread holds, so the reply does not wait for it.
fn interrupt(cx: &mut Context, command: Interrupt) -> Result<()> {
    let object = cx.ids.thread_object(cx.thread, command.thread)?;
    if !inspect::awaits_first_run(cx.thread, object)? {
        cx.ids.live_thread(cx.thread, command.thread)?;
    }
    inspect::interrupt(cx.thread, object)?;
    if inspect::is_virtual_thread(cx.thread, object)? {
        let object = Global::new(cx.thread, object);
        let wake = move |thread: &mut Thread| {
            if thread.object().is_none() || !tool::unpark_virtual(thread, object.handle(thread)) {
                tracing::warn!("an interrupted virtual thread could not be woken");
            }
        };
        tool::spawn_for_java(ACCESS, "JDWP Interrupt", wake)
            .map_err(|_| ErrorCode::OUT_OF_MEMORY)?;
    }
    Ok(())
}

fn force_early_return(cx: &mut Context, command: ForceEarlyReturn) -> Result<()> {
    let target = cx.suspended(command.thread)?;
    let value = cx.ids.value(cx.thread, command.value)?;
    cx.with_stack(&target.thread, |_, stack| Ok(stack.force_return(value)?))
}

fn is_virtual(cx: &mut Context, command: IsVirtual) -> Result<bool> {
    Ok(inspect::is_virtual_thread(cx.thread, cx.ids.thread_object(cx.thread, command.thread)?)?)
}
