//! Calling C: the transition, and the arguments and result of a native method.

#![expect(unsafe_code, reason = "it is at the boundary with C")]

use std::sync::atomic::Ordering;

use fathom_classfile::Kind;

use super::recorded::{self, Callee, Namespace, native_methods};
use super::{Ref, binding, check};
use crate::code::SlotType;
use crate::config::config;
use crate::heap::{Obj, Value};
use crate::model::{Body, Method};
use crate::platform::c_call::{Arguments, ScalarResult};
use crate::platform::registers;
use crate::replay;
use crate::replay::Event;
use crate::replay::Mode;
use crate::stack::depth::Occasion;
use crate::stack::{FrameRef, depth};
use crate::threads;
use crate::threads::{Env, Result, State, Thread};

/// What a thread does before it runs C code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transition {
    /// The thread enters the state Native, so that C may block and call back.
    ToNative,
    /// The thread stays in the VM and delays safepoints, because C is given addresses in the heap.
    None,
}

/// The one way from the VM into the C code of a native method, a foreign function or an agent. Only native wrappers
/// go round it, and a VM that records or replays has none.
#[inline]
pub fn call_c<R>(thread: &mut Thread, transition: Transition, call: impl FnOnce() -> R) -> R {
    match transition {
        Transition::ToNative => thread.while_safe(State::Native, call),
        Transition::None => call(),
    }
}

/// Runs a native method whose frame is on top, and gives its result as a slot holds it.
///
/// # Safety
/// `arguments` are that frame's local slots, of which the references are roots.
#[inline(always)]
pub unsafe fn call_native(
    thread: &mut Thread,
    body: &'static Body,
    arguments: *mut u64,
) -> Result<u64> {
    let method = body.method();
    let function = match method.native_function.load(Ordering::Acquire) {
        0 => thread.scope(|thread| binding::bind(thread, method))?,
        function => function,
    };
    thread.check_native_stack()?;
    depth::verify(&thread.as_stopped(), Occasion::NativeCall);
    thread.with_local_references(|thread| {
        let mut c_arguments = Arguments::new();
        // SAFETY: promised by the caller.
        unsafe { marshal(thread, body, arguments, &mut c_arguments) };
        let own_frame = thread.top_frame();
        let tag = arguments as usize;
        // SAFETY: JNI obliges the function to have the method's signature.
        let call = || unsafe { c_arguments.call(function, on_smashed_stack, tag) };
        let is_live = replay::vm_mode() == Mode::Live;
        let result = if is_live {
            Some(call_c(thread, Transition::ToNative, call))
        } else {
            let callee = Callee {
                address: function,
                fingerprint: native_methods::fingerprint(thread, method),
            };
            recorded::call(thread, Transition::ToNative, callee, call)
        };
        check_top(thread, own_frame, method);
        if let Some(result) = result.filter(|_| config().check_jni) {
            check::native_return(thread, method, result);
        }
        registers::reset_float_mode();
        depth::verify(&thread.as_stopped(), Occasion::NativeReturn);
        thread.check_exception()?;
        let bits =
            to_slot(thread, method.result_kind(), result.unwrap_or(ScalarResult::of_bits(0)));
        if !is_live && replay::is_logged(thread) {
            native_methods::after_return(thread, method, bits);
        }
        Ok(bits)
    })
}

/// # Safety
/// As for [`call_native`].
#[inline(always)]
unsafe fn marshal(thread: &Thread, body: &Body, first: *mut u64, to: &mut Arguments) {
    to.push_integer(Env::of(thread).address() as u64);
    let method = body.method();
    if method.is_static() {
        let class = thread.mirror(method.class()).slot().addr();
        if replay::vm_mode() != Mode::Live {
            recorded::name(thread, Namespace::Address, class);
        }
        to.push_integer(class as u64);
    }
    for (index, slot_type) in body.argument_types().iter().enumerate() {
        let slot = first.wrapping_add(index);
        // SAFETY: the frame has a slot for each argument.
        let bits = || unsafe { slot.read() };
        match slot_type {
            SlotType::Reference => to.push_integer(if bits() == 0 { 0 } else { slot as u64 }),
            SlotType::Float | SlotType::Double => to.push_float(bits()),
            SlotType::Int | SlotType::Long => to.push_integer(bits()),
            SlotType::Unusable => {}
        }
    }
}

/// A replay takes the result from the log.
#[inline(always)]
fn to_slot(thread: &Thread, kind: Kind, result: ScalarResult) -> u64 {
    let bits = match kind {
        Kind::Void => return 0,
        Kind::Reference => {
            // SAFETY: the function has returned a `jobject`, and its local references still stand.
            let read = || unsafe { Ref::at(result.integer_bits() as *mut usize) };
            let object = recorded::reference_from_c(thread, Event::Result, read);
            return Obj::address_of(object.peek(thread)) as u64;
        }
        Kind::Float | Kind::Double => result.float_bits(),
        _ => result.integer_bits(),
    };
    replay::input(thread, Event::Result, || Value::primitive(kind, bits).to_bits(thread) as i64)
        as u64
}

/// Ends the VM unless the native method's own frame is on top when it returns.
#[inline(always)]
pub fn check_top(thread: &mut Thread, own_frame: FrameRef, method: &Method) {
    if !thread.context().stack.is_top(own_frame) {
        jumped_over_java(thread, method);
    }
}

#[cold]
fn jumped_over_java(thread: &mut Thread, method: &Method) -> ! {
    let headline = format!(
        "the native method '{method}' has returned while Java code that it called is still running, as after a longjmp"
    );
    threads::fatal(thread, &headline)
}

/// Called when C has overwritten its caller's frame. It trusts nothing on the C stack, and so looks its
/// thread and method up again.
pub extern "C" fn on_smashed_stack() -> ! {
    let mut thread = Env::current().expect("a thread with Java frames is attached").into_vm();
    let method = thread.top_frame().body().expect("a native method is running").method();
    let headline = format!("the native method '{method}' has overwritten its caller's stack");
    threads::fatal(&mut thread, &headline)
}
