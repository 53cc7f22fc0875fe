//! Binding OS threads to the VM's threads, and those to their `java.lang.Thread`s.
//!
//! The steps that run Java code are in `runtime::java_threads`.

#![expect(unsafe_code, reason = "a thread's context is shared only at safepoints")]

use std::cell::Cell;
use std::convert::Infallible;
use std::fmt::Display;
use std::io;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering};

use num_enum::FromPrimitive;

pub use super::registry::{eetop, register, unregister};
use super::statistics::POPULATION;
use super::{Blocker, Env, JavaThread, Role, State, Status, Thread, WaitList, fields, registry};
use crate::config::Config;
use crate::config::config;
use crate::heap::Obj;
use crate::model::known;
use crate::platform::clock::CpuClock;
use crate::platform::{checkpoint, thread_signals};
use crate::replay::scheduler::{self, Origin};
use crate::stack::Stack;

thread_local! {
    /// Serves only C entry points that are given no `JNIEnv`. Everything else is passed its thread.
    ///
    /// It has no destructor, since C code attaches and detaches after those have run.
    static CURRENT: Cell<Option<NonNull<JavaThread>>> = const { Cell::new(None) };
}

/// How far the VM's life has come, as C code that wants to attach sees it.
#[derive(Clone, Copy, PartialEq, Eq, FromPrimitive)]
#[repr(u8)]
pub enum Phase {
    /// The JDK cannot make threads yet.
    #[num_enum(default)]
    Starting,
    Running,
    /// Every thread but the one that has ended the VM is held for good.
    Ended,
}

static PHASE: AtomicU8 = AtomicU8::new(Phase::Starting as u8);

pub fn phase() -> Phase {
    PHASE.load(Ordering::SeqCst).into()
}

pub fn reach(phase: Phase) {
    PHASE.store(phase as u8, Ordering::SeqCst);
}

static SPAWNED_OS_THREADS: AtomicUsize = AtomicUsize::new(0);
static NON_DAEMONS: AtomicUsize = AtomicUsize::new(0);
static NON_DAEMON_ENDED: WaitList = WaitList::new();

/// The thread that the calling OS thread runs, if it is attached. It is fit for a signal handler.
#[inline]
pub fn current() -> Option<NonNull<JavaThread>> {
    CURRENT.get()
}

/// The calling thread, if it is attached.
pub fn current_shared() -> Option<Arc<JavaThread>> {
    // SAFETY: the thread is the caller's own, and the token only counts a reference.
    current().map(|own| unsafe { Thread::from_raw(own) }.shared())
}

/// Writes the fatal report about the calling thread, whatever its state.
pub fn fatal_on_current(headline: impl Display) -> ! {
    // SAFETY: the thread never goes back to whatever held its token.
    let thread = current().map(|own| unsafe { Thread::from_raw(own) });
    super::fatal_in(thread.as_ref().map(Thread::as_stopped).as_ref(), headline)
}

/// Runs `work` if the calling thread is attached. Unless it is in the VM, `work` must not touch the heap.
pub fn with_current(work: impl FnOnce(&Thread)) {
    // SAFETY: the thread is the caller's own, and a shared token cannot reach a safepoint.
    current().map(|own| unsafe { Thread::from_raw(own) }).inspect(|thread| work(thread));
}

/// Runs `work` if the calling thread is attached and in the VM.
pub fn if_in_vm(work: impl FnOnce(&Thread)) {
    with_current(|thread| {
        if thread.state() == State::Vm {
            work(thread);
        }
    });
}

/// Runs `work`, which may reach safepoints, if the calling thread is in the VM. Then it calls `end`.
pub fn finally(work: fn(&mut Thread), end: impl FnOnce() -> Infallible) -> ! {
    // SAFETY: the thread never goes back to whatever held its token.
    let thread = current().map(|own| unsafe { Thread::from_raw(own) });
    if let Some(mut thread) =
        thread.filter(|thread| thread.state() == State::Vm && thread.is_alive())
    {
        work(&mut thread);
    }
    match end() {}
}

pub(super) fn address_of(thread: &Arc<JavaThread>) -> NonNull<JavaThread> {
    NonNull::new(Arc::as_ptr(thread).cast_mut()).expect("an allocation is not at zero")
}

/// Runs `work` while the calling OS thread, and its `JNIEnv`, stand for `thread`.
pub(super) fn as_current<R>(thread: &Arc<JavaThread>, work: impl FnOnce() -> R) -> R {
    let carrier = current().expect("only an attached thread runs another");
    let env = Env::current().expect("an attached thread has one");
    let switch_to = |thread| {
        CURRENT.set(Some(thread));
        // SAFETY: both threads run on this OS thread for now, and outlive the work.
        unsafe { env.lead_to(thread) };
    };
    switch_to(address_of(thread));
    let result = work();
    switch_to(carrier);
    result
}

