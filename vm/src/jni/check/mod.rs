//! `-Xcheck:jni`: a second function table, whose entries look at a call before the real ones get it.
//!
//! What would corrupt the VM, or crash HotSpot, is fatal. What only breaks a rule is a warning, and
//! the call goes ahead. No check loads a class or runs Java code.

mod arguments;
mod functions;
mod members;
mod memory;
mod references;

use std::ffi::c_void;
use std::fmt::Display;
use std::num::NonZeroU16;
use std::sync::LazyLock;

use fathom_classfile::{Kind, descriptor};
use functions::Function;

use super::mixed_stack::Snapshot;
use super::table;
use crate::model::Method;
use crate::platform::c_call::ScalarResult;
use crate::platform::{intercept, registers};
use crate::stack::describe;
use crate::threads;
use crate::threads::Thread;

static FUNCTIONS: LazyLock<Vec<Function>> = LazyLock::new(functions::all);

static TABLE: LazyLock<Vec<usize>> = LazyLock::new(|| {
    assert_eq!(FUNCTIONS.len(), table::TABLE.len());
    let stubs = intercept::stubs(arguments::inspect).zip(*table::TABLE);
    stubs.map(|(stub, real)| if real == 0 { 0 } else { stub }).collect()
});

pub fn function_table() -> *const c_void {
    TABLE.as_ptr().cast()
}

/// Looks at what a native method leaves behind, while its local references still stand.
#[cold]
pub(super) fn native_return(thread: &mut Thread, method: &Method, result: ScalarResult) {
    let mut check = Check { thread, subject: "it" };
    if !registers::has_java_float_mode() {
        check.warn("has changed the floating-point mode, which is put back");
    }
    if check.thread.context().native.activation.get().open_regions > 0 {
        check.warn("has returned inside a critical region");
    }
    if method.result_kind() == Kind::Reference && check.thread.check_exception().is_ok() {
        let wanted = descriptor::result(method.descriptor());
        check.java_value(result.integer_bits(), wanted, Place::Result);
    }
}

/// Where a value was found, for a message.
#[derive(Clone, Copy)]
enum Place {
    /// By its index among those after the `JNIEnv*`.
    Argument(usize),
    JavaArgument(usize, &'static Method),
    Result,
}

struct Check<'c> {
    thread: &'c mut Thread,
    /// The culprit that messages name.
    subject: &'c str,
}

impl Check<'_> {
    fn headline(&self, problem: impl Display) -> String {
        let place = describe::in_native_method(&self.thread.as_stopped());
        format!("JNI misuse{place}: {} {problem}", self.subject)
    }

    fn refuse(&mut self, problem: impl Display) -> ! {
        let headline = self.headline(problem);
        threads::fatal(self.thread, headline)
    }

    fn warn(&mut self, problem: impl Display) {
        let headline = self.headline(problem);
        let frames = Snapshot::of_caller(Some(&self.thread.as_stopped())).program_frames();
        self.thread.blocking(|| {
            let lines: String = frames.iter().map(|frame| format!("\n  {frame}")).collect();
            crate::error_line!("fathom: warning: {headline}{lines}");
        });
    }

    /// Whether the function with this index may be called now. Notes what it means for the next call.
    fn state(&mut self, index: usize) {
        let function = &FUNCTIONS[index];
        let mut activation = self.thread.context().native.activation.get();
        if function.looks_for_exception() {
            activation.unchecked_call = None;
        } else if !function.may_run_with_exception() {
            let pending = self.thread.pending_exception().map(|exception| exception.class());
            match (pending, activation.unchecked_call.take()) {
                (Some(class), _) => {
                    self.warn(format_args!("was called with a {} pending", class.java_name()))
                }
                (None, Some(call)) => self.warn(format_args!(
                    "was called without checking for an exception from {}",
                    FUNCTIONS[usize::from(call.get())].name
                )),
                (None, None) => {}
            }
        }
        if function.hides_exceptions() {
            activation.unchecked_call = NonZeroU16::new(index as u16);
        }
        let regions = &mut activation.open_regions;
        match function.name.strip_suffix("Critical") {
            Some(start) if start.starts_with("Get") => *regions = regions.saturating_add(1),
            Some(_) => *regions = regions.saturating_sub(1),
            None if *regions > 0 => self.warn("was called inside a critical region"),
            None => {}
        }
        if function.name == "PopLocalFrame" && !self.thread.context().native.has_pushed_frame() {
            self.warn("was called with no frame pushed");
        }
        self.thread.context().native.activation.set(activation);
    }
}

impl Place {
    /// The part of a message that says what was found here.
    fn has(self, found: impl Display) -> String {
        match self {
            // The `JNIEnv*` is the first.
            Place::Argument(index) => format!("was given {found} as argument {}", index + 2),
            Place::JavaArgument(index, method) => {
                format!("was given {found} as argument {} of '{method}'", index + 1)
            }
            Place::Result => format!("has returned {found}"),
        }
    }
}
