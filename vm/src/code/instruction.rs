//! The interpreter's instructions. Their operands name frame slots by byte offset from the header.

#![expect(unsafe_code, reason = "instructions hold typed addresses in untyped words")]

use std::sync::atomic::{AtomicI32, AtomicU8, AtomicU32, AtomicU64, Ordering};

/// Unless its group says otherwise, an operation computes slot `a` from slots `b` and `c`. One whose
/// name ends in `K` takes the constant `data` in place of `c`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
#[rustfmt::skip]
pub enum Op {
    // These leave the interpreter's loop.
    Probe, Resolve, Native, Halt, Allocate, Throw,
    // The prologue. If `a` is not zero it only counts a tick, and leaves the loop only for an expiry.
    Enter,

    Nop, Move, Move2, Const, ConstRef,
    // These work in place from slot `a` upwards.
    DupX1, DupX2, Dup2X1, Dup2X2, Swap,

    IAdd, ISub, IMul, IDiv, IRem, IShl, IShr, IUshr, IAnd, IOr, IXor, INeg,
    IAddK, IMulK, IDivK, IRemK, IShlK, IShrK, IUshrK, IAndK,
    LAdd, LSub, LMul, LDiv, LRem, LShl, LShr, LUshr, LAnd, LOr, LXor, LNeg,
    LAddK, LMulK, LShlK, LShrK, LUshrK, LAndK,
    FAdd, FSub, FMul, FDiv, FRem, FNeg,
    DAdd, DSub, DMul, DDiv, DRem, DNeg,
    I2L, I2F, I2D, L2F, L2D, F2I, F2L, F2D, D2I, D2L, D2F, I2B, I2C, I2S,
    LCmp, FCmpL, FCmpG, DCmpL, DCmpG,

    // These compare slot `a` with slot `b`, or with the constant `b`, and jump by `c` bytes. The wide
    // ones serve longs and references. `data` counts how often they were taken, and how often not.
    IfEq, IfNe, IfLt, IfLe,
    IfEqK, IfNeK, IfLtK, IfGeK, IfGtK, IfLeK,
    IfWideEq, IfWideNe, IfWideLt, IfWideLe, IfNull, IfNonNull,
    Goto, Switch,

    // The array is `b` and the index `c`. Stores take their value from `a`.
    LoadByte, LoadChar, LoadShort, LoadInt, LoadLong, LoadRef,
    StoreByte, StoreShort, StoreInt, StoreLong, StoreRef, ArrayLength,

    // The object is `b`, or the root `data` for a static field, and the offset is `c`. Puts take
    // their value from `a`. Those that end in `Any` take the field itself from `data`.
    GetByte, GetChar, GetShort, GetInt, GetLong, GetRef,
    PutBoolean, PutByte, PutShort, PutInt, PutLong, PutRef, PutAny,
    GetStaticByte, GetStaticInt, GetStaticLong, GetStaticRef, GetStaticAny,
    PutStaticInt, PutStaticLong, PutStaticRef, PutStaticAny,

    // The arguments run from slot `a` up to slot `b`, and the result replaces them.
    CallStatic, CallDirect, CallVirtual, CallInterface, CallGuarded, CallLinked, CallLinkedOn,
    InvokeBasic, LinkDirect, LinkVirtual, LinkNative,
    // Calls the C math function whose address is `data`. Its operands are doubles, placed as for a call.
    Elementary,
    // These copy slot `b` to slot `a`, where the caller expects the result.
    Return, ReturnNarrow, ReturnVoid,
    // Ends `Object.<init>`, after which the receiver in slot `a` may be finalised (JLS 12.6.1).
    ReturnConstructed,

    New, NewArray, CheckCast, InstanceOf, MonitorEnter, MonitorExit,
}

/// Resolving an instruction fills in `c` and `data` and then changes its operation, so a thread that
/// sees the new operation sees those too.
#[repr(C)]
pub struct Insn {
    /// What the interpreter does on arriving: `real`, or a probe.
    op: AtomicU8,
    real: AtomicU8,
    pub bci: u16,
    pub a: i32,
    pub b: i32,
    c: AtomicI32,
    data: AtomicU64,
    /// For a call or a backward jump: the executions left until the next profile sample, and an estimate of the total.
    /// For a `checkcast`, `runs` says whether it has met null.
    countdown: AtomicU32,
    runs: AtomicU32,
}

const _: () = assert!(size_of::<Insn>() == 32);

#[inline(always)]
fn load_op(byte: &AtomicU8) -> Op {
    // SAFETY: only the discriminants of operations are ever stored.
    unsafe { std::mem::transmute::<u8, Op>(byte.load(Ordering::Acquire)) }
}

