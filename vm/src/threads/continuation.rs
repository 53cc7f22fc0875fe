//! Continuations, on which the JDK builds virtual threads.
//!
//! Each is a [`JavaThread`] of its own, with its own frames, counter, monitors and stop levels, that runs
//! as a coroutine on its carrier's OS thread. To the rest of the VM it is a thread that is Blocked while
//! it is unmounted, and its carrier one that is Blocked while it runs.

use std::cell::Cell;
use std::io;
use std::ptr;
use std::sync::Arc;

use corosensei::stack::StackPointer;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use parking_lot::Mutex;

use super::{JavaThread, Stopped, Thread, lifecycle, registry, unmounting};
use crate::classes::known::known_classes;
use crate::config::config;
use crate::heap::{self, Handle, Obj};
use crate::platform::memory::Reservation;
use crate::runtime::{Result, Value, exceptions};
use crate::stack::{BreakReason, Stack};

known_classes! {
    CONTINUATION = "jdk/internal/vm/Continuation" {
        CONTINUATION_DATA = "<data>",
        CONTINUATION_TAIL = "tail",
        ENTER = "enter" "(Ljdk/internal/vm/Continuation;Z)V",
    }
    STACK_CHUNK = "jdk/internal/vm/StackChunk" {
        CHUNK_BOTTOM = "bottom",
    }
}

/// After this many young collections, all that a resting thread refers to is old.
const COLLECTIONS_TO_AGE: u8 = 2;

/// Why a continuation cannot yield, as `Continuation.doYield` numbers the reasons.
#[derive(Clone, Copy)]
pub enum Pinned {
    CriticalSection = 2,
    Native = 3,
    Monitor = 4,
}

/// The part of a context that has to do with continuations. The first three are roots.
#[derive(Default)]
pub struct Mount {
    /// What `Thread.currentThread` gives, if it is not the thread's own object.
    current: Cell<usize>,
    /// The platform thread under a continuation that is mounted.
    carrier: Cell<usize>,
    scoped_value_cache: Cell<usize>,
    /// The address of the running coroutine's yielder, or zero outside a continuation.
    yielder: Cell<usize>,
    critical_sections: Cell<u32>,
    /// How many young collections have passed since the continuation was unmounted.
    rested_for: Cell<Option<u8>>,
}

impl Mount {
    pub(super) const CURRENT: usize = std::mem::offset_of!(Self, current);

    pub(super) fn each_slot(&self, visit: &mut dyn FnMut(*mut usize)) {
        [&self.current, &self.carrier, &self.scoped_value_cache]
            .into_iter()
            .for_each(|root| visit(root.as_ptr()));
    }

    /// A tool may be about to store a young object in the frames.
    pub(super) fn disturb(&self) {
        self.rested_for.update(|count| count.and(Some(0)));
    }
}

/// The continuation that a carrier is running, to which wake-ups of the carrier are passed on.
#[derive(Default)]
pub(super) struct Rider(pub Mutex<Option<Arc<JavaThread>>>);

impl JavaThread {
    /// The virtual thread that is mounted on this carrier.
    pub(crate) fn mounted(&self) -> Option<Arc<JavaThread>> {
        self.rider.0.lock().clone()
    }
}

impl Stopped<'_> {
    /// Counts a young collection. False if the thread has rested so long that it refers to nothing young.
    pub fn takes_part_in_young_collection(&self) -> bool {
        let rested_for = &self.context().mount.rested_for;
        let before = rested_for.replace(rested_for.get().map(|count| count.saturating_add(1)));
        before.is_none_or(|count| count < COLLECTIONS_TO_AGE)
    }
}

impl Thread {
    fn root_handle(&self, root: &Cell<usize>) -> Option<Handle> {
        // SAFETY: the slot is one of this thread's roots.
        unsafe { Handle::from_slot(root.as_ptr()) }
    }

    /// `Thread.currentThread`.
    #[inline]
    pub(crate) fn current_object(&self) -> Option<Handle> {
        self.root_handle(&self.context().mount.current).or_else(|| self.object())
    }

