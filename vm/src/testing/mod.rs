//! A VM for unit tests, with a real heap, real threads and the JDK's classes.
//!
//! The JDK is not started and its libraries are not loaded, so a test can run only Java code that calls no
//! native method and throws nothing. Tests take turns, since a collection waits for every attached thread.

mod class_builder;

use std::sync::Once;

pub use class_builder::ClassBuilder;
use parking_lot::Mutex;

use crate::code::Form;
use crate::config::{Config, Execution};
use crate::heap::{Handle, Value};
use crate::image::Jdk;
use crate::model::{Class, Loader, Method, known};
use crate::stack::BreakReason;
use crate::threads::{Thread, lifecycle};
use crate::{boot, heap, interpreter, loading};

/// Detaches even if the test fails, so that other tests do not wait for its thread.
struct Attached(Option<Thread>);

impl Drop for Attached {
    fn drop(&mut self) {
        if let Some(thread) = self.0.take() {
            lifecycle::detach(thread);
        }
    }
}

/// Runs `test` on the calling thread, attached to the VM.
pub fn in_vm<R>(test: impl FnOnce(&mut Thread) -> R) -> R {
    static TURN: Mutex<()> = Mutex::new(());
    static CREATE: Once = Once::new();
    let _turn = TURN.lock();
    CREATE.call_once(create_vm);
    attached(test)
}

/// Like [`in_vm`], for the other threads of a test that already has its turn.
pub fn attached<R>(work: impl FnOnce(&mut Thread) -> R) -> R {
    let mut attached = Attached(None);
    attached.0.insert(lifecycle::attach().unwrap()).scope(work)
}

fn create_vm() {
    assert!(Jdk::locate().unwrap().install());
    let config = Config {
        max_heap: Some(64 << 20),
        execution: Execution::Interpreted,
        verify_depth: true,
        ..Config::default()
    };
    boot::start::create_core(config).unwrap();
    attached(|thread| loading::bootstrap(thread).unwrap());
}

/// Loads a class of the JDK, without initialising it.
pub fn class(thread: &mut Thread, name: &str) -> &'static Class {
    loading::load(thread, Loader::boot(), name).unwrap()
}

/// A method of the JDK, with its bytecode analysed.
pub fn method(thread: &mut Thread, owner: &str, name: &str, descriptor: &str) -> &'static Method {
    let method = class(thread, owner).declared_method(name, descriptor).unwrap();
    method.body().analyse().unwrap();
    method
}

/// Interprets a static method of `int`s in the given form.
pub fn interpret(
    thread: &mut Thread,
    method: &'static Method,
    form: Form,
    arguments: &[i32],
) -> i32 {
    method.body().analyse().unwrap();
    method.entry.set(method.body().form(form));
    let arguments: Vec<Value> = arguments.iter().map(|&argument| argument.into()).collect();
    let result = interpreter::call(thread, BreakReason::Vm, method, &arguments).unwrap();
    result.to_bits(thread) as i32
}

pub fn new_object_array(thread: &mut Thread, length: usize) -> Handle {
    let object = known::OBJECT.loaded(thread).unwrap();
    let array_class = loading::array_of(thread, object).unwrap();
    heap::new_array(thread, array_class, length).unwrap()
}
