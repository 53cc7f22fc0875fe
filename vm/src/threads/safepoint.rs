//! Safepoints and handshakes: *holding* all threads, or one, in a safe state, so that their stacks can be read
//! and changed.
//!
//! Only one thread holds others at a time, and it does not itself stop for a debugger meanwhile. Unlike a
//! debugger's suspension, a hold is brief, uncounted and invisible to the program. An unmounted continuation needs
//! no hold, since only a carrier that is in the VM can mount it.

#![expect(unsafe_code, reason = "a thread's context is shared only at safepoints")]

use std::cell::OnceCell;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use rustc_hash::FxHashSet;

use super::lifecycle::Phase;
use super::{Context, JavaThread, Request, State, Thread, lifecycle, owners, registry, upcalls};
use crate::config::{TagSet, config};
use crate::heap::Obj;
use crate::logging;
use crate::replay::fork;
use crate::stack;
use crate::stack::Walk;

static HOLDER: Mutex<()> = Mutex::new(());
/// The id of the thread that last took [`HOLDER`].
static LATEST_HOLDER: AtomicU64 = AtomicU64::new(0);

/// Proof that a thread's context will not change: it is held, or it is the caller.
#[derive(Clone, Copy)]
pub struct Stopped<'h> {
    thread: &'h JavaThread,
    not_send: PhantomData<*const ()>,
}

impl Deref for Stopped<'_> {
    type Target = JavaThread;

    fn deref(&self) -> &JavaThread {
        self.thread
    }
}

impl<'h> Stopped<'h> {
    pub fn context(&self) -> &'h Context {
        // SAFETY: this value is the proof.
        unsafe { self.thread.context_unchecked() }
    }

    /// The frames, innermost first, break frames included.
    pub fn frames(&self) -> Walk<'h> {
        self.context().stack.walk()
    }

    pub fn object(&self) -> Option<Obj<'h>> {
        // SAFETY: the slot is a root, and whoever has this proof is in the VM.
        unsafe { Obj::at(self.context().object.address()) }
    }

    /// Visits every slot through which the thread holds an object. A slot may hold null.
    pub fn each_root(&self, visit: &mut dyn FnMut(*mut usize)) {
        let context = self.context();
        visit(context.object.slot());
        visit(context.exception.slot());
        visit(self.parker.subject.slot());
        context.mount.roots().into_iter().for_each(|root| visit(root.slot()));
        context.handles.each_slot(visit);
        context.locks.borrow().iter().for_each(|record| visit(record.slot()));
        let mut frames = self.frames();
        stack::each_reference_slot(&mut frames, visit);
        // The frames below the damage would be left with stale references.
        if frames.damage().is_some() {
            stack::depth::report_damage(self);
        }
    }
}

/// Which of a thread's root slots to visit.
#[derive(Clone, Copy)]
pub enum Slots {
    All,
    Handles,
    /// The locals and operands of its frames, innermost frame first.
    Frames,
}

impl<'h> Stopped<'h> {
    /// Calls `visit` with the address and the object of each slot that is not null.
    pub fn each_slot_object(&self, slots: Slots, mut visit: impl FnMut(usize, Obj<'h>)) {
        let visit = &mut |slot: *mut usize| {
            // SAFETY: the slot is a root, and whoever has this proof is in the VM.
            if let Some(object) = unsafe { Obj::at(slot.read()) } {
                visit(slot as usize, object);
            }
        };
        match slots {
            Slots::All => self.each_root(visit),
            Slots::Handles => self.context().handles.each_slot(visit),
            Slots::Frames => stack::each_reference_slot(&mut self.frames(), visit),
        }
    }
}

impl Thread {
    pub(crate) fn as_stopped(&self) -> Stopped<'_> {
        Stopped { thread: self, not_send: PhantomData }
    }

    /// This thread's frames, innermost first, break frames included.
    pub(crate) fn frames(&self) -> Walk<'_> {
        self.context().stack.walk()
    }
}

/// Proof that every other thread is held.
pub struct World<'t> {
    current: &'t Thread,
    running: Vec<Arc<JavaThread>>,
    all: OnceCell<Vec<Arc<JavaThread>>>,
}

