//! The interpreter.
//!
//! `execute` is the dispatch loop. It runs Java calls and returns without recursing, reaches no safepoint, and exits
//! with a [`Trap`] for anything that needs the VM. [`run`] then performs the pushes that the fast form has deferred,
//! and handles the trap. So at every safepoint each frame is in the middle of one bytecode, with that bytecode's
//! operands on its stack, and a tool may change the frame's form or pop it. A trap handler must therefore re-read the
//! top frame after a safepoint, and must not touch it once a tool has redirected the thread.

mod accesses;
pub(crate) mod allocate;
pub(crate) mod calls;
mod continuation;
mod execute;
mod faults;
pub(crate) mod native;
mod resolve;
mod returns;
pub(crate) mod ticks;
mod unwind;

pub(crate) use calls::call;
pub(crate) use continuation::resume;
use faults::Fault;
pub(crate) use native::{Arguments, Builtin};
pub(crate) use returns::abandon;

pub(crate) use crate::code::null_message;
use crate::compiled::transitions;
use crate::config::config;
use crate::instrument::raise;
use crate::model::Method;
use crate::model::dispatch::GuardedCall;
use crate::stack::FrameKey;
use crate::threads::{Request, Result, State, Thread};

/// Why the loop has returned to the VM. The top frame stands at the instruction that could not be completed.
#[derive(Clone, Copy)]
enum Trap {
    Halt,
    Probe,
    Poll,
    /// A backward jump is due for a sample.
    Loop,
    /// A backward jump is taken, and its tick has expired the budget.
    Expiry,
    /// Accesses are watched, and the next instruction may make one.
    Access,
    Resolve,
    Enter,
    Native,
    Foreign,
    Allocate,
    Throw,
    Lock,
    Return,
    /// The callee has no entry for the interpreter, the stack is full, or a request or a sample is due.
    Call(&'static Method),
    /// The receiver's implementation of this method has not been selected yet.
    Select(&'static Method),
    Fault(Fault),
    /// The receiver does not implement the call's interface.
    WrongReceiver(&'static GuardedCall),
}

/// How to go on at the top frame's instruction.
#[derive(Clone, Copy)]
pub(crate) enum Resume {
    /// Dispatch the instruction as usual, so that its probe fires.
    Arrive,
    /// Run the instruction, but skip its probe.
    Retry,
    /// Run this resolved operation once, because the instruction cannot be quickened yet.
    With(resolve::ResolvedOp),
}

/// Goes on after the top frame's instruction.
#[inline]
pub(crate) fn advance(thread: &Thread) -> Resume {
    let frame = thread.top_frame();
    frame.set_insn(frame.insn_pointer().wrapping_add(1));
    Resume::Arrive
}

#[inline]
pub(crate) fn is_redirected(thread: &Thread) -> bool {
    thread.context().stack.is_redirected.get()
}

#[inline]
pub(crate) fn is_unmounting(thread: &Thread) -> bool {
    thread.context().stack.is_unmounting()
}

/// Goes on from `outcome` until the frame `root` has returned, thrown, or been popped by a tool, or
/// the thread unmounts.
pub(crate) fn run(thread: &mut Thread, mut outcome: Result<Resume>, root: FrameKey) -> Result<()> {
    let counts_ticks = config().counts_ticks;
    let mut was_preempted = false;
    loop {
        let resume = loop {
            outcome = match outcome {
                _ if thread.context().stack.has_ended(root) => return outcome.map(drop),
                _ if is_redirected(thread) => match is_unmounting(thread) {
                    true => return Ok(()),
                    false => Ok(thread.scope(returns::follow_redirection)),
                },
                Ok(resume) => break resume,
                Err(thrown) => unwind::unwind(thread, thrown, root),
            };
        };
        let is_watching = counts_ticks && thread.control.is_requested(Request::WATCH_ACCESSES);
        was_preempted =
            is_watching && !was_preempted && accesses::before_instruction(thread, resume);
        if was_preempted {
            outcome = Ok(resume);
            continue;
        }
        thread.set_state(State::Java);
        let trap = match counts_ticks {
            true if thread.control.is_requested(Request::WATCH_ACCESSES) => {
                execute::execute::<true, true>(thread, resume)
            }
            true => execute::execute::<true, false>(thread, resume),
            false => execute::execute::<false, false>(thread, resume),
        };
        thread.set_state(State::Vm);
        outcome = match trap {
            Trap::Halt => return Ok(()),
            Trap::Access => Ok(Resume::Arrive),
            Trap::Native => native::run(thread),
            Trap::Call(callee) => calls::push(thread, callee),
            _ => {
                thread.top_frame().make_exact();
                match trap {
                    Trap::Loop => transitions::try_osr(thread),
                    _ => thread.scope(|thread| handle(thread, trap)),
                }
            }
        };
    }
}

fn handle(thread: &mut Thread, trap: Trap) -> Result<Resume> {
    // Keep the body alive: a trap handler may still read its code after a tool has popped or redefined the frame.
    thread.top_frame().body().inspect(|body| body.keep(thread));
    match trap {
        Trap::Halt | Trap::Access | Trap::Native | Trap::Call(_) | Trap::Loop => {
            unreachable!("these need no handles")
        }
        Trap::Probe => {
            let outcome = raise::at_probe(thread);
            thread.context().stack.pass_probe();
            outcome.map(|()| Resume::Retry)
        }
        Trap::Poll => poll(thread),
        Trap::Expiry => ticks::expire_at_target(thread),
        Trap::Resolve => resolve::resolve(thread),
        Trap::Enter => calls::enter(thread),
        Trap::Foreign => native::call_foreign(thread),
        Trap::Allocate => allocate::allocate(thread),
        Trap::Throw => Err(faults::throw_operand(thread)),
        Trap::Lock => calls::lock_operand(thread),
        Trap::Return => returns::return_operand(thread),
        Trap::Select(resolved) => calls::select(thread, resolved),
        Trap::WrongReceiver(call) => Err(faults::throw_wrong_receiver(thread, call)),
        Trap::Fault(fault) => Err(faults::throw(thread, fault)),
    }
}

pub(crate) fn poll(thread: &mut Thread) -> Result<Resume> {
    if thread.control.is_requested(Request::STOP) {
        raise::at_poll(thread);
    }
    if thread.control.is_requested(Request::THROW) && !is_redirected(thread) {
        thread.check_async_exception()?;
    }
    Ok(Resume::Retry)
}
