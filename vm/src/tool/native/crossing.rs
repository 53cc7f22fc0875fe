//! Crossing between an agent's C code and the VM. A `jobject` and a `JNIEnv*` are plain words here.

use std::sync::Arc;

use crate::heap::Handle;
use crate::image::release;
use crate::model::Root;
use crate::threads::{Env, JavaThread, State, Thread, lifecycle};
use crate::{jni, threads};

/// The places in C's memory that are to get local references to these objects.
#[derive(Default)]
pub struct Exports(Vec<(*mut usize, Handle)>);

impl Exports {
    /// # Safety
    /// `place` may be written until [`enter`] returns.
    pub unsafe fn add(&mut self, place: *mut usize, object: Handle) {
        self.0.push((place, object));
    }
}

/// Runs `work` in the VM, in a handle scope of its own and with a pending exception set aside.
///
/// Gives `None` on a thread that is not attached, or that the VM has called without leaving it.
pub fn enter<R>(work: impl FnOnce(&mut Thread, &mut Exports) -> R) -> Option<R> {
    // SAFETY: an attached thread outlives this call.
    lifecycle::current().filter(|own| unsafe { own.as_ref() }.state() == State::Native)?;
    Some(jni::entry::enter_unscoped(Env::current()?, |thread| {
        let (scope, mut exports) = (thread.context().handles.open(), Exports::default());
        let result = thread.setting_exception_aside(|thread| work(thread, &mut exports));
        let objects: Vec<_> = exports.0.iter().map(|(_, object)| object.get(thread)).collect();
        thread.context().handles.close(scope);
        for (&(place, _), object) in exports.0.iter().zip(objects) {
            // SAFETY: promised to `Exports::add`.
            unsafe { place.write(thread.local_reference(object).slot() as usize) };
        }
        result
    }))
}

/// The object of a `jobject`. One that is null, deleted, collected or made up has none.
pub fn dereference(thread: &Thread, reference: usize) -> Option<Handle> {
    let (context, slot) = (thread.context(), reference as *mut usize);
    let is_root = slot.is_aligned()
        && (context.handles.contains(slot)
            || context.stack.contains(reference)
            || Root::find(slot).is_some());
    // SAFETY: the slot is one that JNI gives out.
    is_root.then(|| unsafe { jni::Ref::at(slot) }.nullable(thread)).flatten()
}

/// A new `jobject` in the current scope, which C may delete.
pub fn local_reference(thread: &Thread, object: Handle) -> usize {
    thread.local_reference(object.get(thread)).slot() as usize
}

/// Surrounds a callback: its local references end with it, and so does an exception that it leaves.
pub fn with_local_references<R>(thread: &mut Thread, work: impl FnOnce(&mut Thread) -> R) -> R {
    thread.with_local_references(|thread| {
        thread.setting_exception_aside(|thread| {
            let result = work(thread);
            thread.take_exception();
            result
        })
    })
}

/// Runs C code, which may come back in.
pub fn in_c<R>(thread: &mut Thread, work: impl FnOnce() -> R) -> R {
    let result = thread.while_safe(State::Native, work);
    crate::platform::registers::reset_float_mode();
    result
}

/// The `JNIEnv*`.
pub fn jni_env(thread: &Thread) -> usize {
    Env::of(thread).address()
}

/// The calling thread, if it is attached. It does not enter the VM.
pub fn current_thread() -> Option<Arc<JavaThread>> {
    // SAFETY: the pointer is the calling thread's own, and the token only counts a reference.
    lifecycle::current().map(|own| unsafe { Thread::from_raw(own) }.shared())
}

/// The `JavaVM*`.
pub fn java_vm() -> usize {
    jni::java_vm()
}

/// The JNI table that threads use now, as long as this JDK's `jni.h` makes it.
pub fn jni_functions() -> &'static [usize] {
    let length = release::jni_table_length();
    // SAFETY: every table has the newest release's length or this one, and is never freed.
    unsafe { std::slice::from_raw_parts(jni::function_table().cast(), length) }
}

/// Gives every thread, and those to come, another table.
///
/// # Safety
/// The table is laid out like [`jni_functions`].
pub unsafe fn set_jni_functions(thread: &mut Thread, table: &'static [usize]) {
    threads::stop_the_world(thread, |world| {
        jni::replace_function_table(table);
        for each in world.threads() {
            each.context().jni_functions.set(table.as_ptr().cast());
        }
    });
}
