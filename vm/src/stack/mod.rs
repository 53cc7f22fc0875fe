//! A thread's stack of frames, the one walker over it, and the depth counter that the walk is checked against.
//!
//! The counter changes in [`Stack::push`] and [`Stack::pop`]. Compiled code carries it in a register, adds its
//! frames at each call, and stores it on entering the VM, which checks it before it returns there. The walk follows
//! the frames' own links and never reads the counter. Break frames mark where the VM or C code has called Java;
//! they are walked but not counted.

mod activation;
mod compiled;
pub(crate) mod depth;
pub(crate) mod describe;
mod frame;
mod freeze;
mod location;
pub(crate) mod usage;
mod walk;

use std::cell::{Cell, RefCell};
use std::io;
use std::ops::Range;

pub(crate) use activation::Entry;
pub use compiled::CompiledFrames;
pub(crate) use compiled::{Position, Site};
pub use frame::BreakReason;
pub(crate) use frame::{Flags, FrameKey, FrameRef, Header};
pub(crate) use freeze::{NoRoom, Relocation, Room};
pub use location::Location;
pub(crate) use walk::{Call, Walk, each_reference_slot};

use crate::code::{Code, Insn, Layout, Op};
use crate::config::Config;
use crate::platform::memory::Reservation;
use crate::platform::{registers, sys};
use crate::replay;
use crate::threads::{Result, Thread};

/// Kept back on both stacks, so that hooks and invokes can run where the program has overflowed.
const RESERVE: usize = 256 << 10;
/// What C code and the VM may use of the C stack past the last check.
const NATIVE_SLACK: usize = 128 << 10;

/// A break frame stands at the first of these, so that a return to it leaves the interpreter.
static HALT: [Insn; 2] = [const { Insn::new(Op::Halt, 0, [0; 3], 0) }; 2];

/// A thread's Java stack. The default value has no memory, like a continuation's before its first mount.
#[derive(Default)]
pub(crate) struct Stack {
    /// The innermost frame, unless machine code is running. Its instruction is stored only when it calls or stops.
    top: Cell<*mut Header>,
    counter: Cell<usize>,
    breaks: Cell<u32>,
    /// Frames end below this.
    limit: Cell<usize>,
    /// The C stack, which grows downwards, stays above this.
    native_limit: Cell<usize>,
    /// The limit of the C stack while the reserve may be used.
    native_floor: Cell<usize>,
    /// Whether a tool, or an unmount, has changed what the thread is to do next.
    pub is_redirected: Cell<bool>,
    is_unmounting: Cell<bool>,
    /// The bytes that frozen frames need on a carrier.
    room_needed: Cell<usize>,
    /// Of frozen frames: the offset of the outermost header that is not a break frame's.
    outermost_call: Cell<u32>,
    /// The first locals of the compiled frames that are to go on in the interpreter.
    marked: RefCell<Vec<usize>>,
    /// What compiled code compares its first local with after each call.
    deopt_watermark: Cell<usize>,
    /// The innermost, or null.
    activation: Cell<*const activation::Activation>,
    deoptimised_for_probe: Cell<CompiledFrames>,
    pub(crate) history: depth::History,
    memory: freeze::Memory,
}

#[expect(unsafe_code, reason = "frames are raw memory")]
impl Stack {
    pub const NATIVE_LIMIT: usize = std::mem::offset_of!(Self, native_limit);
    pub const DEOPT_WATERMARK: usize = std::mem::offset_of!(Self, deopt_watermark);

    /// Slots take eight bytes whatever they hold, so the stack is twice as large as was asked for.
    pub fn new(size: usize) -> io::Result<Self> {
        let size = size.saturating_mul(2).saturating_add(RESERVE).min(isize::MAX as usize);
        let memory = freeze::Memory::own(Reservation::for_stack(size)?);
        Ok(Self { limit: Cell::new(memory.end() - RESERVE), memory, ..Self::default() })
    }

    /// The C stack for a thread whose Java stack was asked to have `size` bytes.
    ///
    /// How much of it a call takes depends on the tier. So where ticks are counted it is large enough for the
    /// Java stack to overflow first.
    pub fn native_size(size: usize, config: &Config) -> usize {
        const MOST_EXTRA: usize = 1 << 30;
        let extra = if config.counts_ticks { size.saturating_mul(60).min(MOST_EXTRA) } else { 0 };
        size.saturating_mul(4).saturating_add(extra + RESERVE + NATIVE_SLACK)
    }

    /// Call this on the thread's own OS thread, before it runs anything.
    pub fn measure_native_stack(&self) {
        self.set_native_bounds(sys::stack_bounds());
    }

    fn set_native_bounds(&self, bounds: Range<usize>) {
        // A thread that C code has made may have less than we would like to keep back.
        self.native_limit.set(bounds.start + (RESERVE + NATIVE_SLACK).min(bounds.len() / 2));
        self.native_floor.set(bounds.start + NATIVE_SLACK.min(bounds.len() / 4));
    }

    /// The address of the outermost frame.
    pub fn start(&self) -> usize {
        self.memory.start()
    }

    pub fn counter(&self) -> usize {
        self.counter.get()
    }

