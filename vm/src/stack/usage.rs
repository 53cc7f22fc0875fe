//! `-XX:+PrintStackUsage`: how deep each thread has gone, and what calls and crossings cost.
//!
//! A measured thread has a standing request, so all its calls take the slow path, which comes here.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{BreakReason, FrameKey, FrameRef, describe};
use crate::config::config;
use crate::platform::registers;
use crate::threads::Thread;

/// The records of all measured threads, including those that have ended.
static RECORDS: Mutex<Vec<Arc<Mutex<Record>>>> = Mutex::new(Vec::new());

#[derive(Default)]
pub struct Usage(OnceCell<Arc<Mutex<Record>>>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Crossing {
    JavaCall,
    NativeCall,
    Break(BreakReason),
}

/// Sizes in bytes.
#[derive(Clone, Copy, Default)]
struct Tally {
    count: usize,
    java: usize,
    c: usize,
}

impl Tally {
    fn add(&mut self, other: Tally) {
        self.count += other.count;
        self.java += other.java;
        self.c += other.c;
    }
}

#[derive(Default)]
struct Record {
    name: String,
    most_frames: usize,
    most_java_bytes: usize,
    most_c_bytes: usize,
    /// The break frames, outermost first, each with the C stack's pointer when it was made.
    breaks: Vec<(FrameKey, usize)>,
    costs: BTreeMap<Crossing, Tally>,
}

impl Record {
    fn count(&mut self, crossing: Crossing, java: usize, c: usize) {
        self.costs.entry(crossing).or_default().add(Tally { count: 1, java, c });
    }

    fn note_break(&mut self, frame: FrameRef, reason: BreakReason, pointer: usize) {
        let outer = std::iter::successors(frame.caller(), |frame| frame.caller())
            .find(|frame| frame.code().is_none())
            .map(FrameRef::key);
        self.breaks.truncate(self.breaks.partition_point(|&(key, _)| Some(key) <= outer));
        if let Some(&(_, before)) = self.breaks.last() {
            self.count(Crossing::Break(reason), frame.size(), before.saturating_sub(pointer));
        }
        self.breaks.push((frame.key(), pointer));
    }
}

impl Usage {
    pub fn relocate(&self, relocation: super::Relocation) {
        if let Some(record) = self.0.get() {
            record.lock().breaks.iter_mut().for_each(|(key, _)| relocation.apply(key));
        }
    }
}

/// Takes note of the frame that has just been pushed.
#[cold]
pub fn note_call(thread: &Thread) {
    let context = thread.context();
    let frame = thread.top_frame();
    let pointer = registers::stack_pointer();
    let record = context.stack_usage.0.get_or_init(|| {
        let record = Arc::default();
        RECORDS.lock().push(Arc::clone(&record));
        record
    });
    let mut record = record.lock();
    if let Some(caller) = frame.caller()
        && let Some(reason) = caller.break_reason()
    {
        record.note_break(caller, reason, pointer);
        if caller.caller().is_none() {
            record.name = describe::thread_name(&thread.as_stopped());
        }
    }
    let is_native = frame.body().is_some_and(|body| body.code().is_none());
    record.count(
        if is_native { Crossing::NativeCall } else { Crossing::JavaCall },
        frame.size(),
        0,
    );
    let c_bytes = record.breaks.first().map_or(0, |&(_, start)| start.saturating_sub(pointer));
    record.most_c_bytes = record.most_c_bytes.max(c_bytes);
    record.most_java_bytes = record.most_java_bytes.max(frame.end() - context.stack.memory.start());
    record.most_frames = record.most_frames.max(context.stack.counter());
}

impl fmt::Display for Crossing {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::JavaCall => write!(formatter, "frame of a Java method"),
            Self::NativeCall => write!(formatter, "frame of a native method"),
            Self::Break(BreakReason::Jni) => write!(formatter, "Java to C to Java"),
            Self::Break(reason) => write!(formatter, "Java to the VM to Java ({reason:?})"),
        }
    }
}

/// Prints the figures, if that was asked for.
pub fn print() {
    if !config().print_stack_usage {
        return;
    }
    let mut costs = BTreeMap::<Crossing, Tally>::new();
    crate::error_line!("stack usage, at its deepest:");
    for record in RECORDS.lock().iter() {
        let Record { name, most_frames, most_java_bytes, most_c_bytes, costs: own, .. } =
            &*record.lock();
        crate::error_line!(
            "  thread {name}: {most_frames} frames, {most_java_bytes} bytes of Java stack, {most_c_bytes} bytes of C stack"
        );
        own.iter().for_each(|(&crossing, &tally)| costs.entry(crossing).or_default().add(tally));
    }
    crate::error_line!("stack usage of each crossing, on average:");
    for (crossing, Tally { count, java, c }) in costs {
        let java = java / count;
        let c = c / count;
        crate::error_line!(
            "  {crossing}: {count} times, {java} bytes of Java stack, {c} bytes of C stack"
        );
    }
}
