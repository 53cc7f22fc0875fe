//! One stack made of two: the Java frames, with each run of C frames above the frame that called it.

use std::fmt;

use super::{BreakReason, FrameRef, Location};
use crate::code::Op;
use crate::platform::guard::{Faults, guarded};
use crate::platform::interrupt;
use crate::platform::unwind::{CodeAddress, Gate, MachineFrame, Trace};
use crate::threads::{Stopped, continuation, lifecycle};

/// A frame of any kind: it has a location, or a place in machine code, or else it is a break frame.
#[derive(Clone, Copy, Debug)]
pub struct MixedFrame {
    pub location: Option<Location>,
    pub break_reason: Option<BreakReason>,
    pub machine_code: Option<CodeAddress>,
    pub bytes: usize,
}

impl From<&MachineFrame> for MixedFrame {
    fn from(frame: &MachineFrame) -> Self {
        let machine_code = Some(frame.code);
        Self { location: None, break_reason: None, machine_code, bytes: frame.bytes }
    }
}

/// As a line of a report.
impl fmt::Display for MixedFrame {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (self.location, self.machine_code, self.break_reason) {
            (Some(location), ..) if location.bci.is_none() => {
                write!(formatter, "native  {location}")
            }
            (Some(location), ..) => write!(formatter, "Java    {location}"),
            (_, Some(code), _) if code.is_in_vm() => write!(formatter, "VM      {code}"),
            (_, Some(code), _) => write!(formatter, "C       {code}"),
            (.., Some(reason)) => write!(formatter, "break   {reason:?}"),
            _ => write!(formatter, "break   (damaged)"),
        }
    }
}

/// A frame of the Java stack, and the gate through which it would call C.
fn describe(frame: FrameRef) -> (MixedFrame, Option<Gate>) {
    let gate = frame.body().and_then(|body| match body.code() {
        None => Some(Gate::Jni(frame.base())),
        Some(_) => (frame.insn().real() == Op::LinkNative).then_some(Gate::Foreign),
    });
    let (location, break_reason) = (frame.location(), frame.break_reason());
    (MixedFrame { location, break_reason, machine_code: None, bytes: frame.size() }, gate)
}

/// Both stacks of one thread.
pub struct Snapshot {
    java: Vec<(MixedFrame, Option<Gate>)>,
    machine: Trace,
}

impl Snapshot {
    /// The calling thread's, whether or not it is attached.
    pub fn of_caller(thread: Option<&Stopped>) -> Self {
        let java = thread.into_iter().flat_map(Stopped::frames).map(describe).collect();
        let mut machine = Trace::new();
        machine.capture();
        Self { java, machine }
    }

    /// That of a thread which is held. It is disturbed only if it may have C frames.
    pub fn of_held(thread: &Stopped) -> Self {
        if lifecycle::current().is_some_and(|current| std::ptr::eq(current.as_ptr(), &**thread)) {
            return Self::of_caller(Some(thread));
        }
        let java = thread.frames().map(describe).collect();
        let mut snapshot = Self { java, machine: Trace::new() };
        let calls_c = |(frame, gate): &(MixedFrame, Option<Gate>)| match frame.location {
            Some(at) => gate.is_some() && crate::jdk::builtin(at.method()).is_none(),
            None => frame.break_reason == Some(BreakReason::Jni),
        };
        if snapshot.java.iter().any(calls_c)
            && let Some(os_thread) = continuation::os_thread_of(thread)
        {
            // SAFETY: a capture is fit for a signal handler.
            unsafe { interrupt::run_on(os_thread, &mut || snapshot.machine.capture()) };
        }
        snapshot
    }

    /// The innermost frames of a thread that will not stop, which it records itself.
    pub fn of_running(thread: &Stopped) -> Option<Self> {
        const MOST_FRAMES: usize = 1024;
        let (mut java, mut machine) = (Vec::with_capacity(MOST_FRAMES), Trace::new());
        let mut record = || {
            machine.capture();
            let walk = || java.extend(thread.frames().take(MOST_FRAMES).map(describe));
            // SAFETY: a walk holds nothing, and the list has room.
            unsafe { guarded(Faults::All, walk) };
        };
        // SAFETY: both lists have their room already.
        let has_run =
            unsafe { interrupt::run_on(continuation::os_thread_of(thread)?, &mut record) };
        has_run.then_some(Self { java, machine })
    }

    /// The program's own frames, innermost first.
    pub fn program_frames(&self) -> Vec<MixedFrame> {
        self.merge().1
    }

    /// Those, after the frames of the VM itself that are further in than all C code. One to a line.
    pub fn listing(&self) -> String {
        let (innermost, rest) = self.merge();
        let frames = innermost.iter().map(MixedFrame::from).chain(rest);
        frames.map(|frame| format!("  {frame}\n")).collect()
    }

    fn merge(&self) -> (&[MachineFrame], Vec<MixedFrame>) {
        let machine = self.machine.frames();
        let start_of_c = |end: usize| {
            machine[..end].iter().rposition(|frame| frame.code.is_in_vm()).map_or(0, |vm| vm + 1)
        };
        let mut gates = (0..machine.len()).filter(|&at| machine[at].gate.is_some()).peekable();
        let (mut merged, mut first_run) = (Vec::new(), None);
        let mut add_run = |merged: &mut Vec<MixedFrame>, end: usize| {
            first_run.get_or_insert(start_of_c(end));
            merged.extend(machine[start_of_c(end)..end].iter().map(MixedFrame::from));
        };
        for &(frame, gate) in &self.java {
            if let Some(end) = gates.next_if(|&at| machine[at].gate == gate) {
                add_run(&mut merged, end);
            }
            merged.push(frame);
        }
        // A thread that has attached itself began in C.
        if merged.last().is_some_and(|frame| frame.break_reason == Some(BreakReason::Jni)) {
            add_run(&mut merged, machine.len());
        }
        (&machine[..first_run.unwrap_or(machine.len())], merged)
    }
}
