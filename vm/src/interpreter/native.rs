//! Running the frame of a native method: as a builtin of the VM's own, or through JNI.

#![expect(unsafe_code, reason = "it reads and writes frame slots")]

use fathom_classfile::Kind;

use super::{Resume, advance, is_redirected, is_unmounting, returns};
use crate::code::Insn;
use crate::heap::{Handle, Value};
use crate::instrument::element_watch;
use crate::jni;
use crate::model::Method;
use crate::runtime::upcalls;
use crate::stack::{Flags, FrameRef};
use crate::threads::{Result, Thread};

/// A native method that the VM carries out itself, in a handle scope of its own.
pub type Builtin = fn(&mut Thread, &mut Arguments) -> Result<Value>;

/// A cursor over the arguments of a builtin, the receiver first. It must read them by their kinds.
pub struct Arguments {
    method: &'static Method,
    next: *mut u64,
    end: *mut u64,
}

impl Arguments {
    pub fn method(&self) -> &'static Method {
        self.method
    }

    #[inline(always)]
    fn take(&mut self, kind: Kind) -> *mut u64 {
        let slot = self.next;
        assert!(slot < self.end, "a builtin has read past its arguments");
        self.next = slot.wrapping_add(kind.slots().into());
        slot
    }

    #[inline(always)]
    pub fn bits(&mut self, kind: Kind) -> u64 {
        // SAFETY: the slot is one of the frame's.
        unsafe { self.take(kind).read() }
    }

    /// Passes over an argument that takes one slot.
    #[inline(always)]
    pub fn skip(&mut self) {
        self.take(Kind::Int);
    }

    #[inline(always)]
    pub fn int(&mut self) -> i32 {
        self.bits(Kind::Int) as i32
    }

    pub fn boolean(&mut self) -> bool {
        self.int() != 0
    }

    #[inline(always)]
    pub fn long(&mut self) -> i64 {
        self.bits(Kind::Long) as i64
    }

    pub fn float(&mut self) -> f32 {
        f32::from_bits(self.bits(Kind::Float) as u32)
    }

    pub fn double(&mut self) -> f64 {
        f64::from_bits(self.bits(Kind::Double))
    }

    /// The handle is the frame's own slot, so it costs nothing.
    #[inline(always)]
    pub fn object(&mut self) -> Option<Handle> {
        // SAFETY: a reference argument is a root for as long as the frame lives.
        unsafe { Handle::from_slot(self.take(Kind::Reference).cast()) }
    }

    #[inline(always)]
    pub fn value(&mut self, kind: Kind) -> Value {
        match kind {
            Kind::Reference => Value::Object(self.object()),
            _ => Value::primitive(kind, self.bits(kind)),
        }
    }
}

/// Looks up the method's builtin, and caches it in the instruction's `data`. A non-zero `c` caches that there is none.
#[inline]
fn builtin_of(insn: &Insn, method: &'static Method) -> Option<Builtin> {
    if insn.data() == 0 && insn.c() == 0 {
        match (upcalls::get().builtin)(method) {
            Some(builtin) => insn.set_data(builtin as usize as u64),
            None => insn.set_c(1),
        }
    }
    // SAFETY: the word is zero or was stored just above.
    unsafe { std::mem::transmute::<u64, Option<Builtin>>(insn.data()) }
}

pub(super) fn run(thread: &mut Thread) -> Result<Resume> {
    let frame = thread.top_frame();
    let body = frame.body().expect("a break frame runs nothing");
    let method = body.method();
    let first = frame.base() as *mut u64;
    let bits = match builtin_of(frame.insn(), method) {
        Some(builtin) => thread.scope(|thread| {
            let end = first.wrapping_add(method.argument_slots().into());
            builtin(thread, &mut Arguments { method, next: first, end })
                .map(|value| value.to_bits(thread))
        }),
        // SAFETY: these are the locals of the method's frame, which is on top.
        None => unsafe { jni::call_native(thread, body, first) },
    }?;
    // SAFETY: the method has just returned these bits.
    Ok(unsafe { finish(thread, frame, bits) })
}

/// Ends the top frame, whose native method has returned `bits`.
///
/// # Safety
/// The bits are a result of the method's kind, and no safepoint has passed since.
#[inline(always)]
pub(crate) unsafe fn finish(thread: &mut Thread, frame: FrameRef, bits: u64) -> Resume {
    if is_unmounting(thread) {
        return Resume::Retry;
    }
    if !is_end_watched(frame) {
        return returns::return_bits(thread, bits);
    }
    let kind = frame.body().expect("a break frame runs nothing").method().result_kind();
    thread.scope(|thread| {
        // SAFETY: promised by the caller.
        let value = unsafe { Value::from_bits(thread, kind, bits) };
        if element_watch::is_on() {
            element_watch::after_native_code(thread);
        }
        returns::return_value(thread, value)
    })
}

/// Whether a tool has to hear of the end of a native method's frame.
#[inline(always)]
pub(crate) fn is_end_watched(frame: FrameRef) -> bool {
    frame.has(Flags::WATCHED) || element_watch::is_on()
}

/// Calls a foreign function with the top frame's operands. It has no frame of its own.
pub(super) fn call_foreign(thread: &mut Thread) -> Result<Resume> {
    let frame = thread.top_frame();
    let insn = frame.insn();
    let entry_point = frame.operand_value(thread, 1, Kind::Reference).object();
    let entry_point = entry_point.expect("the JDK passes an entry point");
    let first = frame.slot(insn.a);
    let method = frame.body().expect("a break frame runs nothing").method();
    let mut arguments = Arguments { method, next: first, end: frame.slot(insn.b) };
    let bits = (upcalls::get().call_foreign)(thread, entry_point, &mut arguments)?;
    if is_redirected(thread) {
        return Ok(Resume::Retry);
    }
    // SAFETY: a result replaces the arguments.
    unsafe { first.write(bits) };
    Ok(advance(thread))
}
