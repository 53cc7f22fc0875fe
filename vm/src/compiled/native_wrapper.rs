//! What a native wrapper calls before and after its C function.
//!
//! A native wrapper is the compiled code of a native method. It passes the arguments and calls the function, and leaves
//! all else to [`enter`] and [`leave`]. Its Java frame is an interpreted one, so the interpreter can take over at
//! any return that is not plain. `compiler::frontend::native_wrapper` says which methods can have one.

#![expect(unsafe_code, reason = "it is entered from machine code")]

use std::mem::MaybeUninit;

use fathom_classfile::Kind;

use super::transitions::{Caller, FrameBase, TopHeader};
use crate::code::Code;
use crate::config::config;
use crate::heap::Obj;
use crate::interpreter::{self, is_redirected, native};
use crate::jni::{self, Ref};
use crate::platform::c_call::Guard;
use crate::platform::registers;
use crate::stack::depth::{self, Occasion};
use crate::stack::{Flags, FrameRef};
use crate::threads::native_state::LocalReferences;
use crate::threads::{State, Thread};

/// The state of one call, in the compiled code's frame on the C stack.
#[repr(C)]
pub struct NativeCall {
    guard: Guard,
    frame: FrameRef,
    references: LocalReferences,
}

/// Pushes the method's frame and enters the state Native.
///
/// # Safety
/// The wrapper passes its own arguments, and has checked that the frame of `code` fits.
pub unsafe extern "C" fn enter(
    base: FrameBase,
    caller: TopHeader,
    depth: usize,
    code: &'static Code,
    thread: Caller,
    call: &mut MaybeUninit<NativeCall>,
) {
    let thread = thread.token();
    let stack = &thread.context().stack;
    // SAFETY: promised by the caller.
    let frame = unsafe {
        stack.set_position(caller.address(), depth);
        stack.push_on_top(base.address(), code)
    };
    frame.set(Flags::RETURNS_TO_RUST);
    frame.set_insn(code.first());
    stack.set_top(Some(frame));
    stack.note_call_from_machine_code();
    let references = thread.open_local_references();
    call.write(NativeCall { guard: Guard::new(base.address()), frame, references });
    if config().verify_depth {
        return verify_call(thread);
    }
    thread.set_state(State::Native);
}

/// This and [`verify_return`] are tail calls, so that the plain crossing has no registers to save.
#[cold]
#[inline(never)]
fn verify_call(thread: Thread) {
    depth::verify(&thread.as_stopped(), Occasion::NativeCall);
    thread.set_state(State::Native);
}

#[cold]
#[inline(never)]
fn verify_return(thread: Thread, bits: u64) -> u64 {
    depth::verify(&thread.as_stopped(), Occasion::NativeReturn);
    thread.context().stack.note_return_to_machine_code();
    bits
}

/// Comes back from C and ends the frame. `result` is a `jobject`, or a primitive value as a slot holds it. It returns
/// what an entry point does.
///
/// # Safety
/// [`enter`] has filled in `call` for this depth, and the method has just returned `result`.
pub unsafe extern "C" fn leave<const RETURNS_OBJECT: bool>(
    caller: Caller,
    call: &mut NativeCall,
    depth: usize,
    result: u64,
) -> u64 {
    let thread = caller.token();
    let stack = &thread.context().stack;
    let is_plain = call.guard.is_intact()
        && thread.try_enter_java()
        && stack.is_top(call.frame)
        && stack.counter() == depth + 1
        && thread.check_exception().is_ok()
        && !is_redirected(&thread)
        && !native::is_end_watched(call.frame);
    if !is_plain {
        // SAFETY: promised by the caller.
        return unsafe { leave_by_interpreter(caller, call, depth, result) };
    }
    call.guard.clear();
    // SAFETY: promised by the caller.
    let bits = if RETURNS_OBJECT { unsafe { address_in(&thread, result) } } else { result };
    stack.set_top(Some(stack.pop(call.frame)));
    thread.close_local_references(call.references);
    if config().verify_depth {
        return verify_return(thread, bits);
    }
    stack.note_return_to_machine_code();
    bits
}

/// # Safety
/// As for [`leave`].
#[cold]
#[inline(never)]
unsafe extern "C" fn leave_by_interpreter(
    caller: Caller,
    call: &mut NativeCall,
    depth: usize,
    result: u64,
) -> u64 {
    if !call.guard.is_intact() {
        jni::on_smashed_stack();
    }
    call.guard.clear();
    let NativeCall { frame, references, .. } = *call;
    let thread = &mut caller.token();
    // `try_enter_java` sets the state to Java even when it fails. From Native, `enter_vm` waits out a hold or a suspension.
    thread.set_state(State::Native);
    thread.enter_vm();
    let method = frame.body().expect("`enter` has pushed a native method's frame").method();
    jni::check_top(thread, frame, method);
    depth::verify(&thread.as_stopped(), Occasion::NativeReturn);
    let outcome = thread.check_exception().map(|()| match method.result_kind() {
        // SAFETY: promised by the caller.
        Kind::Reference => unsafe { address_in(thread, result) },
        _ => result,
    });
    thread.close_local_references(references);
    let base = frame.base() as *const u64;
    // SAFETY: no safepoint has passed since the result was read.
    let outcome = outcome.map(|bits| unsafe { native::finish(thread, frame, bits) });
    let outcome = interpreter::run(thread, outcome, frame.key());
    // SAFETY: a result replaces the arguments.
    thread.return_to_compiled(depth, outcome.map(|()| unsafe { base.read() }))
}

/// The address of the object that a native method has returned, or zero.
///
/// # Safety
/// `result` is a `jobject`, and the method's local references still stand.
#[inline(always)]
unsafe fn address_in(thread: &Thread, result: u64) -> u64 {
    // SAFETY: promised by the caller.
    let reference = unsafe { Ref::at(result as *mut usize) };
    Obj::address_of(reference.peek(thread)) as u64
}

/// See [`registers::reset_float_mode`].
pub extern "C" fn reset_float_mode() {
    registers::reset_float_mode();
}
