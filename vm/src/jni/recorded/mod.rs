//! The boundary with C in a recording and its replay.
//!
//! No C code runs in a replay. While recording, each call from C into the VM is logged with its arguments. A replay
//! keeps the native method's frame, and makes those calls again. What C computes, and what it does to the world
//! outside, never enters the log: only what it hands to Java does.

pub(crate) mod agents;
mod arguments;
mod names;
pub(crate) mod native_methods;

use std::ops::Range;

use linkme::distributed_slice;
use serde_bytes::ByteBuf;

pub use self::arguments::{Argument, Named, Plain};
pub use self::names::{Namespace, name, reference_from_c};
use super::{Transition, call_c};
use crate::heap::Obj;
use crate::replay::{self, Event, Mode, scheduler};
use crate::threads::{Env, State, Thread};

/// One of the VM's functions that C can call.
pub struct EntryPoint {
    /// Reads the arguments from the log, and calls the function.
    pub replay: fn(&mut Thread),
}

/// The log names an entry point by its index here.
#[distributed_slice]
#[allow(unsafe_code, reason = "the linker collects the entries")]
pub static ENTRY_POINTS: [EntryPoint];

/// Takes the baton and logs a call from C. False if the thread is not being recorded.
#[cold]
pub fn log_call<A: Argument>(thread: &mut Thread, entry: &EntryPoint, arguments: &A) -> bool {
    if thread.is_hidden() {
        return false;
    }
    if replay::is_logged(thread) {
        replay::refuse("a JNI call from a signal handler or a critical function");
        return false;
    }
    scheduler::take_baton(thread);
    let index = ENTRY_POINTS.element_offset(entry).expect("every entry point is listed");
    replay::write(thread, Event::CallFromC, &(index, arguments.save(thread)));
    true
}

pub fn replay_call<A: Argument>(thread: &mut Thread, call: fn(Env, A)) {
    let (_, saved): (usize, A::Saved) = replay::read(thread, Event::CallFromC);
    let arguments = A::restore(&saved, thread);
    let env = Env::of(thread);
    thread.while_safe(State::Native, || call(env, arguments));
}

/// Makes the calls that C code has made into the VM, until it has returned.
pub(super) fn replay_calls(thread: &mut Thread) {
    loop {
        scheduler::follow_switches(thread);
        let Some(index) = replay::peek::<usize>(Event::CallFromC) else { return };
        (ENTRY_POINTS[index].replay)(thread);
    }
}

/// A C function that is being called.
#[derive(Clone, Copy)]
pub struct Callee {
    pub address: usize,
    /// A hash of what is called with which arguments, by which a replay checks itself.
    pub fingerprint: u16,
}

/// [`call_c`] while the VM records or replays. A replay gives `None`, and has the result as its next input.
pub fn call<R>(
    thread: &mut Thread,
    transition: Transition,
    callee: Callee,
    call: impl FnOnce() -> R,
) -> Option<R> {
    let result = match replay::mode(thread) {
        Mode::Recording if transition == Transition::ToNative => {
            Some(scheduler::around_c(thread, callee.address, |thread| {
                call_c(thread, transition, call)
            }))
        }
        Mode::Live | Mode::Recording => Some(call_c(thread, transition, call)),
        Mode::Replaying => {
            replay_calls(thread);
            None
        }
        Mode::Inspecting => {
            native_methods::check_in_fork(thread);
            Some(call_c(thread, transition, call))
        }
    };
    replay::check(thread, Event::ReturnFromC, callee.fingerprint, "the call");
    result
}

/// Has a replay's array get the bytes that C has just written to this range of the recorded one.
#[inline]
pub fn array_written(thread: &Thread, array: Obj, range: Range<usize>) {
    if replay::is_logged(thread) {
        log_array(thread, array, range);
    }
}

fn log_array(thread: &Thread, array: Obj, range: Range<usize>) {
    const PIECE: usize = 1 << 20;
    let bytes = array.element_bytes().expect("C writes only to arrays of primitives");
    let (start, end) = replay::input(thread, Event::ArrayWrite, || (range.start, range.end));
    for offset in (start..end).step_by(PIECE) {
        let piece = bytes.part(offset..end.min(offset + PIECE)).expect("the range was checked");
        let logged = replay::input(thread, Event::ArrayWrite, || ByteBuf::from(piece.to_vec()));
        if replay::is_replay() {
            piece.write(0, &logged);
        }
    }
}

/// From the first byte in which the two differ to the last.
pub fn changed_range(before: &[u8], after: &[u8]) -> Range<usize> {
    let differences = || before.iter().zip(after).map(|(old, new)| old != new);
    if before == after {
        return 0..0;
    }
    let first = differences().position(|differs| differs).unwrap_or(0);
    first..differences().rposition(|differs| differs).map_or(first, |last| last + 1)
}