impl Insn {
    pub const fn new(op: Op, bci: u16, [a, b, c]: [i32; 3], data: u64) -> Self {
        let real = AtomicU8::new(op as u8);
        let op = AtomicU8::new(op as u8);
        let countdown = AtomicU32::new(0);
        let runs = AtomicU32::new(0);
        Self {
            op,
            real,
            bci,
            a,
            b,
            c: AtomicI32::new(c),
            data: AtomicU64::new(data),
            countdown,
            runs,
        }
    }

    #[inline(always)]
    pub fn op(&self) -> Op {
        load_op(&self.op)
    }

    #[inline]
    pub fn real(&self) -> Op {
        load_op(&self.real)
    }

    #[inline(always)]
    pub fn c(&self) -> i32 {
        self.c.load(Ordering::Relaxed)
    }

    #[inline(always)]
    pub fn data(&self) -> u64 {
        self.data.load(Ordering::Relaxed)
    }

    /// # Safety
    /// `data` is the address of a `T` that lives as long as the instruction.
    #[inline(always)]
    pub unsafe fn data_as<T>(&self) -> &'static T {
        // SAFETY: promised by the caller.
        unsafe { &*(self.data() as *const T) }
    }

    /// Counts one execution, and returns false if it is to be sampled. A call of compiled code leaves the interpreter's
    /// loop in any case, so [`Insn::is_sample_due`] has to agree, or such callees would be sampled more than others.
    #[inline(always)]
    pub fn count_down(&self) -> bool {
        let left = self.countdown.load(Ordering::Relaxed).saturating_sub(1);
        self.countdown.store(left, Ordering::Relaxed);
        left != 0
    }

    pub fn is_sample_due(&self) -> bool {
        self.countdown.load(Ordering::Relaxed) == 0
    }

    /// Schedules the next sample after `interval` executions, adds those to the total in advance, and returns `interval`.
    pub fn rearm(&self, interval: u32) -> u32 {
        self.countdown.store(interval.saturating_add(1), Ordering::Relaxed);
        self.runs.store(self.runs().saturating_add(interval), Ordering::Relaxed);
        interval
    }

    pub fn runs(&self) -> u32 {
        self.runs.load(Ordering::Relaxed)
    }

    /// Counts one execution of a conditional jump.
    #[inline(always)]
    pub fn count_branch(&self, is_taken: bool) {
        self.set_data(self.data().wrapping_add(if is_taken { 1 << u32::BITS } else { 1 }));
    }

    /// How often a conditional jump has been taken, and how often not.
    pub fn branch_counts(&self) -> [u32; 2] {
        [(self.data() >> u32::BITS) as u32, self.data() as u32]
    }

    /// Notes that a `checkcast` has met null.
    #[inline(always)]
    pub fn note_null(&self) {
        self.runs.store(1, Ordering::Relaxed);
    }

    pub fn has_met_null(&self) -> bool {
        self.runs() != 0
    }

    pub fn set_c(&self, c: i32) {
        self.c.store(c, Ordering::Relaxed);
    }

    pub fn set_data(&self, data: u64) {
        self.data.store(data, Ordering::Relaxed);
    }

    /// Replaces [`Op::Resolve`]. A probe stays in place.
    pub fn quicken(&self, op: Op) {
        self.real.store(op as u8, Ordering::Release);
        let _ = self.op.compare_exchange(
            Op::Resolve as u8,
            op as u8,
            Ordering::Release,
            Ordering::Relaxed,
        );
    }

    /// Has the instruction resolved again when it next runs. The world must be stopped.
    pub fn unquicken(&self) {
        self.real.store(Op::Resolve as u8, Ordering::Release);
        self.set_probe(self.op() == Op::Probe);
    }

    pub fn set_probe(&self, is_probed: bool) {
        self.op.store(if is_probed { Op::Probe } else { self.real() } as u8, Ordering::Release);
    }
}

/// The jumps of a switch, in bytes.
pub struct Switch {
    default: i32,
    /// Sorted by key.
    cases: Box<[(i32, i32)]>,
}

impl Switch {
    pub(super) fn new(default: i32, cases: Box<[(i32, i32)]>) -> Self {
        Self { default, cases }
    }

    #[inline]
    pub fn jump(&self, key: i32) -> i32 {
        // Consecutive keys, as in a `tableswitch`, are found by indexing.
        let guess = self
            .cases
            .first()
            .and_then(|first| self.cases.get(key.wrapping_sub(first.0) as u32 as usize));
        match guess {
            Some(&(guessed, jump)) if guessed == key => jump,
            _ => self
                .cases
                .binary_search_by_key(&key, |case| case.0)
                .map_or(self.default, |index| self.cases[index].1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_that_is_counted_as_quiet_is_not_due_for_a_sample() {
        let insn = Insn::new(Op::CallVirtual, 0, [0; 3], 0);
        insn.rearm(2);
        let calls = [(); 3].map(|()| (insn.count_down(), insn.is_sample_due()));
        assert_eq!(calls, [(true, false), (true, false), (false, true)]);
    }
}
