//! Entering methods: from the VM or C code, and the slow path of a call from Java.

#![expect(unsafe_code, reason = "it reads and writes frame slots")]

use fathom_classfile::Kind;

use super::{Resume, accesses, advance, is_redirected, is_unmounting, native, poll, run, ticks};
use crate::code::{Code, Form, Layout, Op};
use crate::compiled;
use crate::compiled::transitions;
use crate::config::config;
use crate::heap::{Handle, Obj, Value};
use crate::instrument::{element_watch, probes, raise};
use crate::loading::redefine::uncommitted;
use crate::loading::{dynamic, select};
use crate::model::{Intrinsic, Method};
use crate::replay::{self, Mode};
use crate::stack::depth::Occasion;
use crate::stack::{BreakReason, Flags, FrameRef, depth};
use crate::threads::{Exception, Request, Result, Thread, monitor};

/// The one way to call Java from outside. It runs exactly this method, above a break frame.
///
/// A receiver is the first argument. The caller has initialised the class and checked the arguments.
pub fn call(
    thread: &mut Thread,
    reason: BreakReason,
    method: &'static Method,
    arguments: &[Value],
) -> Result<Value> {
    thread.check_native_stack()?;
    if replay::vm_mode() == Mode::Recording && !replay::is_logged(thread) {
        replay::refuse(format_args!("a call of '{method}' by a tool"));
    }
    if uncommitted::bars(thread, method) {
        thread.scope(|thread| uncommitted::wait(thread, method))?;
    }
    if reason == BreakReason::Jni && element_watch::is_on() {
        element_watch::after_native_code(thread);
    }
    let _mode = crate::platform::registers::JavaFloatMode::enter();
    let stack = &thread.context().stack;
    let Some(break_frame) = stack.push_break(reason, usize::from(method.argument_slots()) + 1)
    else {
        return Err(thread.throw_stack_overflow());
    };
    let base = break_frame.slot(Layout::operand(0));
    let mut slots = 0;
    for argument in arguments {
        assert!(slots < method.argument_slots(), "too many arguments for {method}");
        // SAFETY: the break frame has room for the arguments.
        unsafe { base.add(slots.into()).write(argument.to_bits(thread)) };
        slots += argument.kind().slots();
    }
    assert_eq!(slots, method.argument_slots(), "wrong arguments for {method}");

    // A pending frame pop or forced return applies to the outer frames, and not to this call.
    let redirection =
        stack.is_redirected.replace(false).then(|| stack.take_marks_above(break_frame));
    let outcome = match method.entry.preferred() {
        // SAFETY: this is the method's entry point, and the arguments have just been written.
        Some(code) => unsafe { transitions::call(thread, code, method, base as usize) },
        None => {
            compiled::count_calls(thread, method, 1);
            run_interpreted(thread, method, base as usize)
        }
    };
    // A thread unmounts only from its continuation's outermost call, and must leave its frames in place.
    if is_unmounting(thread) {
        return Ok(Value::Void);
    }
    let stack = &thread.context().stack;
    if let Some(marks) = redirection {
        stack.is_redirected.set(true);
        stack.restore_marks(marks);
    }
    stack.pop_break(break_frame);
    depth::verify(&thread.as_stopped(), Occasion::JavaReturn);
    // SAFETY: no safepoint has passed since the result was returned.
    outcome.map(|bits| unsafe { Value::from_bits(thread, method.result_kind(), bits) })
}

/// Interprets a call that the top frame, which is compiled or a break frame, makes.
#[inline(always)]
pub(crate) fn run_interpreted(
    thread: &mut Thread,
    method: &'static Method,
    base: usize,
) -> Result<u64> {
    thread.check_native_stack()?;
    let frame = push_frame(thread, method, base)?;
    frame.set(Flags::RETURNS_TO_RUST);
    let root = frame.key();
    let is_native = frame.insn().op() == Op::Native;
    let outcome = if is_native { native::run(thread) } else { Ok(Resume::Arrive) };
    run(thread, outcome, root)?;
    // SAFETY: a result replaces the arguments.
    Ok(unsafe { (base as *const u64).read() })
}

/// Starts a call of the top frame's, whose arguments lie from `base` on.
#[inline(always)]
fn push_frame(thread: &mut Thread, method: &'static Method, base: usize) -> Result<FrameRef> {
    let code = code_for_call(thread, method, base)?;
    let stack = &thread.context().stack;
    if base + code.layout.size as usize > stack.limit() {
        return Err(thread.throw_stack_overflow());
    }
    thread.control.reset_call_limit(stack.limit());
    // SAFETY: the frame fits, and the caller has pushed its arguments.
    let frame = unsafe { stack.push_on_top(base, code) };
    frame.set_insn(code.first());
    stack.set_top(Some(frame));
    if thread.control.is_requested(Request::MEASURE_CALLS) {
        crate::stack::usage::note_call(thread);
    }
    Ok(frame)
}

/// The code that a call on this thread is to run. It reaches a safepoint only to throw.
#[inline(always)]
fn code_for_call(
    thread: &mut Thread,
    method: &'static Method,
    base: usize,
) -> Result<&'static Code> {
    let code = match method.entry.get() {
        Some(code) => code,
        None if Intrinsic::of(method).is_some() => return through_handle(thread, method, base),
        None => link(thread, method)?,
    };
    let is_watched = thread.control.is_requested(Request::WATCH_CALLS);
    Ok(if is_watched { probes::for_watched_call(thread, code) } else { code })
}

