//! The boundary between an agent's C code and the VM, and all else in `native` that handles raw
//! addresses. A `jobject` and a `JNIEnv*` are plain words here.

#![expect(unsafe_code, reason = "it is at the boundary with C")]

use std::ffi::CStr;
use std::path::Path;
use std::sync::Arc;

use fathom_classfile::Kind;

use super::agents::{Adapter, Agents};
use crate::image::release;
use crate::instrument::agents;
use crate::jni::Transition;
use crate::jni::libraries;
use crate::model::Root;
use crate::platform::registers;
use crate::replay;
use crate::threads::{Env, JavaThread, State, lifecycle};
use crate::tool::callback::without_unwinding;
use crate::tool::thread::{Handle, MetadataAccess, Thread};
use crate::{jni, threads};

/// Installs the host of agents. Call it before the VM starts. Only the first call counts.
///
/// # Safety
/// - What [`Agents::symbol`] and [`Agents::bind`] return implements the native method by JNI's rules,
///   and what [`Agents::interface`] returns is the interface that was asked for.
/// - No method unwinds, and none touches the heap or runs Java before [`Stage::CoreStarted`](super::Stage)
///   other than through the handles that it is given.
/// - The host keeps the promise of [`MetadataAccess::while_loaded`].
pub unsafe fn install(host: &'static dyn Agents) {
    agents::install(Box::new(Adapter(host)));
}

/// A shared library, which stays loaded.
#[derive(Clone, Copy)]
pub struct Library(usize);

impl Library {
    /// Loads a library, or gives the dynamic linker's message.
    ///
    /// # Safety
    /// Its initialisers and finalisers, which are going to run, are sound.
    pub unsafe fn open(thread: &mut Thread, path: &Path) -> Result<Self, String> {
        thread.blocking(|| libraries::open(path)).map(|library| Self(library as usize))
    }

    /// The address of one of its exports.
    pub fn symbol(self, name: &CStr) -> Option<usize> {
        // SAFETY: the library is open.
        unsafe { libraries::symbol(self.0 as _, name) }.map(|address| address.as_ptr() as usize)
    }
}

/// The places in C's memory that get local references to these objects when [`enter`] returns.
#[derive(Default)]
pub struct Exports<'s>(Vec<(*mut usize, Handle<'s>)>);

impl<'s> Exports<'s> {
    /// Has `place` get a reference to `object`.
    ///
    /// # Safety
    /// `place` may be written until [`enter`] returns.
    pub unsafe fn add(&mut self, place: *mut usize, object: Handle<'s>) {
        self.0.push((place, object));
    }
}

/// Runs `work` in the VM, in a handle scope of its own and with a pending exception set aside.
///
/// Gives `None` on a thread that is not attached, or that is in the VM already.
pub fn enter<R>(
    access: MetadataAccess,
    work: impl for<'s> FnOnce(&mut Thread<'s>, &mut Exports<'s>) -> R,
) -> Option<R> {
    current_thread(access).filter(|own| own.state() == State::Native)?;
    Some(jni::entry::enter_unscoped(Env::current()?, |raw| {
        let scope = raw.context().handles.open();
        let (result, exports) = raw.setting_exception_aside(|raw| {
            let mut exports = Exports::default();
            let result = without_unwinding(|| work(Thread::lend(raw), &mut exports));
            let exports = exports.0.into_iter().map(|(place, object)| (place, object.raw()));
            (result, exports.collect::<Vec<_>>())
        });
        let objects: Vec<_> = exports.iter().map(|(_, object)| object.get(raw)).collect();
        // The new references belong to the scope of the C code.
        raw.context().handles.close(scope);
        for ((place, _), object) in exports.into_iter().zip(objects) {
            // SAFETY: promised to `Exports::add`.
            unsafe { place.write(raw.local_reference(object).slot() as usize) };
        }
        result
    }))
}

/// The object of a `jobject`. One that is null, deleted, collected or made up has none.
pub fn dereference<'s>(thread: &Thread<'s>, reference: usize) -> Option<Handle<'s>> {
    let context = thread.raw().context();
    let slot = reference as *mut usize;
    if !slot.is_aligned() {
        return None;
    }
    if context.stack.contains(reference) {
        return native_argument(thread, reference);
    }
    let is_root = context.handles.contains(slot) || Root::find(slot).is_some();
    // SAFETY: the slot is a handle or a root, which the collector updates.
    thread.handle_of(is_root.then(|| unsafe { jni::Ref::at(slot) }.peek(thread.raw())).flatten())
}

/// A native method's `jobject` arguments are the addresses of its frame's locals.
fn native_argument<'s>(thread: &Thread<'s>, address: usize) -> Option<Handle<'s>> {
    let frame = thread.raw().frames().find(|frame| frame.base() <= address)?;
    frame.body().filter(|body| body.code().is_none())?;
    let index = u16::try_from((address - frame.base()) / size_of::<u64>()).ok()?;
    let object = frame.local(thread.raw(), index, Kind::Reference)?.object()?;
    Some(thread.wrap(object))
}

/// A new `jobject` in the current scope, which C may delete.
pub fn local_reference(thread: &Thread, object: Handle) -> usize {
    thread.raw().local_reference(object.get(thread)).slot() as usize
}

/// Surrounds a callback: its local references end with it, and an exception that it leaves is dropped.
pub fn with_local_references<R>(thread: &mut Thread, work: impl FnOnce(&mut Thread) -> R) -> R {
    thread.raw_mut().with_local_references(|raw| {
        raw.setting_exception_aside(|raw| {
            let result = without_unwinding(|| work(Thread::lend(raw)));
            raw.take_exception();
            result
        })
    })
}

/// Runs C code, which may call back into the VM.
pub fn in_c<R>(thread: &mut Thread, work: impl FnOnce() -> R) -> R {
    if replay::is_logged(thread.raw()) {
        replay::refuse(
            "a JVMTI event other than the VM's start and end and the loading of a class file",
        );
    }
    let result = jni::call_c(thread.raw_mut(), Transition::ToNative, || without_unwinding(work));
    registers::reset_float_mode();
    result
}

/// The `JNIEnv*`.
pub fn jni_env(thread: &Thread) -> usize {
    Env::of(thread.raw()).address()
}

/// The calling thread, if it is attached. It does not enter the VM.
pub fn current_thread(_: MetadataAccess) -> Option<Arc<JavaThread>> {
    // SAFETY: the pointer is the calling thread's own, and the token only counts a reference.
    lifecycle::current().map(|own| unsafe { threads::Thread::from_raw(own) }.shared())
}

/// The `JavaVM*`.
pub fn java_vm() -> usize {
    jni::java_vm()
}

/// The JNI table that threads use now, with as many entries as this JDK's `jni.h` has.
pub fn jni_functions() -> &'static [usize] {
    let length = release::jni_table_length();
    // SAFETY: every table has the newest release's length or this one, and is never freed.
    unsafe { std::slice::from_raw_parts(jni::function_table().cast(), length) }
}

/// Gives every thread, and those to come, another JNI table.
///
/// # Safety
/// The table is laid out like [`jni_functions`].
pub unsafe fn set_jni_functions(thread: &mut Thread, table: &'static [usize]) {
    thread.with_world(|_, world| {
        jni::replace_function_table(table);
        for each in world.threads() {
            each.context().jni_functions.set(table.as_ptr().cast());
        }
    });
}
