//! Continuations, on which the JDK builds virtual threads.
//!
//! Each is a [`JavaThread`] of its own, with its own frames, depth counter, monitors and invoke levels. It owns no
//! stack: while mounted it runs on its carrier's, and otherwise its frames are frozen (see `stack::freeze`). The rest
//! of the VM sees an unmounted continuation as a Blocked thread, and a carrier as Blocked while its continuation runs.

#![expect(unsafe_code, reason = "a thread's context is shared only at safepoints")]

use std::cell::Cell;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Context, Request};
use super::{JavaThread, Result, State, Thread, lifecycle, monitor, owners, registry, unmounting};
use crate::heap::{Handle, Obj, ThreadRoot};
use crate::model::known::known_classes;
use crate::replay::fork;
use crate::stack::{NoRoom, Relocation, Room, depth};

known_classes! {
    CONTINUATION = "jdk/internal/vm/Continuation" {
        CONTINUATION_DATA = "<data>",
        CONTINUATION_TAIL = "tail",
    }
}

/// Why a continuation cannot yield, as `Continuation.doYield` numbers the reasons.
#[derive(Clone, Copy)]
pub enum Pinned {
    CriticalSection = 2,
    Native = 3,
    Monitor = 4,
}

/// The continuation state in a thread's context.
#[derive(Default)]
pub struct Mount {
    /// What `Thread.currentThread` gives, if it is not the thread's own object.
    current: ThreadRoot,
    /// The platform thread under a continuation that is mounted.
    carrier: ThreadRoot,
    scoped_value_cache: ThreadRoot,
    critical_sections: Cell<u32>,
    /// The monitor wait that the thread has unmounted for. `None` after a plain yield.
    pub(super) monitor_wait: Cell<Option<Box<monitor::Wait>>>,
}

impl Mount {
    pub(super) const CURRENT: usize = std::mem::offset_of!(Self, current);

    pub(super) fn roots(&self) -> [&ThreadRoot; 3] {
        [&self.current, &self.carrier, &self.scoped_value_cache]
    }
}

/// The continuation that a carrier is running. It changes only while the carrier is in the VM.
#[derive(Default)]
pub(super) struct Mounted(pub Mutex<Option<Arc<JavaThread>>>);

impl JavaThread {
    /// The virtual thread that is mounted on this carrier.
    pub(crate) fn mounted(&self) -> Option<Arc<JavaThread>> {
        self.mounted.0.lock().clone()
    }
}

impl Thread {
    /// `Thread.currentThread`.
    #[inline]
    pub(crate) fn current_object(&self) -> Option<Handle> {
        self.context().mount.current.handle(self).or_else(|| self.object())
    }

    pub(crate) fn carrier_object(&self) -> Option<Handle> {
        self.context().mount.carrier.handle(self).or_else(|| self.object())
    }

    pub(crate) fn set_current_object(&self, object: Option<Obj>) {
        self.context().mount.current.set(object);
    }

    pub(crate) fn scoped_value_cache(&self) -> Option<Handle> {
        self.context().mount.scoped_value_cache.handle(self)
    }

    pub(crate) fn set_scoped_value_cache(&self, cache: Option<Obj>) {
        self.context().mount.scoped_value_cache.set(cache);
    }
}

/// The thread that has the frames of a continuation, from its first run to its end.
pub fn thread_of(continuation: Obj) -> Option<Arc<JavaThread>> {
    registry::by_eetop(continuation.get(&CONTINUATION_DATA))
}

/// The kernel's id of the OS thread that is running `thread`, if one is.
pub fn os_thread_of(thread: &JavaThread) -> Option<i32> {
    let runner = |carrier: &Arc<JavaThread>| {
        std::iter::successors(Some(carrier.clone()), |each| each.mounted()).last()
    };
    let mut carriers = registry::platform_threads().into_iter();
    let carrier =
        carriers.find(|each| runner(each).is_some_and(|last| last.id() == thread.id()))?;
    Some(carrier.statistics.cpu_clock.get()?.os_thread_id())
}

/// Makes the thread for a continuation's first run.
pub fn create_thread(continuation: Obj) -> std::io::Result<Arc<JavaThread>> {
    let thread = registry::register_continuation()?;
    continuation.set(&CONTINUATION_DATA, registry::eetop(&thread));
    Ok(thread)
}

/// Gives the one that is about to run what belongs to the OS thread.
fn exchange_resources(carrier: &Thread, virtual_thread: &JavaThread, context: &Context) {
    context.tlab.swap(&carrier.context().tlab);
    context.ticks.swap(&carrier.context().ticks);
    let watches =
        [&**carrier, virtual_thread].map(|each| each.control.is_requested(Request::WATCH_ACCESSES));
    if watches[0] != watches[1] {
        virtual_thread.control.set(Request::WATCH_ACCESSES, watches[0]);
        carrier.watch_accesses(watches[1]);
    }
    // `LOG_ALLOCATION` needs an empty TLAB, so that the next allocation takes the slow path. The TLABs have just been
    // swapped, so neither thread can count on that.
    for thread in [&**carrier, virtual_thread] {
        if thread.control.is_requested(Request::LOG_ALLOCATION) {
            thread.control.withdraw(Request::LOG_ALLOCATION);
        }
    }
}