fn stopped(threads: &[Arc<JavaThread>]) -> Vec<Stopped<'_>> {
    threads.iter().map(|thread| Stopped { thread, not_send: PhantomData }).collect()
}

impl World<'_> {
    pub fn current(&self) -> &Thread {
        self.current
    }

    /// Every thread, the caller and hidden ones too, oldest first.
    pub fn threads(&self) -> Vec<Stopped<'_>> {
        stopped(self.all.get_or_init(registry::all))
    }

    /// Any one thread, unless it has ended.
    pub fn stopped<'w>(&'w self, thread: &'w JavaThread) -> Option<Stopped<'w>> {
        thread.is_alive().then_some(Stopped { thread, not_send: PhantomData })
    }

    /// The platform threads and the mounted continuations. No other has compiled frames or a TLAB.
    pub fn running(&self) -> Vec<Stopped<'_>> {
        stopped(&self.running)
    }

    /// Counts a young collection, and gives the threads that may refer to young objects, beside the running ones.
    pub fn unmounted_with_young_roots(&self) -> Unmounted<'_> {
        let running: FxHashSet<_> =
            self.running.iter().map(|thread| thread.owner_number()).collect();
        let mut numbers = owners::take_young_visits();
        numbers.retain(|number| !running.contains(number));
        Unmounted { numbers, claims: AtomicUsize::new(0), world: PhantomData }
    }
}

/// Unmounted continuations of a stopped world, which several threads share out among them.
pub struct Unmounted<'w> {
    numbers: Vec<u32>,
    claims: AtomicUsize,
    world: PhantomData<&'w ()>,
}

impl Unmounted<'_> {
    /// Visits some that nobody else does. False if none was left.
    pub fn visit_some(&self, mut visit: impl FnMut(Stopped)) -> bool {
        const THREADS_PER_CLAIM: usize = 64;
        let claim = self.claims.fetch_add(1, Ordering::Relaxed);
        let Some(numbers) = self.numbers.chunks(THREADS_PER_CLAIM).nth(claim) else { return false };
        let threads: Vec<_> = numbers.iter().filter_map(|&number| owners::find(number)).collect();
        threads.iter().for_each(|thread| visit(Stopped { thread, not_send: PhantomData }));
        true
    }
}

/// The lock on [`HOLDER`]. A fork has one thread, and takes none.
type Exclusive = Option<MutexGuard<'static, ()>>;

/// Lets the held threads go, unless the VM has ended.
struct Holding<'t> {
    /// `None` stands for all platform threads.
    target: Option<&'t JavaThread>,
    virtual_threads: Vec<Arc<JavaThread>>,
    exclusive: Exclusive,
}

impl Drop for Holding<'_> {
    fn drop(&mut self) {
        // A fork has inherited the waiters of the lock, but not their threads.
        if fork::is_fork() {
            std::mem::forget(self.exclusive.take());
        }
        if lifecycle::phase() == Phase::Ended {
            return;
        }
        self.virtual_threads
            .iter()
            .for_each(|virtual_thread| virtual_thread.control.release_hold());
        match self.target {
            Some(thread) => thread.control.release_hold(),
            None => registry::end_pause().iter().for_each(|thread| thread.control.release_hold()),
        }
    }
}

fn lock_holder(thread: &mut Thread) -> Exclusive {
    if fork::is_fork() {
        return None;
    }
    let exclusive = HOLDER.try_lock().unwrap_or_else(|| {
        thread.set_state(State::Blocked);
        let exclusive = HOLDER.lock();
        thread.enter_vm_even_if_suspended();
        exclusive
    });
    LATEST_HOLDER.store(thread.id().0, Ordering::Relaxed);
    Some(exclusive)
}

/// Whether the thread is holding another, or all.
pub fn is_holding(thread: &JavaThread) -> bool {
    HOLDER.is_locked() && LATEST_HOLDER.load(Ordering::Relaxed) == thread.id().0
}

