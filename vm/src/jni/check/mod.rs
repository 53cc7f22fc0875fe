//! `-Xcheck:jni`: a second function table, whose entries look at a call before the real ones get it.
//!
//! What would corrupt the VM is fatal. What only breaks a rule is a warning, and the call goes ahead.

mod functions;

use std::ffi::c_void;
use std::sync::LazyLock;

use fathom_classfile::{Kind, descriptor};

use super::entry::enter_unscoped;
use super::{Env, table};
use crate::classes::Method;
use crate::heap::{Root, Strength};
use crate::platform::intercept;
use crate::platform::variadic::VaList;
use crate::stack::mixed::Snapshot;
use crate::stack::report;
use crate::threads::{self, Stopped, Thread};
use functions::{Function, Parameter, Passing};

static FUNCTIONS: LazyLock<Vec<Function>> = LazyLock::new(functions::all);

static TABLE: LazyLock<Vec<usize>> = LazyLock::new(|| {
    assert_eq!(FUNCTIONS.len(), table::TABLE.len());
    let stubs = intercept::stubs(inspect).zip(*table::TABLE);
    stubs.map(|(stub, real)| if real == 0 { 0 } else { stub }).collect()
});

pub fn function_table() -> *const c_void {
    TABLE.as_ptr().cast()
}

fn inspect(index: usize, mut arguments: VaList) -> usize {
    let function = &FUNCTIONS[index];
    // SAFETY: every function of the table takes a `JNIEnv*` first.
    let given = unsafe { arguments.next_integer() } as usize;
    let Some(env) = Env::current() else {
        let name = &function.name;
        report::fatal_in(
            None,
            &format!("JNI misuse: {name} was called by a thread that is not attached"),
        )
    };
    enter_unscoped(env, |thread| {
        let mut call = Call { thread, function };
        if given != env.address() {
            call.refuse("was called with the JNIEnv of another thread");
        }
        // SAFETY: these are the arguments of this function.
        unsafe { call.check_arguments(arguments) };
        call.check_state();
    });
    table::TABLE[index]
}

struct Call<'c> {
    thread: &'c mut Thread,
    function: &'c Function,
}

impl Call<'_> {
    fn headline(&self, problem: &str) -> String {
        let place = report::in_native_method(&self.thread.as_stopped());
        format!("JNI misuse{place}: {} {problem}", self.function.name)
    }

    fn refuse(&mut self, problem: &str) -> ! {
        let headline = self.headline(problem);
        report::fatal(self.thread, &headline)
    }

    fn warn(&mut self, problem: &str) {
        let headline = self.headline(problem);
        let frames = Snapshot::of_caller(Some(&self.thread.as_stopped())).program_frames();
        self.thread.blocking(|| {
            let lines: String = frames.iter().map(|frame| format!("  {frame}\n")).collect();
            eprint!("fathom: warning: {headline}\n{lines}");
        });
    }

    fn check_state(&mut self) {
        if let Some(class) = self.thread.pending_exception().map(|exception| exception.class())
            && !self.function.may_run_with_exception()
        {
            self.warn(&format!("was called with a {} pending", class.java_name()));
        }
        let is_critical = !self.thread.context().native.critical_regions.borrow().is_empty();
        if is_critical && !self.function.name.ends_with("Critical") {
            self.warn("was called inside a critical region");
        }
    }

    /// # Safety
    /// `arguments` are the function's, after the `JNIEnv*`.
    unsafe fn check_arguments(&mut self, mut arguments: VaList) {
        for (&parameter, position) in self.function.parameters.iter().zip(2..) {
            // SAFETY: each parameter that is listed is an integer or a pointer.
            let bits = unsafe { arguments.next_integer() };
            match parameter {
                Parameter::Other => {}
                // SAFETY: C passes null or a method's id, and then its arguments in this way.
                Parameter::Method(passing) => unsafe {
                    if let Some(method) = (bits as *const Method).as_ref() {
                        self.check_java_arguments(method, passing, arguments);
                    }
                },
                _ => self.check_reference(bits, parameter, || format!("argument {position}")),
            }
        }
    }

    /// # Safety
    /// `rest` has the method's arguments, passed in this way.
    unsafe fn check_java_arguments(&mut self, method: &Method, passing: Passing, mut rest: VaList) {
        // SAFETY: promised by the caller.
        unsafe {
            let mut array = None;
            match passing {
                Passing::Variadic => {}
                Passing::List => rest = *(rest.next_integer() as *const VaList),
                Passing::Array => array = Some(rest.next_integer() as *const u64),
            }
            for (index, parameter) in descriptor::parameters(method.descriptor()).enumerate() {
                let bits = match (array, Kind::of(parameter)) {
                    (Some(array), _) => array.add(index).read_volatile(),
                    (None, Kind::Float | Kind::Double) => rest.next_double().to_bits(),
                    (None, _) => rest.next_integer(),
                };
                if Kind::of(parameter) == Kind::Reference {
                    let place = || format!("argument {} of '{method}'", index + 1);
                    self.check_reference(bits, Parameter::Object, place);
                }
            }
        }
    }

    fn check_reference(&mut self, bits: u64, wanted: Parameter, place: impl Fn() -> String) {
        let slot = bits as *mut usize;
        let (found, sort) = match Root::find(slot).map(Root::strength) {
            _ if slot.is_null() => return,
            Some(Strength::Weak) => (Parameter::Weak, "a weak global reference"),
            Some(_) => (Parameter::Global, "a global reference"),
            None if is_local(&self.thread.as_stopped(), slot) => {
                (Parameter::Local, "a local reference")
            }
            None => {
                let owner = threads::stop_the_world(self.thread, |world| {
                    world
                        .threads()
                        .iter()
                        .find(|other| is_local(other, slot))
                        .map(report::thread_name)
                });
                let sort = match owner {
                    Some(owner) => format!("a local reference of thread {owner}"),
                    None => "a stale or invalid reference".to_owned(),
                };
                self.refuse(&format!("was given {sort} as {}", place()))
            }
        };
        if wanted != Parameter::Object && wanted != found {
            self.refuse(&format!("was given {sort}"));
        }
    }
}

/// Whether `slot` is a handle in use, or a reference argument of a native method that is running.
fn is_local(thread: &Stopped, slot: *mut usize) -> bool {
    if thread.context().handles.contains(slot) {
        // SAFETY: the slot is one of the area's.
        return slot.is_aligned() && unsafe { slot.read() } != 0;
    }
    let frame = thread.frames().find(|frame| frame.base() <= slot as usize);
    let Some((frame, body)) = frame.and_then(|frame| Some((frame, frame.body()?))) else {
        return false;
    };
    let mut address = frame.base() as *mut usize;
    body.code().is_none()
        && body.method().argument_kinds().any(|kind| {
            let is_it = address == slot && matches!(kind, Kind::Reference);
            address = address.wrapping_add(kind.slots().into());
            is_it
        })
}
