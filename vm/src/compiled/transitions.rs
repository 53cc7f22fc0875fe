//! The transitions between the VM and compiled code: entering it, and the state change when it calls back.
//!
//! Compiled code carries its frames' addresses and the depth counter in registers. The types here wrap
//! those raw values, and Rust code cannot make them, so holding one proves that compiled code passed it.

#![expect(unsafe_code, reason = "it enters machine code, and is entered from it")]

use std::ptr::{self, NonNull};

use super::sampling;
use crate::code::{Code, Form};
use crate::config::{Crossing, config};
use crate::interpreter::{Resume, advance, calls, is_redirected};
use crate::model::Method;
use crate::platform::machine_code;
use crate::replay::fork;
use crate::stack::depth::{self, Occasion};
use crate::stack::{Entry, Flags, FrameRef};
use crate::threads::{JavaThread, Request, Result, State, Thread};

/// The thread that runs the calling compiled code.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Caller(NonNull<JavaThread>);

/// The address of a frame's first local.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct FrameBase(usize);

/// The address of the innermost frame's header.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct TopHeader(usize);

/// How compiled code is called: with the callee's first local, the caller's header, the depth, the callee, and copies of
/// the first two locals, which spare it two loads. It returns the result's bits. An OSR entry reads only the base and the
/// depth. That of a loop returns whether the interpreter is to go on with [`Resume::Arrive`].
pub type EntryPoint = extern "C" fn(FrameBase, TopHeader, usize, &'static Method, u64, u64) -> u64;

impl FrameBase {
    pub(crate) fn address(self) -> usize {
        self.0
    }
}

impl TopHeader {
    pub(super) fn address(self) -> usize {
        self.0
    }
}

impl Caller {
    #[inline(always)]
    pub fn token(self) -> Thread {
        // SAFETY: only compiled code makes this value, and the token that entered that code is unused
        // until it returns.
        unsafe { Thread::from_raw(self.0) }
    }

    /// Runs `work` in the VM, where it may reach a safepoint. If it throws, the caller is left to find the exception pending.
    #[inline(always)]
    pub(super) fn in_vm(
        self,
        header: TopHeader,
        depth: usize,
        work: impl FnOnce(&mut Thread) -> Result<u64>,
    ) -> u64 {
        let mut thread = self.token();
        // SAFETY: compiled code passes its innermost header.
        unsafe { thread.context().stack.set_position(header.0, depth) };
        thread.context().stack.note_call_from_machine_code();
        thread.set_state(State::Vm);
        depth::verify_tier(&thread.as_stopped());
        if is_stress_deoptimisation_due(&thread) {
            thread.context().stack.mark_for_deoptimisation(thread.top_frame());
        }
        let outcome = work(&mut thread);
        thread.return_to_compiled(depth, outcome)
    }
}

impl Thread {
    /// Leaves the VM for the compiled code that has called it at this depth, and gives the word to return.
    #[inline(always)]
    pub(super) fn return_to_compiled(&self, depth: usize, outcome: Result<u64>) -> u64 {
        depth::verify_return_to_compiled(&self.as_stopped(), depth);
        self.set_state(State::Java);
        self.context().stack.update_deopt_watermark_after(&outcome);
        self.context().stack.note_return_to_machine_code();
        outcome.unwrap_or(0)
    }
}

#[inline(always)]
fn is_stress_deoptimisation_due(thread: &Thread) -> bool {
    let is_drawn = |period| u64::from(thread.next_random()).is_multiple_of(period);
    config().deoptimise_every.is_some_and(|period| is_drawn(period.get()))
}

/// Calls `code`, the compiled code of `method`, from the top frame. The arguments start at `base`.
///
/// # Safety
/// `code` was the method's entry point after the thread's last safepoint, and the arguments are in place.
#[inline]
pub(crate) unsafe fn call(
    thread: &mut Thread,
    code: usize,
    method: &'static Method,
    base: usize,
) -> Result<u64> {
    depth::verify_tier(&thread.as_stopped());
    let (caller, depth) = thread.context().stack.position();
    let method = ptr::from_ref(method) as usize;
    // SAFETY: promised by the caller.
    unsafe { run_to_end(thread, Start { entry: Entry::Call, code, method, base, caller, depth }) }
}

/// What an [`EntryPoint`] is entered with.
#[derive(Clone, Copy)]
struct Start {
    entry: Entry,
    code: usize,
    method: usize,
    base: usize,
    /// The stack's position below the frame at `base`. Compiled code counts that frame itself.
    caller: usize,
    depth: usize,
}

impl Start {
    #[inline(always)]
    fn replacing(thread: &Thread, top: FrameRef, code: usize) -> Self {
        depth::inject_miscount(&thread.as_stopped(), Crossing::Osr);
        let depth = thread.context().stack.counter() - 1;
        Self {
            entry: Entry::Osr,
            code,
            method: 0,
            base: top.base(),
            caller: top.caller_address(),
            depth,
        }
    }
}

/// Runs code that ends its frame.
///
/// # Safety
/// As for [`enter`].
#[inline(always)]
unsafe fn run_to_end(thread: &mut Thread, start: Start) -> Result<u64> {
    // SAFETY: promised by the caller.
    let bits = unsafe { enter(thread, start) };
    // Compiled code does not store the counter as it returns. Restoring it hides no miscount, because
    // the VM has checked the counter on every return to that code.
    if !is_redirected(thread) {
        // SAFETY: the frame has ended.
        unsafe { thread.context().stack.set_position(start.caller, start.depth) };
    }
    thread.context().stack.update_deopt_watermark();
    thread.check_exception().map(|()| bits)
}

/// # Safety
/// `code` was an entry point after the thread's last safepoint, and the slots from `base` on hold what it expects.
#[inline(always)]
unsafe fn enter(thread: &mut Thread, start: Start) -> u64 {
    let Start { entry, code, method, base, caller, depth } = start;
    debug_assert!(!fork::is_fork(), "the parent may have freed the code");
    thread.control.reset_call_limit(thread.context().stack.limit());
    thread.set_state(State::Java);
    let raw = thread.as_raw().as_ptr() as usize;
    // SAFETY: promised by the caller.
    let enter = || unsafe { machine_code::enter(base, caller, depth, method, raw, code) };
    let bits = thread.context().stack.activating(entry, enter);
    thread.set_state(State::Vm);
    bits
}

/// Samples the backward jump that the top frame is at. If the loop has been compiled, the frame goes on
/// in that code (on-stack replacement) until it deoptimises.
pub(crate) fn try_osr(thread: &mut Thread) -> Result<Resume> {
    let frame = thread.top_frame();
    let code = frame.code().expect("a break frame has no loops");
    let entry = sampling::sample_loop(thread, code.body, frame.node(), frame.insn());
    let Some(entry) = entry.filter(|_| may_replace(thread, code)) else {
        return Ok(Resume::Retry);
    };
    depth::verify(&thread.as_stopped(), Occasion::Tier);
    let start = Start::replacing(thread, frame, entry);
    // SAFETY: the code was compiled for this jump, and all the frame's values are in their slots.
    let arrives = unsafe { enter(thread, start) } != 0;
    thread.check_exception().map(|()| if arrives { Resume::Arrive } else { Resume::Retry })
}

/// Samples the call that the top frame is at, which has returned. If what follows it has been compiled, that code runs
/// until the frame has ended, and the result replaces the frame's arguments.
#[inline]
pub(crate) fn try_osr_after_call(thread: &mut Thread) -> Option<Result<()>> {
    let frame = thread.top_frame();
    let code = frame.code().expect("a break frame is not resumed");
    let entry = sampling::sample_return(thread, code.body, frame.node())?;
    if frame.has(Flags::WATCHED) || !may_replace(thread, code) {
        return None;
    }
    frame.make_exact();
    // The code deoptimises to this position if its prologue fails.
    advance(thread);
    depth::verify_tier(&thread.as_stopped());
    let start = Start::replacing(thread, frame, entry);
    // SAFETY: the code was compiled for this call, and all the frame's values are in their slots.
    let outcome = unsafe { run_to_end(thread, start) };
    Some(outcome.map(|bits| {
        if !is_redirected(thread) {
            // SAFETY: a caller has room for a result where its arguments were.
            unsafe { (start.base as *mut u64).write(bits) };
        }
    }))
}

#[inline(always)]
fn may_replace(thread: &Thread, code: &Code) -> bool {
    code.form != Form::Stepping
        && !thread.control.is_requested(Request::INTERPRET)
        && !is_redirected(thread)
}

machine_code::with_thread! {
    /// The [`EntryPoint`] of a method that has no compiled code. It reads all arguments from the frame, and ignores the
    /// two that also come in registers. A prologue that fails calls it too.
    fn interpret_callee(FrameBase, TopHeader, usize, &'static Method) -> u64 = interpret
}

/// It must not poll: until the callee has a frame, the collector cannot find all of its arguments.
extern "C" fn interpret(
    base: FrameBase,
    caller: TopHeader,
    depth: usize,
    method: &'static Method,
    thread: Caller,
) -> u64 {
    thread.in_vm(caller, depth, |thread| {
        depth::inject_miscount(&thread.as_stopped(), Crossing::Call);
        sampling::count_calls(thread, method, 1);
        calls::run_interpreted(thread, method, base.0)
    })
}