    pub(crate) fn carrier_object(&self) -> Option<Handle> {
        self.root_handle(&self.context().mount.carrier).or_else(|| self.object())
    }

    pub(crate) fn set_current_object(&self, object: Option<Obj>) {
        self.context().mount.current.set(Obj::address_of(object));
    }

    pub(crate) fn scoped_value_cache(&self) -> Option<Handle> {
        self.root_handle(&self.context().mount.scoped_value_cache)
    }

    pub(crate) fn set_scoped_value_cache(&self, cache: Option<Obj>) {
        self.context().mount.scoped_value_cache.set(Obj::address_of(cache));
    }
}

/// A coroutine's C stack. It has no guard page, since a process may have too few mappings for one each;
/// the VM's own checks of the C stack keep Java code inside it.
struct NativeStack(Reservation);

// SAFETY: the range is page-aligned memory that the coroutine owns.
unsafe impl corosensei::stack::Stack for NativeStack {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.0.end()).expect("a mapping is not at zero")
    }

    fn limit(&self) -> StackPointer {
        StackPointer::new(self.0.start()).expect("a mapping is not at zero")
    }
}

/// What a `Continuation` object points at from its first run to its end.
struct Started {
    thread: Arc<JavaThread>,
    coroutine: Coroutine<(), (), (), NativeStack>,
}

fn started(continuation: Obj) -> *mut Started {
    continuation.get::<i64>(&CONTINUATION_DATA) as *mut Started
}

/// The thread that has the frames of a continuation, which the caller keeps from ending.
pub fn thread_of(continuation: Obj) -> Option<Arc<JavaThread>> {
    let started = started(continuation);
    // SAFETY: the field is zero or set by `run`, and `thread` does not change.
    (!started.is_null()).then(|| unsafe { (*started).thread.clone() })
}

/// The kernel's id of the OS thread that is running `thread`, if one is.
pub fn os_thread_of(thread: &JavaThread) -> Option<i32> {
    let rider = |carrier: &JavaThread| carrier.rider.0.lock().as_ref().map(|rider| rider.id());
    let id = |runner: &JavaThread| Some(runner.statistics.cpu_clock.get()?.os_thread_id());
    match rider(thread) {
        Some(_) => None,
        None if thread.is_virtual() => {
            id(registry::all().iter().find(|carrier| rider(carrier) == Some(thread.id()))?)
        }
        None => id(thread),
    }
}

fn start(continuation: Obj) -> io::Result<*mut Started> {
    let size = config().stack_size;
    let thread = registry::register_continuation(size)?;
    // Mapped next, it lies right below the Java stack, so the two busy ends share a page table.
    let native = Reservation::anywhere(Stack::native_size(size))
        .inspect_err(|_| registry::unregister(&thread))?;
    // SAFETY: the thread has never run, and the caller is in the VM.
    let context = unsafe { thread.context_unchecked() };
    context.stack.set_native_bounds(native.start()..native.end());
    let (own, argument) = (thread.clone(), context.handles.push(continuation));
    let coroutine =
        Coroutine::with_stack(NativeStack(native), move |yielder: &Yielder<(), ()>, ()| {
            // SAFETY: this coroutine is the thread, and this is its only token.
            let mut thread = unsafe { Thread::from_raw(lifecycle::address_of(&own)) };
            thread.enter_vm();
            thread.context().mount.yielder.set(ptr::from_ref(yielder) as usize);
            // What it throws stays pending, for the carrier to take.
            let _ = ENTER.call_for(
                &mut thread,
                BreakReason::ThreadStart,
                &[argument.into(), Value::Boolean(false)],
            );
            thread.set_state(super::State::Blocked);
        });
    Ok(Box::into_raw(Box::new(Started { thread, coroutine })))
}