    pub fn limit(&self) -> usize {
        self.limit.get()
    }

    #[inline(always)]
    pub fn top(&self) -> Option<FrameRef> {
        // SAFETY: the top is null or a frame.
        (!self.top.get().is_null()).then(|| unsafe { FrameRef::at(self.top.get()) }.described())
    }

    #[inline(always)]
    pub fn is_top(&self, frame: FrameRef) -> bool {
        self.top.get() == frame.header()
    }

    #[inline(always)]
    pub fn set_top(&self, frame: Option<FrameRef>) {
        self.top.set(frame.map_or(std::ptr::null_mut(), FrameRef::header));
    }

    /// Machine code passes its innermost header and the depth along in registers. This stores them.
    ///
    /// # Safety
    /// `header` is that of the thread's innermost frame.
    #[inline]
    pub unsafe fn set_position(&self, header: usize, depth: usize) {
        self.top.set(header as *mut _);
        self.counter.set(depth);
    }

    /// What [`Stack::set_position`] takes.
    #[inline]
    pub fn position(&self) -> (usize, usize) {
        (self.top.get() as usize, self.counter.get())
    }

    fn used_end(&self) -> usize {
        self.top().map_or(self.memory.start(), FrameRef::end)
    }

    /// Whether this is the address of one of the stack's slots.
    pub fn contains(&self, address: usize) -> bool {
        (self.memory.start()..self.memory.end()).contains(&address)
    }

    /// Whether the stack has shrunk to below this frame.
    #[inline]
    pub fn has_ended(&self, frame: FrameKey) -> bool {
        // SAFETY: a thread that has had this frame has a break frame below it.
        unsafe { FrameRef::at(self.top.get()) }.key() < frame
    }

    pub fn walk(&self) -> Walk<'_> {
        Walk::new(self)
    }

    /// Makes a frame whose locals start at `base`. The caller makes it the top.
    ///
    /// # Safety
    /// The frame fits below the limit, and its arguments are in place.
    #[inline(always)]
    pub unsafe fn push(&self, caller: FrameRef, base: usize, code: &'static Code) -> FrameRef {
        self.counter.set(self.counter.get() + 1);
        // SAFETY: promised by the caller.
        unsafe { FrameRef::write_call(base + code.layout.below_header as usize, caller, code) }
    }

    /// Like [`Stack::push`] on the top frame, which may be compiled.
    ///
    /// # Safety
    /// As for [`Stack::push`].
    #[inline]
    pub unsafe fn push_on_top(&self, base: usize, code: &'static Code) -> FrameRef {
        // SAFETY: promised by the caller, and a call has at least a break frame below it.
        unsafe { self.push(FrameRef::at(self.top.get()), base, code) }
    }

    /// Decrements the depth counter and returns `frame`'s caller, which must then be made the top. If that frame is
    /// compiled, its header may not be filled in yet.
    #[inline(always)]
    pub fn pop(&self, frame: FrameRef) -> FrameRef {
        self.counter.set(self.counter.get() - 1);
        // SAFETY: only a break frame can be the outermost.
        unsafe { FrameRef::at(frame.raw().0) }
    }

    /// Adds a break frame with room for `slots` above it, unless the stack is full.
    pub fn push_break(&self, reason: BreakReason, slots: usize) -> Option<FrameRef> {
        let address = self.used_end();
        (address + Layout::operand(slots) as usize <= self.limit()).then(|| {
            // SAFETY: the header fits, and lies past the end of the top frame.
            let frame = unsafe { FrameRef::write_break(address, self.top(), reason, &HALT[0]) };
            self.set_top(Some(frame));
            self.breaks.update(|count| count + 1);
            frame
        })
    }

    pub fn pop_break(&self, frame: FrameRef) {
        self.set_top(frame.caller());
        self.breaks.update(|count| count - 1);
    }

    /// How many break frames there are.
    pub fn breaks(&self) -> u32 {
        self.breaks.get()
    }
}

impl Thread {
    /// Throws a `StackOverflowError` if the C stack is nearly full.
    #[inline]
    pub(crate) fn check_native_stack(&mut self) -> Result<()> {
        if registers::stack_pointer() < self.context().stack.native_limit.get() {
            replay::cannot_repeat(self, "an overflow of the C stack");
            return Err(self.throw_stack_overflow());
        }
        Ok(())
    }

    /// Runs `work` with the reserves of both stacks open to it.
    pub(crate) fn with_stack_reserve<R>(&mut self, work: impl FnOnce(&mut Thread) -> R) -> R {
        let stack = &self.context().stack;
        let limit = stack.limit.replace(stack.memory.end());
        let native_limit = stack.native_limit.replace(stack.native_floor.get());
        let result = work(self);
        let stack = &self.context().stack;
        stack.limit.set(limit);
        stack.native_limit.set(native_limit);
        self.control.invalidate_call_limit();
        result
    }

    /// The innermost frame of a thread that is known to have one.
    #[inline(always)]
    pub(crate) fn top_frame(&self) -> FrameRef {
        self.context().stack.top().expect("the thread is running Java code")
    }
}

#[cfg(test)]
mod tests;
