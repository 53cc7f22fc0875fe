//! A running thread's Java and C frames, which it records itself in a signal handler. So a sample falls on any
//! instruction, and not on the next safepoint.
//!
//! The handler may meet a frame that is being changed. So it reads under a guard, and stores only numbers, which at
//! worst name the wrong method or none. It touches no thread-local, since in `libjvm.so` that can call `malloc`.

#![expect(unsafe_code, reason = "it is at the boundary with C")]

use super::mixed_stack::{Merged, merge, stub_of};
use crate::compiled::scope_map::{self, MethodKey};
use crate::platform::fixed_vec::FixedVec;
use crate::platform::guard::{Faults, guarded};
use crate::platform::interrupt;
use crate::platform::unwind::{CallStub, CodeAddress, MachineFrame, Trace};
use crate::stack::{BreakReason, Call};
use crate::threads::{JavaThread, State};

/// A deeper stack loses its outer frames.
const MOST_FRAMES: usize = 2048;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum SampledFrame {
    Method(MethodKey),
    C(CodeAddress),
    Break(BreakReason),
    /// The VM's own code, such as the collector or the compiler.
    Vm,
    /// The frames that were left out of a deep stack.
    Truncated,
}

impl From<&MachineFrame> for SampledFrame {
    fn from(frame: &MachineFrame) -> Self {
        Self::C(frame.code)
    }
}

impl Merged for SampledFrame {
    fn is_call_from_c(&self) -> bool {
        *self == Self::Break(BreakReason::Jni)
    }
}

/// Buffers for one sample. They are allocated in advance, since a signal handler cannot allocate.
pub struct StackSample {
    machine: Trace,
    /// An address in each frame of the machine code that is running, innermost first.
    compiled: FixedVec<usize>,
    /// The callers of those frames, from the walk of the Java stack.
    walked: FixedVec<(SampledFrame, Option<CallStub>)>,
}

impl StackSample {
    pub fn new() -> Self {
        Self {
            machine: Trace::new(),
            compiled: FixedVec::with_capacity(MOST_FRAMES),
            walked: FixedVec::with_capacity(MOST_FRAMES),
        }
    }

    /// The frames of a platform thread, or of what is mounted on it, innermost first. `None` if it has ended, or its stack could not be read.
    pub fn take(&mut self, thread: &JavaThread, os_thread: i32) -> Option<Vec<SampledFrame>> {
        let mut state = None;
        let mut record = || state = self.record(thread);
        // SAFETY: the lists have their room already, and the unwinder takes no lock that the thread could be holding.
        unsafe { interrupt::run_on(os_thread, &mut record) };
        let is_in_vm = matches!(state?, State::Vm | State::Blocked);
        let mut frames = Vec::from_iter(is_in_vm.then_some(SampledFrame::Vm));
        let compiled = self.compiled.iter().flat_map(|&address| scope_map::methods_at(address));
        frames.extend(compiled.map(SampledFrame::Method));
        if self.compiled.len() < MOST_FRAMES {
            merge(self.walked.iter().copied(), self.machine.frames(), |frame| frames.push(frame));
        }
        if self.compiled.len().max(self.walked.len()) >= MOST_FRAMES {
            frames.push(SampledFrame::Truncated);
        }
        Some(frames)
    }

    fn record(&mut self, carrier: &JavaThread) -> Option<State> {
        // SAFETY: this is the carrier's own OS thread, and what it runs lasts until the handler returns.
        let (thread, context) = unsafe {
            let thread = carrier
                .context_unchecked()
                .native
                .running
                .get()
                .filter(|_| carrier.is_alive())?
                .as_ref();
            (thread, thread.context_unchecked())
        };
        let Self { machine, compiled, walked } = self;
        compiled.clear();
        walked.clear();
        machine.capture();
        let read = || {
            let (walk, machine_code) = context.stack.walk_when_interrupted();
            if let Some(limit) = machine_code {
                // SAFETY: this is the handler, under a guard.
                unsafe { machine.each_compiled_frame(limit, |address| compiled.push(address)) };
            }
            walk.peek(|call| describe(call).is_none_or(|frame| walked.push(frame)))
        };
        // SAFETY: `read` holds no lock and has nothing to drop, so a fault can abandon it.
        unsafe { guarded(Faults::All, read) }?.ok().map(|()| thread.state())
    }
}

fn describe(call: Call) -> Option<(SampledFrame, Option<CallStub>)> {
    let (body, stub) = match call {
        Call::Compiled(body) => (body, None),
        Call::Described(frame) => match frame.body() {
            Some(body) => (body, stub_of(frame)),
            None => return Some((SampledFrame::Break(frame.break_reason()?), None)),
        },
    };
    Some((SampledFrame::Method(MethodKey::of(body.method())), stub))
}