/// The JDK's interpreter of lambda forms calls `invokeBasic` through a `MemberName`. That method has
/// no frame, since it takes any arguments: they go straight to the receiver's lambda form.
#[cold]
fn through_handle(
    thread: &mut Thread,
    intrinsic: &'static Method,
    base: usize,
) -> Result<&'static Code> {
    // Only bytecode may call it: reflection and JNI would pass the arguments in an array.
    let is_from_java = thread.top_frame().code().is_some();
    let entry = (is_from_java && Intrinsic::of(intrinsic) == Some(Intrinsic::InvokeBasic))
        // SAFETY: the first argument is the receiver, which the caller has found not to be null.
        .then(|| dynamic::entry_of(unsafe { Obj::at_nonzero((base as *const usize).read()) }));
    match entry.flatten() {
        Some(entry) => code_for_call(thread, entry, base),
        None => Err(thread.throw(
            Exception::UnsupportedOperation,
            format_args!("MethodHandle.{} cannot be invoked reflectively", intrinsic.name()),
        )),
    }
}

#[cold]
fn link(thread: &mut Thread, method: &'static Method) -> Result<&'static Code> {
    if method.access().is_abstract() {
        return Err(thread.throw(Exception::AbstractMethod, format_args!("'{method}'")));
    }
    let body = thread.scope(|_| method.body());
    if let Err(problem) = body.analyse() {
        return Err(thread.throw(Exception::Verify, format_args!("{problem} in '{method}'")));
    }
    let code = probes::probed_code(body).unwrap_or_else(|| body.form(Form::Fast));
    if !uncommitted::exists() {
        method.entry.set(code);
    }
    Ok(code)
}

pub(crate) fn receiver_of_call(thread: &Thread) -> Obj<'_> {
    let frame = thread.top_frame();
    // SAFETY: the loop has found a receiver there, and the collector keeps it current.
    unsafe { Obj::at_nonzero(frame.slot(frame.insn().a).read() as usize) }
}

pub(super) fn select(thread: &mut Thread, resolved: &'static Method) -> Result<Resume> {
    let selected = select::select(thread, receiver_of_call(thread).class(), resolved)?;
    push(thread, selected)
}

pub(super) fn push(thread: &mut Thread, callee: &'static Method) -> Result<Resume> {
    if thread.control.is_requested(Request::POLL) {
        return thread.scope(poll);
    }
    if uncommitted::bars(thread, callee) {
        return thread.scope(|thread| uncommitted::wait(thread, callee)).map(|()| Resume::Retry);
    }
    let caller = thread.top_frame();
    if callee.access().is_abstract() && caller.insn().real() == Op::CallVirtual {
        // SAFETY: a virtual call keeps the method that it has resolved to.
        select::select(thread, receiver_of_call(thread).class(), unsafe {
            caller.insn().data_as()
        })?;
    }
    let insn = caller.insn();
    if insn.is_sample_due() {
        let selects = matches!(
            insn.real(),
            Op::CallVirtual | Op::CallInterface | Op::CallGuarded | Op::LinkVirtual
        );
        let receiver = selects.then(|| receiver_of_call(thread).class());
        compiled::sample_call(
            thread,
            caller.body().expect("the caller is a Java frame"),
            insn,
            callee,
            receiver,
        );
    }
    let result = caller.slot(insn.a);
    let Some(code) =
        callee.entry.preferred().filter(|_| !thread.control.is_requested(Request::INTERPRET))
    else {
        return push_frame(thread, callee, result as usize).map(|_| Resume::Arrive);
    };
    // SAFETY: this is the callee's entry point, and the arguments start where the result goes.
    let bits = unsafe { transitions::call(thread, code, callee, result as usize) }?;
    if is_redirected(thread) {
        return Ok(Resume::Retry);
    }
    // SAFETY: a result replaces the arguments.
    unsafe { result.write(bits) };
    Ok(advance(thread))
}

/// The prologue of a method that is synchronised or carries probes, or whose tick expires the budget.
pub(super) fn enter(thread: &mut Thread) -> Result<Resume> {
    if config().counts_ticks {
        ticks::count_entry(thread)?;
        if is_redirected(thread) {
            return Ok(Resume::Retry);
        }
    }
    let frame = thread.top_frame();
    let body = frame.body().expect("a break frame has no prologue");
    let method = body.method();
    if !body.is_synchronized() {
        return after_prologue(thread);
    }
    let object = frame.receiver_on_entry(thread).unwrap_or_else(|| thread.mirror(method.class()));
    if thread.control.is_requested(Request::WATCH_ACCESSES) {
        accesses::before_prologue(thread, object);
    }
    lock(thread, object)
}

fn after_prologue(thread: &mut Thread) -> Result<Resume> {
    let resume = advance(thread);
    if thread.top_frame().code().is_some_and(|code| code.form == Form::Fast) {
        return Ok(resume);
    }
    raise::at_entry(thread).map(|()| Resume::Retry)
}

pub(super) fn lock_operand(thread: &mut Thread) -> Result<Resume> {
    let object = thread.top_frame().operand_value(thread, 1, Kind::Reference);
    let object = object.object().expect("the loop has ruled out null");
    lock(thread, object)
}

fn lock(thread: &mut Thread, object: Handle) -> Result<Resume> {
    monitor::enter(thread, object, Some(thread.top_frame().key()))?;
    after_lock(thread, object)
}

/// Goes on from the `monitorenter` or the prologue that has tried to enter this monitor.
pub(super) fn after_lock(thread: &mut Thread, object: Handle) -> Result<Resume> {
    if is_redirected(thread) {
        if !is_unmounting(thread) {
            monitor::try_exit(thread, object.get(thread));
        }
        return Ok(Resume::Retry);
    }
    let frame = thread.top_frame();
    frame.set(Flags::HOLDS_LOCKS);
    if frame.insn().real() == Op::Enter { after_prologue(thread) } else { Ok(advance(thread)) }
}
