//! The transitions between the interpreter and compiled code: calls in both directions, on-stack replacement
//! and deoptimisation.
//!
//! Compiled code covers only the common paths. For an exception, a probe that hits or an uncommon trap it calls
//! [`deoptimise`], and the interpreter finishes its frames.

use std::ptr;
use std::ptr::NonNull;

use super::Unit;
use crate::code::Form;
use crate::config::{Crossing, config};
use crate::instrument::raise::hidden_from_steps;
use crate::interpreter::{Resume, advance, allocate, calls, is_redirected, is_unmounting, run};
use crate::model::{Class, Method};
use crate::platform::machine_code;
use crate::stack::depth::Checkpoint;
use crate::stack::{Flags, FrameRef, Site, depth};
use crate::threads::{JavaThread, Request, Result, State, Thread};
use crate::{compiled, heap};

/// Why compiled code is handing over its frames.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum DeoptReason {
    /// The bytecode is to be run from its start. It may have to throw, or to wait.
    Check,
    /// Likewise, and the compiler left it out because it had never run.
    Unreached,
    /// Likewise, for a receiver whose class the profile had not shown.
    OtherReceiver,
    Probe,
    /// A probe on a field that was not resolved, so that its event filters were not known.
    UnresolvedProbe,
    /// The call has ended, and the frames have been marked or it has thrown.
    AfterCall,
    /// Likewise for a call into the VM, whose bytecode is run again.
    AfterSafepoint,
    /// Likewise for a poll on the way to the head of a loop.
    AfterPoll,
}

/// What compiled code says as it deoptimises. It is passed in one register.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct DeoptRequest {
    pub why: DeoptReason,
    /// The unit's frames by the compiler's count, which owes nothing to the chain of sites.
    pub frames: u32,
}

impl DeoptRequest {
    pub fn bits(self) -> u64 {
        self.why as u64 | u64::from(self.frames) << u32::BITS
    }
}

/// The thread of compiled code.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Caller(NonNull<JavaThread>);

impl Caller {
    #[inline(always)]
    pub fn token(self) -> Thread {
        // SAFETY: only compiled code makes this value, and the token that entered that code is not in use.
        unsafe { Thread::from_raw(self.0) }
    }

    /// Runs `work` as a safepoint of the frames that end at `header`.
    #[inline(always)]
    fn in_vm(
        self,
        header: usize,
        depth: usize,
        work: impl FnOnce(&mut Thread) -> Result<u64>,
    ) -> u64 {
        let mut thread = self.token();
        // SAFETY: compiled code passes its innermost header.
        unsafe { thread.context().stack.set_position(header, depth) };
        thread.context().stack.note_call_from_machine_code();
        thread.set_state(State::Vm);
        depth::verify_tier(&thread.as_stopped());
        if config().deoptimise_every.is_some_and(|period| {
            u64::from(thread.next_identity_hash()).is_multiple_of(period.get())
        }) {
            thread.context().stack.mark_for_deoptimisation(thread.top_frame());
        }
        let outcome = work(&mut thread);
        depth::verify_return_to_compiled(&thread.as_stopped(), depth);
        thread.set_state(State::Java);
        thread.context().stack.update_deopt_watermark_after(&outcome);
        outcome.unwrap_or(0)
    }
}

/// Runs a compiled method for the top frame, whose arguments start at `base`.
#[inline]
pub(crate) fn call(
    thread: &mut Thread,
    code: usize,
    method: &'static Method,
    base: usize,
) -> Result<u64> {
    depth::verify_tier(&thread.as_stopped());
    let (caller, depth) = thread.context().stack.position();
    thread.control.reset_call_limit(thread.context().stack.limit());
    thread.set_state(State::Java);
    let raw = thread.as_raw().as_ptr() as usize;
    let method = ptr::from_ref(method) as usize;
    // SAFETY: the code was compiled for this method.
    let enter = || unsafe { machine_code::enter(base, caller, depth, method, raw, code) };
    let bits = thread.context().stack.activating(enter);
    thread.set_state(State::Vm);
    // Machine code does not store the counter as it returns. This erases no drift, since the VM
    // has checked the counter each time that it went back to that code.
    if !is_redirected(thread) {
        // SAFETY: the callee has ended.
        unsafe { thread.context().stack.set_position(caller, depth) };
    }
    thread.context().stack.update_deopt_watermark();
    thread.check_exception().map(|()| bits)
}

/// The top frame is about to jump backwards, and has done so often.
pub(crate) fn in_loop(thread: &mut Thread) -> Result<Resume> {
    let frame = thread.top_frame();
    let (code, insn) = (frame.code().expect("a break frame has no loops"), frame.insn());
    let entry = compiled::sample_loop(thread, code.body, frame.node(), insn);
    let is_watched =
        code.form == Form::Stepping || thread.control.is_requested(Request::WATCH_CALLS);
    let Some(entry) = entry.filter(|_| !is_watched && !is_redirected(thread)) else {
        return Ok(Resume::Retry);
    };
    depth::verify(&thread.as_stopped(), Checkpoint::Tier);
    depth::inject_miscount(&thread.as_stopped(), Crossing::Osr);
    let base = frame.base();
    // The compiled loop counts the frame that it takes over.
    let depth = thread.context().stack.counter() - 1;
    let raw = thread.as_raw().as_ptr() as usize;
    thread.control.reset_call_limit(thread.context().stack.limit());
    thread.set_state(State::Java);
    // SAFETY: the code was compiled for this place, and the frame is exact.
    let enter = || unsafe { machine_code::enter(base, 0, depth, 0, raw, entry) };
    let arrives = thread.context().stack.activating(enter) != 0;
    thread.set_state(State::Vm);
    thread.check_exception().map(|()| if arrives { Resume::Arrive } else { Resume::Retry })
}