/// Why the world is stopped, as the log of safepoints names it.
#[derive(Clone, Copy, Debug)]
pub enum Operation {
    Collection,
    HeapWalk,
    ThreadDump,
    Deoptimisation,
    Instrumentation,
    Redefinition,
    DefineBaseModule,
    Inspection,
    CloseScope,
    Exit,
}

/// Runs `work` with every other thread held. No safepoint follows the work.
pub fn stop_the_world<R>(
    thread: &mut Thread,
    operation: Operation,
    work: impl FnOnce(&World) -> R,
) -> R {
    let exclusive = lock_holder(thread);
    hold_all(thread, operation, exclusive, work)
}

/// Like [`stop_the_world`], for a caller that goes on to run Java code. While it waits for [`HOLDER`] it is Blocked, so
/// a debugger may suspend it. If so, it waits to be resumed before it runs `work`.
pub fn stop_the_world_when_resumed<R>(
    thread: &mut Thread,
    operation: Operation,
    work: impl FnOnce(&World) -> R,
) -> R {
    loop {
        let exclusive = lock_holder(thread);
        if !thread.control.is_requested(Request::SUSPEND) {
            return hold_all(thread, operation, exclusive, work);
        }
        drop(exclusive);
        thread.poll();
    }
}

fn hold_all<R>(
    thread: &Thread,
    operation: Operation,
    exclusive: Exclusive,
    work: impl FnOnce(&World) -> R,
) -> R {
    let started = Instant::now();
    let mut holding = Holding { target: None, virtual_threads: Vec::new(), exclusive };
    let mut next = registry::begin_pause();
    // Hold the carriers first, which fixes what is mounted on them. Repeat for nested continuations.
    while !next.is_empty() {
        let others = || next.iter().filter(|other| other.id() != thread.id());
        others().for_each(|other| other.control.request(Request::HOLD));
        others().for_each(|other| wait_until_safe(other));
        next = next.iter().filter_map(|carrier| carrier.mounted()).collect();
        holding.virtual_threads.extend(next.iter().cloned());
    }
    let mut running = registry::platform_threads();
    running.extend(holding.virtual_threads.iter().cloned());
    let reaching = started.elapsed().as_nanos();
    let result = work(&World { current: thread, running, all: OnceCell::new() });
    logging::write(TagSet::Safepoint, || {
        let total = started.elapsed().as_nanos();
        format!(
            "Safepoint \"{operation:?}\", Reaching safepoint: {reaching} ns, At safepoint: {} ns, Total: {total} ns",
            total - reaching
        )
    });
    result
}

/// Runs `work` with `target` held. Gives `None` if the target has ended.
pub fn hold<R>(
    thread: &mut Thread,
    target: &JavaThread,
    work: impl FnOnce(&Thread, Stopped) -> R,
) -> Option<R> {
    if target.id() == thread.id() {
        return Some(work(thread, thread.as_stopped()));
    }
    let _holding = Holding {
        target: Some(target),
        virtual_threads: Vec::new(),
        exclusive: lock_holder(thread),
    };
    target.control.request(Request::HOLD);
    wait_until_safe(target);
    let stopped = Stopped { thread: target, not_send: PhantomData };
    // A tool may be about to store a young object in the frames.
    owners::note_young_references(target);
    target.is_alive().then(|| work(thread, stopped))
}

/// Threads reach a poll within microseconds, so they do not signal it; the holder watches for it.
fn wait_until_safe(target: &JavaThread) {
    const YIELDS: u32 = 200;
    let mut rounds = 0;
    let mut since = None;
    let mut reports = 0;
    while !target.state().is_safe() && !fork::is_fork() {
        rounds += 1;
        if rounds < YIELDS {
            std::thread::yield_now();
            continue;
        }
        std::thread::sleep(Duration::from_micros(50));
        let waited = since.get_or_insert_with(Instant::now).elapsed();
        // Each report comes after twice the wait of the last.
        if waited >= config().safepoint_timeout.saturating_mul(2_u32.saturating_pow(reports)) {
            // It is not stopped: only its name is read from here, and no collection can move that.
            let running = Stopped { thread: target, not_send: PhantomData };
            (upcalls::get().on_late_for_safepoint)(&running, waited);
            reports += 1;
        }
    }
}
