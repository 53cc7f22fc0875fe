//! The frames of compiled code.
//!
//! Compiled code keeps its locals and operands, and those of inlined methods, where the interpreter would. Before a
//! call it stores the values that have changed, and writes a [`Site`] into the innermost frame header in place of an
//! instruction. The headers themselves are filled in lazily from the site, by the first code that inspects the frame.
//! From then on these frames can be read like interpreted ones.
//!
//! To change such a frame, call [`Stack::mark_for_deoptimisation`]. When control returns to the compiled code, one
//! comparison with the watermark detects the mark, and the code hands its frames to the interpreter.

use std::sync::OnceLock;

use super::{Flags, FrameRef, Stack};
use crate::code::{Code, Form, Insn, NodeId};
use crate::model::Body;
use crate::threads::Result;

/// Where in its body a frame stands.
#[derive(Clone, Copy)]
pub enum Position {
    /// Before it has entered its monitor.
    Prologue,
    /// At a bytecode that can trap or call. The frame resumes in the fast form if that has an instruction for it.
    Within(NodeId),
    /// At any bytecode, which needs the exact form.
    Exactly(NodeId),
}

/// One frame at one place in compiled code. Its address fits in 31 bits.
pub struct Site {
    /// The frame that this one is inlined into.
    pub caller: Option<&'static Site>,
    /// From the first local of the outermost frame to this one's header, in bytes.
    pub header_offset: u32,
    pub body: &'static Body,
    pub position: Position,
    pub may_hold_locks: bool,
    pub resumption: OnceLock<(&'static Code, &'static Insn)>,
}

/// How many of a thread's frames machine code runs.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct CompiledFrames {
    /// Those with machine code of their own.
    pub compiled: u32,
    /// Those that are part of a caller's.
    pub inlined: u32,
}

impl CompiledFrames {
    fn count(mut self, frames: impl Iterator<Item = FrameRef>) -> Self {
        for frame in frames.filter(|frame| frame.code().is_some()) {
            self.compiled += u32::from(frame.has(Flags::COMPILED));
            self.inlined += u32::from(frame.has(Flags::INLINED));
        }
        self
    }
}

impl Site {
    /// Set in the header's word to tell a site from an instruction.
    pub const TAG: usize = 1;

    pub fn word(&'static self) -> usize {
        std::ptr::from_ref(self) as usize | Self::TAG
    }

    #[inline]
    pub(super) fn resumption(&self) -> (&'static Code, &'static Insn) {
        *self.resumption.get_or_init(|| {
            let fast = self.body.form(Form::Fast);
            let exact = || self.body.form(Form::Exact);
            match self.position {
                Position::Prologue => (exact(), &exact().insns()[0]),
                Position::Within(node) if let Some(insn) = fast.insn_of(node) => (fast, insn),
                Position::Within(node) | Position::Exactly(node) => {
                    (exact(), exact().insn_at(node))
                }
            }
        })
    }
}

impl Stack {
    /// Makes sure that `frame`, and any compiled with it, goes on in the interpreter.
    pub fn mark_for_deoptimisation(&self, frame: FrameRef) {
        if let Some(root) = release(frame) {
            self.marked.borrow_mut().push(root.base());
            self.update_deopt_watermark();
        }
    }

    /// Sets `Flags::WATCHED`, so that tools hear of the end of `frame`. A compiled frame is also marked for
    /// deoptimisation.
    pub fn watch(&self, frame: FrameRef) {
        self.mark_for_deoptimisation(frame);
        frame.set(Flags::WATCHED);
    }

    /// The compiled frames, with those that were deoptimised for the probe that the thread is at.
    pub fn compiled_frames(&self) -> CompiledFrames {
        self.deoptimised_for_probe.get().count(self.walk())
    }

    /// Notes that the frames from `base` on are about to be deoptimised because a probe has hit.
    pub fn arrive_at_probe(&self, base: usize) {
        let frames = self.walk().take_while(|frame| frame.base() >= base);
        self.deoptimised_for_probe.set(CompiledFrames::default().count(frames));
    }

    pub fn pass_probe(&self) {
        self.deoptimised_for_probe.take();
    }

    /// Hands the frames of deoptimising code to the interpreter. `top` is `None` if a tool has popped them.
    pub fn finish_deoptimisation(&self, base: usize, top: Option<FrameRef>) {
        top.and_then(release);
        self.marked.borrow_mut().retain(|&marked| marked != base);
        self.update_deopt_watermark();
    }

    /// After each call, compiled code leaves its usual path if its frames start at or below the watermark. This sets
    /// that to the innermost marked frame.
    #[inline]
    pub fn update_deopt_watermark(&self) {
        let innermost = || self.marked.borrow().iter().copied().max().unwrap_or(0);
        self.deopt_watermark.set(if self.is_unmounting() { usize::MAX } else { innermost() });
    }

    /// Sets the watermark for a return to compiled code, so that it notices an exception.
    #[inline]
    pub fn update_deopt_watermark_after<T>(&self, outcome: &Result<T>) {
        match outcome {
            Ok(_) => self.update_deopt_watermark(),
            Err(_) => self.deopt_watermark.set(usize::MAX),
        }
    }

    /// Whether a frame that starts at or above `base` is marked for deoptimisation.
    #[inline]
    pub fn has_marks_from(&self, base: usize) -> bool {
        self.marked.borrow().iter().any(|&marked| marked >= base)
    }

    /// Sets aside the marks of frames that have been popped, whose place new frames are about to take.
    pub fn take_marks_above(&self, frame: FrameRef) -> Vec<usize> {
        let taken =
            self.marked.borrow_mut().extract_if(.., |marked| *marked >= frame.base()).collect();
        self.update_deopt_watermark();
        taken
    }

    pub fn restore_marks(&self, marks: Vec<usize>) {
        self.marked.borrow_mut().extend(marks);
        self.update_deopt_watermark();
    }
}

/// Turns `frame`, and the frames that it is inlined into, into interpreted ones. Returns the outermost of them, if that
/// was still flagged as compiled.
fn release(mut frame: FrameRef) -> Option<FrameRef> {
    // A break frame keeps its reason where others have flags.
    frame.code()?;
    while frame.has(Flags::INLINED) {
        frame.clear(Flags::INLINED);
        frame = frame.caller()?;
    }
    frame.has(Flags::COMPILED).then(|| {
        frame.clear(Flags::COMPILED);
        frame
    })
}
