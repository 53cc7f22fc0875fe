//! What a search through a replay needs besides events: an alarm, a cue at each bytecode, and writes to an array element.
//!
//! One callback, the *navigator*, receives every cue. It runs at a stop, and may suspend the thread. Traced frames run in
//! the stepping form. Frames deeper than the trace's depth run at full speed.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use fathom_classfile::Instruction;
use parking_lot::RwLock;

use super::interest::passes;
use super::{ClassFilter, stop};
use crate::code::Form;
use crate::heap::Value;
use crate::heap::births::{self, Birth};
use crate::model::Body;
use crate::replay::fork;
use crate::stack::{FrameRef, Location};
use crate::threads::{self, Operation, Stopped, Thread};

/// Which bytecodes give a cue.
#[derive(Clone)]
pub struct Trace {
    /// The birth of the followed thread's `java.lang.Thread`.
    pub followed: Option<Birth>,
    /// Whether the other threads are traced too.
    pub has_all_threads: bool,
    /// Frames at a greater depth counter than this are left out.
    pub depth: usize,
    /// The classes whose methods are traced.
    pub classes: ClassFilter,
}

/// What a traced frame is about to do.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Point {
    /// Run its first bytecode, or its native code.
    Entry,
    /// Run any other bytecode.
    Bytecode,
    /// Finish a bytecode that it has just resolved, which may have taken time.
    Resolved,
}

pub enum Cue {
    Alarm,
    Trace(Location, Point),
    /// The watched element is about to get this value from a bytecode.
    Store(Value),
    /// The native method on top has given the watched element this value.
    NativeStore(Value),
}

type Navigator = Box<dyn Fn(&mut Thread, Cue) + Send + Sync>;

static NAVIGATOR: OnceLock<Navigator> = OnceLock::new();
static TRACE: RwLock<Option<Trace>> = RwLock::new(None);
static IS_ON: AtomicBool = AtomicBool::new(false);

/// Only the first call counts.
pub fn install(navigator: Navigator) {
    NAVIGATOR.get_or_init(|| navigator);
}

pub fn cue(thread: &mut Thread, cue: Cue) {
    if let Some(navigator) = NAVIGATOR.get().filter(|_| !fork::is_fork()) {
        thread.scope(|thread| stop::at_event(thread, |thread| navigator(thread, cue)));
    }
}

#[inline]
pub fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

/// Starts, changes or ends the trace.
pub fn set(thread: &mut Thread, trace: Option<Trace>) {
    threads::stop_the_world(thread, Operation::Instrumentation, |world| {
        IS_ON.store(trace.is_some(), Relaxed);
        *TRACE.write() = trace;
        world.threads().into_iter().filter(|thread| !thread.is_hidden()).for_each(apply);
    });
}

/// Brings a thread's frames and calls under the trace, if that covers the thread.
pub fn apply(thread: Stopped) {
    let tools = thread.context().tools();
    let stack = &thread.context().stack;
    let trace = TRACE.read().clone();
    let followed = trace.as_ref().and_then(|trace| trace.followed);
    tools.is_followed.set(followed.is_some() && followed == thread.object().and_then(births::of));
    let trace = trace.filter(|trace| trace.has_all_threads || tools.is_followed.get());
    tools.is_traced.set(trace.is_some());
    tools.traces_calls.set(trace.as_ref().is_some_and(|trace| stack.counter() <= trace.depth));
    tools.update_request(thread);
    let Some(trace) = trace else { return };
    let calls = thread.frames().filter(|frame| frame.code().is_some());
    for frame in calls.skip(stack.counter().saturating_sub(trace.depth)) {
        stack.mark_for_deoptimisation(frame);
        if frame.body().is_some_and(|body| {
            body.code().is_some() && passes(&trace.classes, body.method().class())
        }) {
            frame.switch_to(Form::Stepping);
        }
    }
}

/// Whether a frame of this body is traced at this depth.
pub fn covers(thread: &Thread, body: &Body, depth: usize) -> bool {
    let is_within =
        |trace: &Trace| depth <= trace.depth && passes(&trace.classes, body.method().class());
    thread.context().tools().is_traced.get() && TRACE.read().as_ref().is_some_and(is_within)
}

/// The top frame has come to a point.
pub fn at_point(thread: &mut Thread, point: Point) {
    let frame = thread.top_frame();
    let location = frame.location().expect("a break frame is not traced");
    let depth = thread.context().stack.counter();
    if !covers(thread, location.body, depth) {
        return;
    }
    let is_deepest = TRACE.read().as_ref().is_some_and(|trace| trace.depth == depth);
    let tools = thread.context().tools();
    let traces_calls = !is_deepest || !is_at_call(frame);
    if tools.traces_calls.replace(traces_calls) != traces_calls {
        tools.update_request(thread.as_stopped());
    }
    cue(thread, Cue::Trace(location, point));
}

fn is_at_call(frame: FrameRef) -> bool {
    let instruction = frame.body().and_then(Body::flow).map(|flow| flow.instruction(frame.node()));
    matches!(instruction, Some(Instruction::Invoke(..) | Instruction::InvokeDynamic(_)))
}
