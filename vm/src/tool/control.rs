//! Finding threads and classes, and acting on a thread from outside.

use std::io;
use std::sync::Arc;
use std::thread::JoinHandle;

use super::{Call, CallKind, Outcome, invoke};
use crate::heap::{Cause, Global, Handle};
use crate::model::Class;
use crate::runtime::java_threads;
use crate::stack::depth;
use crate::stack::depth::Checkpoint;
use crate::threads::{Interruption, JavaThread, Thread};
use crate::{heap, threads};

/// The program's threads, virtual ones too, oldest first. One that is still being set up has no object yet.
pub fn threads() -> Vec<Arc<JavaThread>> {
    let mut all = threads::all();
    all.retain(|thread| !thread.is_hidden());
    all
}

/// Every loaded class and array class, oldest first.
pub fn classes() -> Vec<&'static Class> {
    crate::model::all_classes()
}

/// The class with this id, while it is loaded.
pub fn class_by_id(id: crate::model::ClassId) -> Option<&'static Class> {
    crate::model::loaded_class(id)
}

/// Has the target throw `exception` at its next poll or wait.
pub fn throw_in(thread: &Thread, target: &JavaThread, exception: Handle) {
    target.interrupt_with(Interruption::Throw(Global::new(thread, exception)));
}

/// Calls a virtual thread's `interrupt`, since only the JDK can hand a parked one to its scheduler.
/// False if that failed.
pub fn interrupt_virtual(thread: &mut Thread, object: Handle) -> bool {
    call_own(thread, object, "interrupt")
}

/// Has the JDK hand a parked virtual thread to its scheduler. False if that failed.
pub fn unpark_virtual(thread: &mut Thread, object: Handle) -> bool {
    call_own(thread, object, "unpark")
}

fn call_own(thread: &mut Thread, object: Handle, name: &str) -> bool {
    object.class(thread).declared_method(name, "()V").is_some_and(|method| {
        let call =
            Call { method, receiver: Some(object), arguments: Vec::new(), kind: CallKind::Exact };
        matches!(invoke(thread, call), Outcome::Returned(_))
    })
}

/// Waits until a thread that has been suspended runs no more Java code, and checks its depth.
pub fn settle(thread: &mut Thread, target: &JavaThread) {
    threads::hold(thread, target, |_, stopped| {
        // A thread at a stop has checked itself. One that sleeps, waits, parks or runs C cannot.
        if stopped.context().tools().place.get().is_none() {
            depth::verify(&stopped, Checkpoint::Stop);
        }
    });
}

/// Runs `work` while no other thread runs Java code. It must not wait for the VM.
pub fn holding_all(thread: &mut Thread, work: impl FnOnce()) {
    threads::stop_the_world(thread, |_| work());
}

/// Starts a thread that programs and debuggers do not see. It must wait inside [`Thread::blocking`].
pub fn spawn(
    name: &str,
    body: impl FnOnce(&mut Thread) + Send + 'static,
) -> io::Result<JoinHandle<()>> {
    java_threads::spawn_hidden(name, body)
}

/// Like [`spawn`], for work that runs Java code: the thread gets a `java.lang.Thread`. If that
/// cannot be made, [`Thread::object`] tells `body` so.
pub fn spawn_for_java(
    name: &'static str,
    body: impl FnOnce(&mut Thread) + Send + 'static,
) -> io::Result<JoinHandle<()>> {
    spawn(name, move |thread| {
        let group = java_threads::main_thread_group(thread);
        if java_threads::create_hidden_object(thread, group, name).is_err() {
            thread.take_exception();
        }
        body(thread);
    })
}

/// Collects the whole heap, as `System.gc` does.
pub fn collect_garbage(thread: &mut Thread) {
    heap::collect(thread, Cause::Explicit);
}

/// Ends the process at once, with no shutdown hooks and no events.
pub fn halt(thread: &mut Thread, status: i32) -> ! {
    depth::print_counts();
    threads::halt(thread, status)
}