/// Binds the calling OS thread to `shared` until [`detach`], and enters the VM.
pub fn adopt(shared: Arc<JavaThread>) -> Thread {
    adopt_from(Origin::Run, shared)
}

fn adopt_from(origin: Origin, shared: Arc<JavaThread>) -> Thread {
    let address = address_of(&shared);
    std::mem::forget(shared);
    CURRENT.set(Some(address));
    thread_signals::prepare();
    // SAFETY: the thread is this OS thread's own from now on, and this is its only token.
    let mut thread = unsafe {
        Env::owned_by(address).lead_to(address);
        Thread::from_raw(address)
    };
    thread.enter_vm();
    thread.context().stack.measure_native_stack();
    thread.statistics.cpu_clock.get_or_init(CpuClock::of_this_thread);
    scheduler::join(&mut thread, origin);
    thread
}

/// Makes the calling OS thread known to the VM, with no `java.lang.Thread` yet.
pub fn attach() -> io::Result<Thread> {
    scheduler::before_attach();
    let registered = registry::register(config().stack_size, Role::Platform);
    Ok(adopt_from(Origin::Outside, registered.inspect_err(|_| scheduler::abandon_attach())?))
}

/// Undoes [`attach`]. The token must not be used for anything else afterwards.
pub fn detach(thread: Thread) {
    thread.context().object.set(None);
    registry::unregister(&thread);
    scheduler::leave(&thread);
    thread.set_state(State::Blocked);
    CURRENT.set(None);
    thread_signals::restore();
    // SAFETY: this is the reference that `adopt` has kept.
    drop(unsafe { Arc::from_raw(thread.as_raw().as_ptr()) });
}

/// Detaches `old` and attaches the OS thread as a new thread. Returns `old` if there is no memory for one.
pub fn reattach(old: Thread) -> Thread {
    let Ok(new) = registry::register(config().stack_size, Role::Platform) else { return old };
    detach(old);
    adopt(new)
}

/// Whether the VM ends without waiting for a thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Daemon {
    Yes,
    No,
}

impl Daemon {
    pub fn of(thread_object: Obj) -> Self {
        if fields::THREAD_DAEMON.get::<u8>(thread_object) == 0 { Self::No } else { Self::Yes }
    }
}

/// Ties `target`, which runs no Java code yet, to its object.
pub fn bind(target: &JavaThread, object: Obj, daemon: Daemon) {
    target.set_java_object(Some(object));
    object.set(&known::THREAD_EETOP, registry::eetop(target));
    if !target.is_hidden() {
        POPULATION.add();
    }
    if daemon == Daemon::No {
        NON_DAEMONS.fetch_add(1, Ordering::SeqCst);
    }
}

pub fn unbind(target: &JavaThread, object: Obj, status: Status) {
    object.set(&known::THREAD_EETOP, 0_i64);
    if !target.is_hidden() {
        POPULATION.remove();
    }
    status.store(object);
}

/// Counts a thread as ended, for [`wait_for_non_daemons`].
pub fn count_out(daemon: Daemon) {
    if daemon == Daemon::No {
        NON_DAEMONS.fetch_sub(1, Ordering::SeqCst);
        NON_DAEMON_ENDED.wake_all();
    }
}

/// Runs `body` on a new OS thread whose C stack suits a Java stack of `stack_size` bytes.
pub fn spawn_os_thread<R: Send + 'static>(
    name: &str,
    stack_size: usize,
    body: impl FnOnce() -> R + Send + 'static,
) -> io::Result<std::thread::JoinHandle<R>> {
    struct Counted;
    impl Drop for Counted {
        fn drop(&mut self) {
            SPAWNED_OS_THREADS.fetch_sub(1, Ordering::Relaxed);
        }
    }
    SPAWNED_OS_THREADS.fetch_add(1, Ordering::Relaxed);
    let counted = Counted;
    checkpoint::spawn(os_thread(name, stack_size, config()), move || {
        let _counted = counted;
        body()
    })
}

/// How many threads of [`spawn_os_thread`] are running.
pub fn spawned_os_threads() -> usize {
    SPAWNED_OS_THREADS.load(Ordering::Relaxed)
}

pub fn os_thread(name: &str, stack_size: usize, config: &Config) -> std::thread::Builder {
    let builder = std::thread::Builder::new().name(name.replace('\0', " "));
    builder.stack_size(Stack::native_size(stack_size, config))
}

/// Waits until at most `remaining` threads are left that are not daemons.
pub fn wait_for_non_daemons(thread: &mut Thread, remaining: usize) {
    let are_gone = || NON_DAEMONS.load(Ordering::SeqCst) <= remaining;
    while NON_DAEMON_ENDED.wait_until(thread, Blocker::Internal, are_gone).is_err() {
        thread.take_exception();
    }
}
