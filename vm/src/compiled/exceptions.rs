//! What compiled code calls to throw and to catch. None of these reaches a safepoint.
//!
//! A pending exception sets the watermark (`stack::compiled`) to `usize::MAX`. So the check after every call fails,
//! and each compiled caller in turn finds the exception.

use super::transitions::{Caller, FrameBase};
use crate::heap::Obj;
use crate::instrument::raise::{self, Topic};
use crate::interpreter::is_redirected;
use crate::model::Class;

/// Makes an exception pending that no tool wants to hear of.
pub extern "C" fn throw(thread: Caller, exception: Obj) {
    let thread = thread.token();
    let thrown = thread.throw_without_report(exception);
    thread.context().stack.update_deopt_watermark_after::<()>(&Err(thrown));
}

/// The address of the pending exception, or zero if there is none or the frames from `base` on have to deoptimise.
pub extern "C" fn pending(thread: Caller, base: FrameBase) -> usize {
    let thread = thread.token();
    let context = thread.context();
    let needs_interpreter = !context.exception.is_reported.get()
        || is_redirected(&thread)
        || context.stack.has_marks_from(base.address())
        || Topic::ExceptionCatch.is_watched();
    Obj::address_of(thread.pending_exception().filter(|_| !needs_interpreter))
}

/// Ends the pending exception, which a compiled handler has caught.
pub extern "C" fn catch(thread: Caller) {
    let thread = thread.token();
    thread.context().exception.clear();
    thread.context().stack.update_deopt_watermark();
}

pub extern "C" fn is_throw_watched(class: &Class) -> u64 {
    raise::is_throw_watched(class).into()
}

pub extern "C" fn is_catch_watched(class: &Class) -> u64 {
    raise::is_catch_watched(class).into()
}
