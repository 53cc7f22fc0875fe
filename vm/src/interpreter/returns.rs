//! The slow paths of returning: with monitors to release, with tools to tell, by an exception, or forced by a tool.

#![expect(unsafe_code, reason = "it reads and writes frame slots")]

use fathom_classfile::{Instruction, Kind};

use super::faults::bytecode_of;
use super::{Resume, advance, is_redirected};
use crate::code::{Layout, Op};
use crate::heap::Value;
use crate::instrument::raise;
use crate::runtime::finalisation;
use crate::stack::Flags;
use crate::threads::{Exception, Result, Stopped, Thread, monitor};

pub(super) fn return_operand(thread: &mut Thread) -> Result<Resume> {
    let frame = thread.top_frame();
    let body = frame.body().expect("a break frame does not return");
    let method = body.method();
    let expected_locks = usize::from(body.is_synchronized());
    if frame.has(Flags::HOLDS_LOCKS) && monitor::count_of(thread, frame.key()) != expected_locks {
        return Err(thread.throw_bare(Exception::IllegalMonitorState));
    }
    if frame.insn().real() == Op::ReturnConstructed
        && let Some(object) = frame.receiver(thread)
    {
        raise::hidden_from_steps(thread, |thread| finalisation::register(thread, object))?;
        if is_redirected(thread) {
            return Ok(Resume::Retry);
        }
    }
    let value = match method.result_kind() {
        Kind::Void => Value::Void,
        Kind::Boolean => Value::Boolean(frame.operand_bits(1) & 1 != 0),
        kind => frame.operand_value(thread, kind.slots(), kind),
    };
    Ok(return_value(thread, value))
}

pub(super) fn return_value(thread: &mut Thread, value: Value) -> Resume {
    if thread.top_frame().has(Flags::WATCHED) {
        raise::frame_ending(thread, Some(value));
        if is_redirected(thread) {
            return Resume::Retry;
        }
    }
    return_bits(thread, value.to_bits(thread))
}

/// Ends the top frame and gives its caller the result, with no safepoint.
#[inline(always)]
pub(super) fn return_bits(thread: &Thread, bits: u64) -> Resume {
    let frame = thread.top_frame();
    let result = frame.base() as *mut u64;
    let returns_to_rust = frame.has(Flags::RETURNS_TO_RUST);
    pop(thread, thread.as_stopped());
    // SAFETY: a caller has room for a result where its arguments were.
    unsafe { result.write(bits) };
    if returns_to_rust { Resume::Retry } else { advance(thread) }
}

/// Ends the top frame, whose method has thrown.
pub(super) fn return_abruptly(thread: &mut Thread) {
    if thread.top_frame().has(Flags::WATCHED) {
        thread.scope(|thread| raise::frame_ending(thread, None));
        if is_redirected(thread) {
            return;
        }
    }
    // The argument slots become the caller's operands again, but the callee may have overwritten them.
    pop(thread, thread.as_stopped());
    let caller = thread.top_frame();
    for slot in (caller.insn().a..caller.insn().b).step_by(Layout::SLOT as usize) {
        // SAFETY: these are the operands of the caller's call. A break frame has none.
        unsafe { caller.slot(slot).write(0) };
    }
}

#[inline(always)]
fn pop(current: &Thread, owner: Stopped) {
    let stack = &owner.context().stack;
    let frame = stack.top().expect("there is a frame to end");
    if frame.has(Flags::HOLDS_LOCKS) {
        monitor::exit_all(current, owner, Some(frame.key()));
    }
    if frame.has(Flags::WATCHED) {
        raise::frame_ended(owner, frame);
    }
    stack.set_top(Some(stack.pop(frame)));
}

/// Drops the top frame of a stopped thread, so that its caller, a Java frame, makes the call again.
pub fn abandon(current: &Thread, owner: Stopped) {
    let stack = &owner.context().stack;
    let frame = stack.top().expect("there is a frame to drop");
    let mut index = 0;
    for kind in frame.body().into_iter().flat_map(|body| body.method().argument_kinds()) {
        if kind == Kind::Reference && frame.local(current, index, kind).is_none() {
            // SAFETY: the slot is an argument, which the method has reused for something else.
            unsafe { (frame.base() as *mut u64).add(index.into()).write(0) };
        }
        index += kind.slots();
    }
    pop(current, owner);
    stack.is_redirected.set(true);
}

/// Continues after a tool's frame pop or forced return. The interrupted operation and any exception are dropped.
pub(super) fn follow_redirection(thread: &mut Thread) -> Resume {
    thread.context().stack.is_redirected.set(false);
    thread.context().exception.clear();
    let again = if raise::arrives_again(thread) { Resume::Arrive } else { Resume::Retry };
    raise::take_forced_result(thread).map_or(again, |value| return_value(thread, value))
}

/// Completes an allocation or an `instanceof` that the loop has left to the VM.
pub(super) fn complete_with(thread: &Thread, result: Value) -> Resume {
    use Instruction::{InstanceOf, New, NewArray, NewMultiArray, NewRefArray};
    let frame = thread.top_frame();
    assert!(matches!(
        (bytecode_of(frame), result.kind()),
        (New(_) | NewArray(_) | NewRefArray(_) | NewMultiArray(..), Kind::Reference)
            | (InstanceOf(_), Kind::Int)
    ));
    // SAFETY: in every form, slot `a` of these instructions takes a result of this kind.
    unsafe { frame.slot(frame.insn().a).write(result.to_bits(thread)) };
    advance(thread)
}
