//! Merges a thread's Java stack and C stack into one list, with each run of C frames above the frame that called it.

#![expect(unsafe_code, reason = "it is at the boundary with C")]

use std::fmt;

use crate::code::Op;
use crate::platform::guard::{Faults, guarded};
use crate::platform::interrupt;
use crate::platform::symbols::Symbols;
use crate::platform::unwind::{CallStub, CodeAddress, MachineFrame, Trace};
use crate::runtime::upcalls;
use crate::stack::{BreakReason, FrameRef, Location};
use crate::threads::{Stopped, continuation, lifecycle};

/// A frame of any kind: it has a location, or a place in machine code, or else it is a break frame.
#[derive(Clone, Copy, Debug)]
pub struct MixedFrame {
    /// For the frame of a Java or native method: the method, and the place in it.
    pub location: Option<Location>,
    /// For a break frame: why Java was called.
    pub break_reason: Option<BreakReason>,
    /// For a frame of C code or of the VM: the instruction that it is at.
    pub machine_code: Option<CodeAddress>,
    /// The frame's size on its stack.
    pub bytes: usize,
}

impl From<&MachineFrame> for MixedFrame {
    fn from(frame: &MachineFrame) -> Self {
        let machine_code = Some(frame.code);
        Self { location: None, break_reason: None, machine_code, bytes: frame.bytes }
    }
}

impl MixedFrame {
    /// As a line of a report, with `describe` to name machine code.
    fn line<D: fmt::Display>(&self, describe: impl Fn(CodeAddress) -> D) -> impl fmt::Display {
        fmt::from_fn(move |formatter| match (self.location, self.machine_code, self.break_reason) {
            (Some(location), ..) if location.bci.is_none() => {
                write!(formatter, "native  {location}")
            }
            (Some(location), ..) => write!(formatter, "Java    {location}"),
            (_, Some(code), _) if code.is_in_vm() => {
                write!(formatter, "VM      {}", describe(code))
            }
            (_, Some(code), _) => write!(formatter, "C       {}", describe(code)),
            (.., Some(reason)) => write!(formatter, "break   {reason:?}"),
            _ => write!(formatter, "break   (damaged)"),
        })
    }
}

impl fmt::Display for MixedFrame {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.line(|code| code).fmt(formatter)
    }
}

/// What the two stacks are merged into.
pub(super) trait Merged: for<'m> From<&'m MachineFrame> {
    /// Whether it is the break frame at which C has called Java.
    fn is_call_from_c(&self) -> bool;
}

impl Merged for MixedFrame {
    fn is_call_from_c(&self) -> bool {
        self.break_reason == Some(BreakReason::Jni)
    }
}

/// The call stub through which a frame of the Java stack would call C.
pub(super) fn stub_of(frame: FrameRef) -> Option<CallStub> {
    match frame.body()?.code() {
        None => Some(CallStub::Jni(frame.base())),
        Some(_) => {
            let is_placed = frame.code()?.contains(frame.insn_pointer());
            (is_placed && frame.insn().real() == Op::LinkNative).then_some(CallStub::Foreign)
        }
    }
}

fn describe(frame: FrameRef) -> (MixedFrame, Option<CallStub>) {
    let stub = stub_of(frame);
    let location = frame.location();
    let break_reason = frame.break_reason();
    (MixedFrame { location, break_reason, machine_code: None, bytes: frame.size() }, stub)
}

/// Both stacks of one thread.
pub struct Snapshot {
    java: Vec<(MixedFrame, Option<CallStub>)>,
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

    /// The stacks of a held thread. It is interrupted by a signal only if it may have C frames.
    pub fn of_held(thread: &Stopped) -> Self {
        if lifecycle::current().is_some_and(|current| std::ptr::eq(current.as_ptr(), &**thread)) {
            return Self::of_caller(Some(thread));
        }
        let java = thread.frames().map(describe).collect();
        let mut snapshot = Self { java, machine: Trace::new() };
        let calls_c = |(frame, stub): &(MixedFrame, Option<CallStub>)| match frame.location {
            Some(at) => stub.is_some() && (upcalls::get().builtin)(at.method()).is_none(),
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
        let mut java = Vec::with_capacity(MOST_FRAMES);
        let mut machine = Trace::new();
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
        let mut frames = Vec::new();
        merge(self.java.iter().copied(), self.machine.frames(), |frame| frames.push(frame));
        frames
    }

    /// One line for each frame: first the VM's own frames that lie inside all C code, and then the program's.
    pub fn listing(&self) -> String {
        let machine = self.machine.frames();
        let innermost = merge(self.java.iter().copied(), machine, drop);
        let frames = machine[..innermost].iter().map(MixedFrame::from).chain(self.program_frames());
        frames.map(|frame| format!("  {frame}\n")).collect()
    }
}

/// Shows `visit` the lines of the calling thread's [listing](Snapshot::listing). It is fit for a signal
/// handler, and ends early where a stack cannot be read.
pub(crate) fn each_line(thread: Option<&Stopped>, mut visit: impl FnMut(&dyn fmt::Display)) {
    let mut trace = Trace::new();
    trace.capture();
    let machine = trace.frames();
    let symbols = Symbols::look_up(machine.iter().map(|frame| frame.code));
    let mut show = |frame: MixedFrame| visit(&frame.line(|code| symbols.describe(code)));
    let java = || thread.into_iter().flat_map(Stopped::frames).map(describe);
    // SAFETY: a walk holds nothing.
    let innermost = unsafe { guarded(Faults::All, || merge(java(), machine, drop)) };
    machine[..innermost.unwrap_or(machine.len())].iter().map(MixedFrame::from).for_each(&mut show);
    // SAFETY: as above.
    unsafe { guarded(Faults::All, || merge(java(), machine, &mut show)) };
}

/// Shows `visit` the program's frames, and gives the number of machine frames that are further in.
pub(super) fn merge<F: Merged>(
    java: impl Iterator<Item = (F, Option<CallStub>)>,
    machine: &[MachineFrame],
    mut visit: impl FnMut(F),
) -> usize {
    let mut first_run = None;
    let mut run_up_to = |end: usize| {
        let start =
            machine[..end].iter().rposition(|frame| frame.code.is_in_vm()).map_or(0, |vm| vm + 1);
        first_run.get_or_insert(start);
        machine[start..end].iter().map(F::from)
    };
    let mut stubs = (0..machine.len()).filter(|&at| machine[at].stub.is_some()).peekable();
    let mut begins_in_c = false;
    for (frame, stub) in java {
        if let Some(end) = stubs.next_if(|&at| machine[at].stub == stub) {
            run_up_to(end).for_each(&mut visit);
        }
        begins_in_c = frame.is_call_from_c();
        visit(frame);
    }
    // A thread that has attached itself began in C.
    if begins_in_c {
        run_up_to(machine.len()).for_each(&mut visit);
    }
    first_run.unwrap_or(machine.len())
}
