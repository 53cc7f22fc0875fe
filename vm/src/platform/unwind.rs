//! The frames of the calling thread's C stack, from the unwind tables.

use std::ffi::{c_int, c_void};
use std::ops::Range;

use super::fixed_vec::FixedVec;
use super::guard::{Faults, guarded};
use super::{c_call, code_space, crash, foreign};

/// DWARF's number for `r12`.
const TAG_REGISTER: c_int = 12;
/// DWARF's number for `rbp`.
const FRAME_REGISTER: c_int = 6;
const GO_ON: c_int = 0;
const STOP: c_int = 4;

unsafe extern "C" {
    fn _Unwind_Backtrace(
        visit: extern "C" fn(*mut c_void, *mut c_void) -> c_int,
        trace: *mut c_void,
    );
    fn _Unwind_GetIPInfo(context: *mut c_void, was_interrupted: &mut c_int) -> usize;
    fn _Unwind_GetCFA(context: *mut c_void) -> usize;
    fn _Unwind_GetGR(context: *mut c_void, register: c_int) -> usize;
    fn _Unwind_GetRegionStart(context: *mut c_void) -> usize;

    static __ehdr_start: u8;
    static etext: u8;
}

/// An address inside an instruction. Displaying it looks up its function, line and library.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct CodeAddress(usize);

impl CodeAddress {
    pub(crate) fn address(self) -> usize {
        self.0
    }

    /// Whether the address is in the VM's own code, and not in a library or in compiled Java code.
    pub fn is_in_vm(self) -> bool {
        own_code().contains(&self.0)
    }
}

/// From the start of the VM's file in memory to the end of its code.
pub(super) fn own_code() -> Range<usize> {
    &raw const __ehdr_start as usize..&raw const etext as usize
}

/// A frame through which Java calls C.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CallStub {
    /// With the tag that the call was given.
    Jni(usize),
    Foreign,
}

#[derive(Clone, Copy)]
pub struct MachineFrame {
    pub code: CodeAddress,
    pub stub: Option<CallStub>,
    /// Zero for the last frame.
    pub bytes: usize,
    pointer: usize,
}

/// Frames, innermost first, in room that was set aside beforehand.
pub struct Trace {
    frames: FixedVec<MachineFrame>,
    has_met_signal: bool,
    /// The `rbp` of the last frame, if that is compiled Java code, which has no unwind tables.
    compiled_frame: Option<usize>,
}

impl Trace {
    const MOST_FRAMES: usize = 1 << 16;

    pub fn new() -> Self {
        Self {
            frames: FixedVec::with_capacity(Self::MOST_FRAMES),
            has_met_signal: false,
            compiled_frame: None,
        }
    }

    /// Records the calling thread's frames, up to any damage. In a signal handler, where it is fit
    /// to run, it starts at the frame that was interrupted.
    pub fn capture(&mut self) {
        self.frames.clear();
        self.has_met_signal = false;
        self.compiled_frame = None;
        // SAFETY: the unwinder holds no lock while it reads a stack, and `visit` takes a trace.
        unsafe { guarded(Faults::All, || _Unwind_Backtrace(visit, (&raw mut *self).cast())) };
    }

    pub fn frames(&self) -> &[MachineFrame] {
        &self.frames
    }

    /// If a signal handler's trace ends in compiled code below `limit`, shows `visit` an address in each of its frames
    /// up to there, innermost first. It says whether to go on.
    ///
    /// # Safety
    /// The caller is that handler, and guards against faults.
    pub unsafe fn each_compiled_frame(&self, limit: usize, mut visit: impl FnMut(usize) -> bool) {
        const PUSH_RBP: u8 = 0x55;
        const RET: u8 = 0xC3;
        const MOV_RBP_RSP: [u8; 3] = [0x48, 0x89, 0xE5];
        let Some((last, mut frame)) = self.frames.last().zip(self.compiled_frame) else { return };
        if last.pointer >= limit || !visit(last.code.0) {
            return;
        }
        // SAFETY: promised by the caller.
        let word = |address: usize| unsafe { (address as *const usize).read_volatile() };
        let mut visit_caller = |address: usize| code_space::contains(address) && visit(address - 1);
        if self.frames.len() == 1 {
            // At these instructions, `rbp` is the caller's.
            // SAFETY: the signal has interrupted the instruction at this address.
            let caller = match unsafe { (last.code.0 as *const [u8; 3]).read() } {
                [PUSH_RBP | RET, ..] => Some(word(last.pointer)),
                MOV_RBP_RSP => Some(word(last.pointer + size_of::<usize>())),
                _ => None,
            };
            if caller.is_some_and(|caller| !visit_caller(caller)) {
                return;
            }
        }
        while frame < limit && visit_caller(word(frame + size_of::<usize>())) {
            frame = word(frame);
        }
    }
}

extern "C" fn visit(context: *mut c_void, trace: *mut c_void) -> c_int {
    // SAFETY: `capture` has lent its trace.
    let trace = unsafe { &mut *trace.cast::<Trace>() };
    let mut was_interrupted = 0;
    // SAFETY: the context is the unwinder's. Its CFA is the callee's, and so this frame's lowest address.
    let (address, pointer, function) = unsafe {
        let address = _Unwind_GetIPInfo(context, &mut was_interrupted);
        (address, _Unwind_GetCFA(context), _Unwind_GetRegionStart(context))
    };
    if address == 0 {
        return STOP;
    }
    if function == crash::stub() {
        // The frames so far are the crash handler's. Drop them, and look for the crash's own signal frame.
        trace.has_met_signal = false;
        trace.frames.clear();
        return GO_ON;
    }
    if was_interrupted != 0 && !std::mem::replace(&mut trace.has_met_signal, true) {
        trace.frames.clear();
    }
    let is_compiled = code_space::contains(address);
    // SAFETY: callees and signals' frames save this register, so the unwinder knows it.
    let frame = || unsafe { _Unwind_GetGR(context, FRAME_REGISTER) };
    trace.compiled_frame = (is_compiled && trace.has_met_signal).then(frame);
    // The unwinder knows no function for compiled code, and gives the callee's again.
    let stub = if is_compiled {
        // SAFETY: a trace is captured under a guard against faults.
        let guard = || unsafe { c_call::Guard::find(pointer..frame()) };
        (was_interrupted == 0).then(guard).flatten().map(CallStub::Jni)
    } else if function == c_call::stub() {
        // SAFETY: the register is one that callees save, so the unwinder knows it.
        Some(CallStub::Jni(unsafe { _Unwind_GetGR(context, TAG_REGISTER) }))
    } else {
        (function == foreign::stub()).then_some(CallStub::Foreign)
    };
    if let Some(callee) = trace.frames.last_mut() {
        callee.bytes = pointer.saturating_sub(callee.pointer);
    }
    // A return address may belong to the next line, or the next function.
    let code = CodeAddress(address - usize::from(was_interrupted == 0));
    if trace.frames.push(MachineFrame { code, stub, bytes: 0, pointer }) { GO_ON } else { STOP }
}
