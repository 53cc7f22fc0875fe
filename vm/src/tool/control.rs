//! Finding threads and classes, starting hidden threads, and acting on a thread from outside.

use std::io;
use std::sync::Arc;
use std::thread::JoinHandle;

use super::callback::Callback;
use super::inspect::{self, Category};
use super::invoke::{Call, CallKind, Outcome, ensure_thread_object, invoke};
use super::thread::{Handle, MetadataAccess, Thread};
use crate::diagnostics::{self, DumpDetail};
use crate::heap::{self, Cause, Global};
use crate::instrument::{Result, Stop, stop};
use crate::model::{self, Class, ClassId};
use crate::runtime::java_threads;
use crate::stack::depth::{self, Occasion};
use crate::threads::lifecycle::{self, Phase};
use crate::threads::{self, AsyncException, JavaThread};

/// The program's threads, virtual ones too, oldest first. One that is being set up has no object yet.
pub fn threads(_in_vm: &Thread) -> Vec<Arc<JavaThread>> {
    let mut all = threads::all();
    all.retain(|thread| !thread.is_hidden());
    all
}

/// Every loaded class and array class, oldest first.
pub fn classes(_in_vm: &Thread) -> Vec<&'static Class> {
    model::all_classes()
}

/// The class with this id, while it is loaded.
pub fn class_by_id(_in_vm: &Thread, id: ClassId) -> Option<&'static Class> {
    model::loaded_class(id)
}

/// Has `target` run `job` at its present stop, once its suspend count is zero.
///
/// The thread runs on afterwards, unless the job has suspended it again.
pub fn post(
    target: &JavaThread,
    at: Stop,
    job: impl FnOnce(&mut Thread) + Send + 'static,
) -> Result<()> {
    // The caller has `MetadataAccess`, since there is no other way to a `JavaThread`.
    stop::post(target, at, Box::new(lending_token(job)))
}

/// Adapts a tool's closure to the VM's own token.
pub(super) fn lending_token(
    work: impl FnOnce(&mut Thread) + Send + 'static,
) -> impl FnOnce(&mut threads::Thread) + Send + 'static {
    let work = Callback::new(work);
    move |raw| work.call_once(|work| work(Thread::lend(raw)))
}

/// Has the target throw `exception`, which must be a `Throwable`, at its next poll or wait.
pub fn throw_in(thread: &Thread, target: &JavaThread, exception: Handle) -> inspect::Result<()> {
    let exception = Category::Throwable.open(thread, exception)?;
    target.throw_async(AsyncException::Throw(Global::of(exception)));
    Ok(())
}

/// Calls a virtual thread's `interrupt`, since only the JDK can hand a parked one to its scheduler.
/// False if that failed.
pub fn interrupt_virtual(thread: &mut Thread, object: Handle) -> bool {
    call_declared(thread, object, "interrupt")
}

/// Has the JDK hand a parked virtual thread to its scheduler. False if that failed.
pub fn unpark_virtual(thread: &mut Thread, object: Handle) -> bool {
    call_declared(thread, object, "unpark")
}

fn call_declared(thread: &mut Thread, object: Handle, name: &str) -> bool {
    object.class(thread).declared_method(name, "()V").is_some_and(|method| {
        let call =
            Call { method, receiver: Some(object), arguments: Vec::new(), kind: CallKind::Exact };
        matches!(invoke(thread, call), Outcome::Returned(_))
    })
}

/// Waits until a thread that has been suspended runs no more Java code, and checks its depth.
pub fn settle(thread: &mut Thread, target: &JavaThread) {
    thread.with_held(target, |_, stopped| {
        // A thread at a stop has checked itself. One that sleeps, waits, parks or runs C cannot.
        if stopped.context().tools().place.get().is_none() {
            depth::verify(&stopped, Occasion::Stop);
        }
    });
}

/// Runs `work` with the world stopped. It must not wait for another of the VM's threads.
pub fn holding_all(thread: &mut Thread, work: impl FnOnce()) {
    thread.with_world(|_, _| work());
}

/// Starts a hidden thread: one that programs and debuggers do not see.
///
/// It must wait only inside [`Thread::blocking`]. It cannot be started before the VM has.
pub fn spawn(
    _: MetadataAccess,
    name: &str,
    body: impl FnOnce(&mut Thread) + Send + 'static,
) -> io::Result<JoinHandle<()>> {
    if lifecycle::phase() == Phase::Starting {
        return Err(io::Error::other("the VM has not started"));
    }
    java_threads::spawn_hidden(name, lending_token(body))
}

/// Like [`spawn`], and the thread gets a `java.lang.Thread` of that name at once. If the heap has no
/// room for it, [`Thread::object`] gives `None`.
pub fn spawn_for_java(
    access: MetadataAccess,
    name: &'static str,
    body: impl FnOnce(&mut Thread) + Send + 'static,
) -> io::Result<JoinHandle<()>> {
    spawn(access, name, move |thread| {
        if ensure_thread_object(thread.raw_mut(), name).is_err() {
            thread.raw().take_exception();
        }
        body(thread);
    })
}

/// Collects the whole heap, as `System.gc` does.
pub fn collect_garbage(thread: &mut Thread) {
    heap::collect(thread.raw_mut(), Cause::Explicit);
}

/// A thread dump in HotSpot's format. It runs no Java code, so a deadlock does not hold it up.
pub fn thread_dump(thread: &mut Thread, detail: DumpDetail) -> String {
    diagnostics::thread_dump(thread.raw_mut(), detail)
}

/// Ends the process at once, with no shutdown hooks and no events.
pub fn halt(thread: &mut Thread, status: i32) -> ! {
    depth::print_counts();
    threads::halt(thread.raw_mut(), status)
}