machine_code::with_thread!(interpret_callee, interpret);

/// What compiled code calls for a method that has no machine code, or when it may not go on itself.
///
/// It does not poll: until the callee has a frame, the collector does not know all of its arguments.
extern "C" fn interpret(
    base: usize,
    caller: usize,
    depth: usize,
    method: &'static Method,
    thread: Caller,
) -> u64 {
    thread.in_vm(caller, depth, |thread| {
        depth::inject_miscount(&thread.as_stopped(), Crossing::Call);
        compiled::count_calls(thread, method, 1);
        calls::run_interpreted(thread, method, base)
    })
}

pub extern "C" fn poll(thread: Caller, header: usize, depth: usize) {
    thread.in_vm(header, depth, |thread| thread.scope(crate::interpreter::poll).map(|_| 0));
}

pub extern "C" fn allocate(
    thread: Caller,
    header: usize,
    depth: usize,
    class: &'static Class,
) -> u64 {
    thread.in_vm(header, depth, |thread| {
        thread.scope(|thread| {
            allocate::new_object(thread, class).map(|object| object.get(thread).address() as u64)
        })
    })
}

pub extern "C" fn refill_buffer(thread: Caller, header: usize, depth: usize) {
    thread.in_vm(header, depth, |thread| {
        thread.scope(|thread| hidden_from_steps(thread, heap::refill_buffer)).map(|()| 0)
    });
}

/// Gives the frames that start at `base` to the interpreter.
///
/// For a method, it runs them to their end and gives the result. For a loop that was entered from the
/// interpreter, it only tells that interpreter whether to go on as on arriving.
pub extern "C" fn deoptimise(
    caller: Caller,
    base: usize,
    depth: usize,
    site: &'static Site,
    DeoptRequest { why, frames }: DeoptRequest,
    result: u64,
    unit: &'static Unit,
) -> u64 {
    let thread = &mut caller.token();
    if is_unmounting(thread) {
        return 0;
    }
    thread.context().stack.note_call_from_machine_code();
    thread.set_state(State::Vm);
    let (stack, header) = (&thread.context().stack, base + site.header_offset as usize);
    if !is_redirected(thread) {
        // SAFETY: that is the innermost header. After a call it has its site already, or has been changed.
        unsafe {
            stack.set_position(header, depth + frames as usize);
            if !matches!(
                why,
                DeoptReason::AfterCall | DeoptReason::AfterSafepoint | DeoptReason::AfterPoll
            ) {
                FrameRef::leave_site(header, site);
            }
        }
    }
    depth::inject_miscount(&thread.as_stopped(), Crossing::Deoptimisation);
    if why == DeoptReason::Probe {
        stack.arrive_at_probe(base);
    }
    let top = stack.top().filter(|top| top.base() >= base);
    stack.finish_deoptimisation(base, top);
    let outcome = match top {
        Some(top) if !is_redirected(thread) => resumption(thread, top, why, result),
        _ => Ok(Resume::Retry),
    };
    depth::verify(&thread.as_stopped(), Checkpoint::Tier);
    if matches!(
        why,
        DeoptReason::Unreached | DeoptReason::OtherReceiver | DeoptReason::UnresolvedProbe
    ) {
        unit.count_uncommon_trap();
    }
    if unit.is_osr() {
        return matches!(outcome, Ok(Resume::Arrive)).into();
    }
    let root =
        std::iter::successors(top, |frame| frame.caller()).find(|frame| frame.base() == base);
    let outcome = root.map_or(Ok(()), |root| {
        root.set(Flags::RETURNS_TO_RUST);
        run(thread, outcome, root.key())
    });
    depth::verify_return_to_compiled(&thread.as_stopped(), depth);
    thread.context().stack.update_deopt_watermark_after(&outcome);
    thread.set_state(State::Java);
    // SAFETY: a result replaces the arguments.
    unsafe { (base as *const u64).read() }
}

fn resumption(thread: &Thread, top: FrameRef, why: DeoptReason, result: u64) -> Result<Resume> {
    match why {
        DeoptReason::Check | DeoptReason::Unreached => Ok(Resume::Retry),
        DeoptReason::OtherReceiver => {
            let class = calls::receiver_of_call(thread).class();
            top.body().inspect(|body| body.forms.profile.missed_receiver(top.insn().bci, class));
            Ok(Resume::Retry)
        }
        DeoptReason::Probe | DeoptReason::UnresolvedProbe => Ok(Resume::Arrive),
        DeoptReason::AfterSafepoint => thread.check_exception().map(|()| Resume::Retry),
        DeoptReason::AfterPoll => thread.check_exception().map(|()| Resume::Arrive),
        DeoptReason::AfterCall => {
            thread.check_exception()?;
            // SAFETY: the result of a call goes where its arguments were.
            unsafe { top.slot(top.insn().a).write(result) };
            Ok(advance(thread))
        }
    }
}