/// How a mount has ended.
enum Outcome {
    Unmounted,
    /// What the continuation has thrown is still pending in it.
    Ended,
    NoRoom,
}

/// Mounts `virtual_thread`, the continuation's thread, and has it run `body`, which returns when the continuation
/// yields or ends. The JDK has made sure that nobody else mounts it.
pub fn run(
    carrier: &mut Thread,
    virtual_thread: Arc<JavaThread>,
    continuation: Handle,
    body: impl FnOnce(&mut Thread),
) -> Result<()> {
    fork::forbid("runs a continuation");
    // SAFETY: the virtual thread is not running on either side of the mount, when the carrier is in the VM.
    let context = unsafe { virtual_thread.context_unchecked() };
    context.stack.prefetch_block();
    let object_of = |handle: Option<Handle>| handle.map(|handle| handle.get(carrier));
    context.mount.current.set(object_of(carrier.current_object()));
    context.mount.carrier.set(object_of(carrier.carrier_object()));
    context.mount.scoped_value_cache.set(object_of(carrier.scoped_value_cache()));
    exchange_resources(carrier, &virtual_thread, context);
    let room = carrier.context().stack.room_above();

    *carrier.mounted.0.lock() = Some(virtual_thread.clone());
    let outcome = carrier.blocking(|| {
        lifecycle::as_current(&virtual_thread, || {
            // SAFETY: the OS thread now stands for the virtual thread, and this is its only token.
            let mut thread = unsafe { Thread::from_raw(lifecycle::address_of(&virtual_thread)) };
            thread.enter_vm();
            let outcome = mount(&mut thread, room, body);
            thread.set_state(State::Blocked);
            outcome
        })
    });
    *carrier.mounted.0.lock() = None;

    exchange_resources(carrier, &virtual_thread, context);
    let own = &carrier.context().mount;
    own.current.set(context.mount.current.get(carrier));
    own.scoped_value_cache.set(context.mount.scoped_value_cache.get(carrier));
    context.mount.roots().into_iter().for_each(|root| root.set(None));
    owners::note_young_references(&virtual_thread);
    match outcome {
        Outcome::Unmounted => Ok(()),
        Outcome::NoRoom => Err(carrier.throw_stack_overflow()),
        Outcome::Ended => {
            let exception = carrier.handle_of(context.exception.get(carrier));
            context.object.set(None);
            registry::unregister_continuation(virtual_thread);
            continuation.get(carrier).set(&CONTINUATION_DATA, 0_i64);
            continuation.get(carrier).set_ref(&CONTINUATION_TAIL, None);
            exception.map_or(Ok(()), |exception| Err(carrier.throw_object(exception)))
        }
    }
}

/// Thaws the thread onto the unused part of its carrier's stack, runs it, and freezes it if it yields.
fn mount(thread: &mut Thread, room: Room, body: impl FnOnce(&mut Thread)) -> Outcome {
    match thread.context().stack.thaw(room) {
        Ok(relocation) => relocate(thread, relocation),
        Err(NoRoom) => return Outcome::NoRoom,
    }
    thread.control.invalidate_call_limit();
    body(thread);
    let context = thread.context();
    if !context.stack.is_unmounting() {
        depth::verify_tier(&thread.as_stopped());
        // The break frame that may be left lies in memory that is the carrier's again.
        context.stack.set_top(None);
        return Outcome::Ended;
    }
    relocate(thread, context.stack.freeze());
    context.handles.shrink();
    depth::verify_tier(&thread.as_stopped());
    Outcome::Unmounted
}

/// Updates all that names one of the thread's frames.
fn relocate(thread: &Thread, relocation: Relocation) {
    let context = thread.context();
    let mut locks = context.locks.borrow_mut();
    locks.iter_mut().flat_map(|record| &mut record.frame).for_each(|key| relocation.apply(key));
    context.instrumentation.relocate(relocation);
    context.stack_usage.relocate(relocation);
}

/// Why the running continuation could not yield now, if there is a reason.
pub fn pinned(thread: &Thread) -> Option<Pinned> {
    let context = thread.context();
    if context.mount.critical_sections.get() > 0 {
        Some(Pinned::CriticalSection)
    } else if !context.locks.borrow().is_empty() && !unmounting::applies_to(thread) {
        // Before JDK 25, threads that wait for the monitor block their carriers. An owner that unmounted might find no
        // carrier left to run on.
        Some(Pinned::Monitor)
    } else {
        // Each break frame but the first stands for Rust or C frames, which cannot be moved.
        (context.stack.breaks() > 1 || !thread.is_virtual()).then_some(Pinned::Native)
    }
}

/// Has the thread unmount as `Continuation.doYield` returns to the interpreter.
pub fn request_yield(thread: &Thread) -> std::result::Result<(), Pinned> {
    pinned(thread).map_or(Ok(()), Err)?;
    thread.context().stack.begin_unmount();
    Ok(())
}

/// Enters or leaves a section in which the continuation may not yield. False if there was none to leave.
pub fn change_pins(thread: &Thread, change: i32) -> bool {
    let sections = &thread.context().mount.critical_sections;
    let count = sections.get().checked_add_signed(change);
    !thread.is_virtual() || count.map(|count| sections.set(count)).is_some()
}
