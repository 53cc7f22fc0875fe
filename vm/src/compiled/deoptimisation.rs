//! Deoptimisation: compiled code hands its frames to the interpreter, which finishes them.
//!
//! Compiled code covers only the common paths. It deoptimises for a failed check, an unexpected exception,
//! a probe that hits, or an uncommon trap. Its frames already have the interpreter's layout, so nothing is copied.

#![expect(unsafe_code, reason = "it enters machine code, and is entered from it")]

use std::iter;

use super::transitions::{Caller, FrameBase};
use super::{CompiledMethod, cache};
use crate::config::Crossing;
use crate::interpreter::{Resume, advance, calls, is_redirected, is_unmounting, run};
use crate::stack::depth::{self, Occasion};
use crate::stack::{Flags, FrameRef, Site};
use crate::threads::{Result, State, Thread};

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum DeoptReason {
    /// The bytecode or the prologue may have to throw or to block. The interpreter runs it from its start.
    Check,
    /// An uncommon trap: the profile had not seen this bytecode, this direction of a branch or null at this cast.
    /// Or a folded value has changed.
    Unreached,
    /// An uncommon trap: the receiver's class was not in the profile.
    OtherReceiver,
    /// An uncommon trap: a probe is on a field that was unresolved, so its event filters were unknown.
    UnresolvedProbe,
    /// A probe has passed its event filters.
    Probe,
    /// A call has thrown, or the frames were marked during it.
    AfterCall,
    /// Like `AfterCall`, at a call that had never thrown. Its exceptions count towards a recompilation.
    AfterNonThrowingCall,
    /// Like `AfterCall`, after a call into the VM. The interpreter runs the bytecode again.
    AfterSafepoint,
    /// Like `AfterCall`, after the poll on a loop's back edge, or in the prologue of an entry after a call.
    AfterPoll,
}

impl DeoptReason {
    fn is_uncommon_trap(self) -> bool {
        matches!(self, Self::Unreached | Self::OtherReceiver | Self::UnresolvedProbe)
    }

    /// Whether the innermost header has been given its site already. A tool may have changed it since.
    fn follows_call(self) -> bool {
        matches!(
            self,
            Self::AfterCall | Self::AfterNonThrowingCall | Self::AfterSafepoint | Self::AfterPoll
        )
    }
}

/// The constants of one deoptimisation exit, which are passed in one register.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct DeoptRequest {
    pub reason: DeoptReason,
    /// The code's frames as the compiler has counted them. For the sake of the depth check, this is
    /// independent of the chain of sites.
    pub frames: u32,
}

impl DeoptRequest {
    pub fn bits(self) -> u64 {
        self.reason as u64 | u64::from(self.frames) << u32::BITS
    }
}

/// Hands the frames from `base` on to the interpreter. `result` is that of the call that has just ended.
///
/// For a method, it runs them to their end and returns the result. A loop's code has the interpreter
/// below it, so for that it only returns whether the interpreter is to go on with [`Resume::Arrive`].
///
/// # Safety
/// Only `compiled`'s machine code calls this, with one of its own sites and the frames stored for it.
pub unsafe extern "C" fn deoptimise(
    caller: Caller,
    base: FrameBase,
    depth: usize,
    site: &'static Site,
    DeoptRequest { reason, frames }: DeoptRequest,
    result: u64,
    compiled: &CompiledMethod,
) -> u64 {
    let thread = &mut caller.token();
    if is_unmounting(thread) {
        return 0;
    }
    let base = base.address();
    thread.context().stack.note_call_from_machine_code();
    thread.set_state(State::Vm);
    let stack = &thread.context().stack;
    if !is_redirected(thread) {
        let header = base + site.header_offset as usize;
        // SAFETY: the site describes the innermost frame, so this is its header.
        unsafe {
            stack.set_position(header, depth + frames as usize);
            if !reason.follows_call() {
                FrameRef::leave_site(header, site);
            }
        }
    }
    depth::inject_miscount(&thread.as_stopped(), Crossing::Deoptimisation);
    if reason == DeoptReason::Probe {
        stack.arrive_at_probe(base);
    }
    let top = stack.top().filter(|top| top.base() >= base);
    stack.finish_deoptimisation(base, top);
    let outcome = match top {
        Some(top) if !is_redirected(thread) => resumption(thread, top, reason, result),
        _ => Ok(Resume::Retry),
    };
    depth::verify(&thread.as_stopped(), Occasion::Tier);
    if reason.is_uncommon_trap() {
        cache::count_uncommon_trap(compiled);
    } else if reason == DeoptReason::AfterNonThrowingCall && outcome.is_err() {
        cache::count_unexpected_exception(compiled);
    }
    if compiled.is_for_loop() {
        return matches!(outcome, Ok(Resume::Arrive)).into();
    }
    let root = iter::successors(top, |frame| frame.caller()).find(|frame| frame.base() == base);
    let outcome = root.map_or(Ok(()), |root| {
        root.set(Flags::RETURNS_TO_RUST);
        run(thread, outcome, root.key())
    });
    depth::verify_return_to_compiled(&thread.as_stopped(), depth);
    thread.context().stack.update_deopt_watermark_after(&outcome);
    thread.set_state(State::Java);
    // SAFETY: the slot is in the thread's stack. A method leaves its result in its first local.
    unsafe { (base as *const u64).read() }
}

/// How the interpreter is to go on in the top frame.
fn resumption(thread: &Thread, top: FrameRef, reason: DeoptReason, result: u64) -> Result<Resume> {
    match reason {
        DeoptReason::Check | DeoptReason::Unreached => Ok(Resume::Retry),
        DeoptReason::OtherReceiver => {
            let class = calls::receiver_of_call(thread).class();
            top.body().inspect(|body| body.forms.profile.missed_receiver(top.insn().bci, class));
            Ok(Resume::Retry)
        }
        DeoptReason::Probe | DeoptReason::UnresolvedProbe => Ok(Resume::Arrive),
        DeoptReason::AfterSafepoint => thread.check_exception().map(|()| Resume::Retry),
        DeoptReason::AfterPoll => thread.check_exception().map(|()| Resume::Arrive),
        DeoptReason::AfterCall | DeoptReason::AfterNonThrowingCall => {
            thread.check_exception()?;
            // SAFETY: the frame is at a call or an allocation, whose operand `a` is the slot for the result.
            unsafe { top.slot(top.insn().a).write(result) };
            Ok(advance(thread))
        }
    }
}
