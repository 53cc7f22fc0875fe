//! The vendor commands: what JDWP forbids or cannot express.

use fathom_protocol::commands::fathom::*;
use fathom_protocol::{
    CancelOutcome, CompiledFrameCounts, FrameKind, InvokeState, MixedFrame, Modifier, StackDepth,
    ThreadId, Waiting,
};
use fathom_vm::tool::{self, Blocker, BreakReason, State, Stop, inspect};

use super::context::{Context, signed};
use super::handlers::Handlers;
use super::invoke::Invoke;
use crate::jdwp::refusal::Result;
use crate::jdwp::requests::condition;

pub(super) fn register(handlers: &mut Handlers) {
    handlers.add(depth);
    handlers.add(mixed_stack);
    handlers.add_deferred(invoke_paused);
    handlers.add(cancel_invoke);
    handlers.add(invoke_status);
    handlers.add(add_condition);
    handlers.add(compiled_frames);
    handlers.add(monitor_owner);
}

fn depth(cx: &mut Context, command: Depth) -> Result<StackDepth> {
    let target = cx.suspended(command.thread)?;
    cx.with_stack(&target.thread, |_, stack| {
        Ok(StackDepth { counter: signed(stack.counter()), walk: signed(stack.walked_depth()) })
    })
}

fn compiled_frames(cx: &mut Context, command: CompiledFrames) -> Result<CompiledFrameCounts> {
    let target = cx.suspended(command.thread)?;
    let frames = cx.with_stack(&target.thread, |_, stack| Ok(stack.compiled_frames()))?;
    Ok(CompiledFrameCounts {
        compiled: signed(frames.compiled as usize),
        inlined: signed(frames.inlined as usize),
    })
}

fn mixed_stack(cx: &mut Context, command: MixedStack) -> Result<Vec<MixedFrame>> {
    let target = cx.suspended(command.thread)?;
    let frames = cx.with_stack(&target.thread, |_, stack| Ok(stack.mixed()))?;
    let describe = |frame: tool::MixedFrame| MixedFrame {
        kind: match (frame.location, frame.break_reason) {
            (Some(location), _) if location.method().is_native() => FrameKind::NativeMethod,
            (Some(_), _) => FrameKind::Java,
            (None, Some(_)) => FrameKind::Break,
            (None, None) => FrameKind::C,
        },
        location: frame.location.map(|location| cx.ids.wire_location(location)),
        text: match frame.machine_code {
            Some(code) => code.to_string(),
            None => frame.break_reason.map(reason_text).unwrap_or_default().into(),
        },
        bytes: signed(frame.bytes),
    };
    Ok(frames.into_iter().map(describe).collect())
}

fn reason_text(reason: BreakReason) -> &'static str {
    match reason {
        BreakReason::Vm => "call from the VM",
        BreakReason::Main => "main",
        BreakReason::ClassLoading => "class loading",
        BreakReason::ClassInitialiser => "class initialiser",
        BreakReason::Linking => "linking",
        BreakReason::ThreadStart => "thread start",
        BreakReason::Reflection => "reflection",
        BreakReason::Jni => "JNI call",
        BreakReason::Invoke => "debugger's invoke",
    }
}

fn invoke_paused(cx: &mut Context, command: InvokePaused) -> Result<()> {
    let InvokePaused { thread, kind, class, object, method, arguments, options } = command;
    Invoke { thread, kind, class, object, method, arguments, options }
        .start(cx, Stop::AtEventOrPaused)
}

fn cancel_invoke(cx: &mut Context, command: CancelInvoke) -> Result<CancelOutcome> {
    let target = cx.ids.live_thread(cx.thread, command.thread)?;
    match tool::cancel_invoke(cx.thread, &target) {
        Ok(()) => Ok(CancelOutcome::Cancelled),
        Err(tool::Error::InNativeCode) => Ok(CancelOutcome::InNativeCode),
        Err(tool::Error::NoInvoke) => Ok(CancelOutcome::NoInvoke),
        Err(error) => Err(error.into()),
    }
}

/// The thread need not be suspended: it is held just long enough for one consistent answer.
fn invoke_status(cx: &mut Context, command: InvokeStatus) -> Result<InvokeState> {
    let ids = cx.ids;
    let target = cx.ids.live_thread(cx.thread, command.thread)?;
    cx.with_stack(&target, |thread, stack| {
        let level = stack.invoke_level();
        let wait = inspect::wait_of(thread, &target).filter(|_| level > 0);
        let waiting = match wait.as_ref().map(|wait| wait.blocker) {
            Some(Blocker::MonitorEnter) => Waiting::MonitorEnter,
            Some(Blocker::ObjectWait) => Waiting::ObjectWait,
            Some(Blocker::Park) => Waiting::Parked,
            Some(Blocker::Sleep) => Waiting::Sleeping,
            Some(Blocker::ClassInitialisation) => Waiting::ClassInitialisation,
            None if level > 0 && target.state() == State::Native => Waiting::Native,
            None | Some(Blocker::Internal) => Waiting::NotWaiting,
        };
        let (lock, owner) = wait.map_or((None, None), |wait| (wait.lock, wait.owner));
        Ok(InvokeState {
            level: signed(level),
            waiting,
            lock: ids.tagged(thread, lock),
            owner: ids.thread_id(thread, owner),
        })
    })
}

fn add_condition(cx: &mut Context, command: AddCondition) -> Result<()> {
    let AddCondition { request, location, terms } = command;
    let condition = condition::resolve(cx.ids, cx.thread, location, terms.clone())?;
    cx.session.requests.add_condition(
        cx.thread,
        request,
        condition,
        Modifier::Condition { location, terms },
    )
}

fn monitor_owner(cx: &mut Context, command: MonitorOwner) -> Result<ThreadId> {
    let owner = inspect::monitor_owner(cx.thread, cx.object(command.object)?);
    Ok(owner
        .filter(|owner| !owner.is_hidden())
        .and_then(|owner| cx.id_of_thread(&owner))
        .unwrap_or_default())
}
