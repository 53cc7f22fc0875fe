//! Resuming the frames of a continuation that has been thawed.
//!
//! Freezing has deoptimised them all. They are resumed one by one, innermost first, so that each can go back to
//! compiled code when its callee returns.

use super::{Resume, advance, calls, is_redirected, is_unmounting, returns, run};
use crate::compiled::transitions;
use crate::heap::Value;
use crate::stack::Flags;
use crate::threads::monitor::Resumed;
use crate::threads::{Result, Thread, monitor};

/// Runs the thread until its outermost frame ends, or it unmounts again.
pub fn resume(thread: &mut Thread) -> Result<()> {
    let root = thread.context().stack.outermost_call().key();
    let mut outcome = interpret_top_frame(thread, |thread| thread.scope(finish_blocking));
    while !is_unmounting(thread) && !thread.context().stack.has_ended(root) {
        outcome = match outcome {
            Ok(()) if !is_redirected(thread) => transitions::try_osr_after_call(thread)
                .unwrap_or_else(|| interpret_top_frame(thread, |thread| Ok(advance(thread)))),
            _ => interpret_top_frame(thread, |_| outcome.map(|()| Resume::Retry)),
        };
    }
    outcome
}

/// Goes on as `first` says, until the frame that is on top now has ended.
fn interpret_top_frame(
    thread: &mut Thread,
    first: impl FnOnce(&mut Thread) -> Result<Resume>,
) -> Result<()> {
    let frame = thread.top_frame();
    frame.set(Flags::RETURNS_TO_RUST);
    let key = frame.key();
    let outcome = first(thread);
    run(thread, outcome, key)
}

/// Completes what the thread unmounted for.
fn finish_blocking(thread: &mut Thread) -> Result<Resume> {
    Ok(match monitor::resume(thread)? {
        Some(Resumed::Enter(object)) => return calls::after_lock(thread, object),
        Some(Resumed::Wait) if thread.context().stack.is_unmounting() => Resume::Retry,
        Some(Resumed::Wait) => returns::return_value(thread, Value::Void),
        // `Continuation.doYield` gives zero when it has yielded.
        None => returns::return_value(thread, Value::Int(0)),
    })
}
