//! Resuming the frames of a continuation that has been thawed.

use super::{Resume, calls, returns, run};
use crate::heap::Value;
use crate::stack::Flags;
use crate::threads::monitor::Resumed;
use crate::threads::{Result, Thread, monitor};

/// Runs the thread until its outermost frame ends, or it unmounts again.
pub fn resume(thread: &mut Thread) -> Result<()> {
    let root = thread.context().stack.outermost_call();
    root.set(Flags::RETURNS_TO_RUST);
    let outcome = thread.scope(finish_blocking);
    run(thread, outcome, root.key())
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