/// Runs a continuation until it yields or ends. The JDK has made sure that nobody else does.
pub fn run(carrier: &mut Thread, continuation: Handle) -> Result<()> {
    let mut address = started(continuation.get(carrier));
    if address.is_null() {
        // The JDK asserts that an unfinished continuation has a chunk that is not empty.
        let chunk = STACK_CHUNK
            .initialised(carrier)
            .and_then(|class| heap::new_instance(carrier, class))?;
        chunk.get(carrier).set(&CHUNK_BOTTOM, 1_i32);
        continuation.get(carrier).set_ref(&CONTINUATION_TAIL, Some(chunk.get(carrier)));
        address = start(continuation.get(carrier)).map_err(|error| {
            exceptions::out_of_memory(
                carrier,
                &format!("unable to create a virtual thread's stack: {error}"),
            )
        })?;
        continuation.get(carrier).set(&CONTINUATION_DATA, address as i64);
    }
    // SAFETY: the box lives until the continuation ends, and only its runner touches the coroutine.
    let (rider, coroutine) = unsafe { ((*address).thread.clone(), &mut (*address).coroutine) };
    // SAFETY: the rider is not running on either side of the resumption, when the carrier is in the VM.
    let context = unsafe { rider.context_unchecked() };
    let address_of =
        |handle: Option<Handle>| Obj::address_of(handle.map(|handle| handle.get(carrier)));
    context.mount.current.set(address_of(carrier.current_object()));
    context.mount.carrier.set(address_of(carrier.carrier_object()));
    context.mount.scoped_value_cache.set(address_of(carrier.scoped_value_cache()));
    context.mount.rested_for.set(None);
    context.tlab.swap(&carrier.context().tlab);

    *carrier.rider.0.lock() = Some(rider.clone());
    let outcome =
        carrier.blocking(|| lifecycle::as_current(rider.clone(), || coroutine.resume(())));
    *carrier.rider.0.lock() = None;

    context.tlab.swap(&carrier.context().tlab);
    let own = &carrier.context().mount;
    own.current.set(context.mount.current.take());
    own.scoped_value_cache.set(context.mount.scoped_value_cache.take());
    context.mount.carrier.set(0);
    context.mount.rested_for.set(Some(0));
    if let CoroutineResult::Yield(()) = outcome {
        return Ok(());
    }
    // SAFETY: the slot is a root for as long as the rider is registered.
    let exception = carrier.handle_of(unsafe { Obj::at(context.exception.slot().read()) });
    context.object.set(0);
    registry::unregister(&rider);
    continuation.get(carrier).set(&CONTINUATION_DATA, 0_i64);
    continuation.get(carrier).set_ref(&CONTINUATION_TAIL, None);
    // SAFETY: the field no longer leads to the box.
    drop(unsafe { Box::from_raw(address) });
    exception.map_or(Ok(()), |exception| Err(carrier.throw_object(exception)))
}

/// Why the running continuation could not yield now, if there is a reason.
pub fn pinned(thread: &Thread) -> Option<Pinned> {
    let context = thread.context();
    if context.mount.critical_sections.get() > 0 {
        Some(Pinned::CriticalSection)
    } else if !context.locks.borrow().is_empty() && !unmounting::applies_to(thread) {
        // Whoever waits for the monitor blocks a carrier, so its owner must keep one.
        Some(Pinned::Monitor)
    } else {
        let breaks = thread.frames().filter(|frame| frame.code().is_none()).count();
        (breaks > 1 || context.mount.yielder.get() == 0).then_some(Pinned::Native)
    }
}

/// Goes back to the carrier, and returns when the continuation is run again, perhaps on another.
pub fn suspend(thread: &mut Thread) -> std::result::Result<(), Pinned> {
    pinned(thread).map_or(Ok(()), Err)?;
    switch_to_carrier(thread);
    Ok(())
}

/// The thread is not pinned.
pub(super) fn switch_to_carrier(thread: &mut Thread) {
    let yielder = thread.context().mount.yielder.get() as *const Yielder<(), ()>;
    // SAFETY: the yielder lies at the base of the C stack that this runs on.
    thread.blocking(|| unsafe { (*yielder).suspend(()) });
}

/// Enters or leaves a section in which the continuation may not yield. False if there was none to leave.
pub fn change_pins(thread: &Thread, change: i32) -> bool {
    let mount = &thread.context().mount;
    mount.yielder.get() == 0
        || mount
            .critical_sections
            .get()
            .checked_add_signed(change)
            .map(|count| mount.critical_sections.set(count))
            .is_some()
}
