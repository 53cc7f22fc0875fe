//! How threads start, attach and end, and what `java.lang.Thread` shows of that.

use std::cell::Cell;
use std::io;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering};

use super::monitor::{self, Notify};
use super::statistics::POPULATION;
use super::{Blocker, JavaThread, State, Thread, WaitList, registry, unmounting};
use crate::release;
use fathom_classfile::Constant;

use crate::classes::Field;
use crate::classes::known::{self, known_classes};
use crate::config::config;
use crate::heap::{self, Handle, Obj};
use crate::jni::Env;
use crate::platform::clock::CpuClock;
use crate::platform::thread_signals;
use crate::runtime::{Result, Value, exceptions, strings};
use crate::stack::{BreakReason, Stack};
use crate::tool;

known_classes! {
    VIRTUAL_THREAD = "java/lang/VirtualThread" {
        VIRTUAL_STATE = "state",
        VIRTUAL_CARRIER = "carrierThread",
    }
}

pub fn is_virtual(thread_object: Obj) -> bool {
    VIRTUAL_THREAD.is(thread_object.class())
}

/// The values of `Thread.threadStatus`, which are JVMTI's thread states.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Status {
    New = 0,
    Runnable = 0x5,
    Sleeping = 0xE1,
    Waiting = 0x191,
    TimedWaiting = 0x1A1,
    Parked = 0x291,
    TimedParked = 0x2A1,
    Blocked = 0x401,
    Terminated = 0x2,
    /// What tools are told of a carrier while a virtual thread is mounted on it. It is never stored.
    Carrying = 0x91,
}

impl Status {
    pub(crate) fn of(thread_object: Obj) -> Self {
        use Status::*;
        if is_virtual(thread_object) {
            return Self::of_virtual(thread_object);
        }
        let stored: i32 = release::THREAD_STATUS.get(thread_object);
        let all =
            [Runnable, Sleeping, Waiting, TimedWaiting, Parked, TimedParked, Blocked, Terminated];
        all.into_iter().find(|&status| status as i32 == stored).unwrap_or(New)
    }

    /// The JDK keeps a virtual thread's state itself, in numbers that differ between releases.
    fn of_virtual(thread_object: Obj) -> Self {
        let Some(class) = VIRTUAL_THREAD.if_loaded() else { return Status::New };
        let state: i32 = thread_object.get(&VIRTUAL_STATE);
        let is_state = |field: &&Field| {
            field
                .info()
                .and_then(|(info, file)| file.pool.get(info.constant_value?))
                .is_some_and(|value| matches!(value, Constant::Integer(value) if *value == state))
        };
        match class.fields().iter().find(is_state).map(Field::name) {
            Some("NEW") => Status::New,
            Some("TERMINATED") => Status::Terminated,
            Some("PARKED" | "PINNED") => Status::Parked,
            Some("TIMED_PARKED" | "TIMED_PINNED") => Status::TimedParked,
            Some("BLOCKED") => Status::Blocked,
            Some("WAIT") => Status::Waiting,
            Some("TIMED_WAIT") => Status::TimedWaiting,
            // One that waits without giving its carrier up says so in the carrier's status.
            Some("RUNNING") => {
                thread_object.get_ref(&VIRTUAL_CARRIER).map_or(Status::Runnable, Self::of)
            }
            _ => Status::Runnable,
        }
    }

    pub(super) fn store(self, thread_object: Obj) {
        release::THREAD_STATUS.set(thread_object, self as i32);
    }

    /// A thread in `Object.wait` has been notified, and from now on waits for the monitor.
    pub(super) fn note_notified(thread_object: Obj) {
        if !is_virtual(thread_object) {
            return Status::Blocked.store(thread_object);
        }
        if release::unmounts_at_monitors() {
            unmounting::end_wait(thread_object);
        }
        // One that is pinned shows its carrier's status. One that is leaving must not change that.
        if let Some(carrier) = thread_object.get_ref(&VIRTUAL_CARRIER)
            && matches!(Self::of(carrier), Status::Waiting | Status::TimedWaiting)
        {
            Status::Blocked.store(carrier);
        }
    }

    pub(super) fn while_in(blocker: Blocker, is_timed: bool) -> Self {
        match (blocker, is_timed) {
            (Blocker::MonitorEnter, _) => Status::Blocked,
            (Blocker::ObjectWait, false) => Status::Waiting,
            (Blocker::ObjectWait, true) => Status::TimedWaiting,
            (Blocker::Park, false) => Status::Parked,
            (Blocker::Park, true) => Status::TimedParked,
            (Blocker::Sleep, _) => Status::Sleeping,
            (Blocker::ClassInitialisation | Blocker::Internal, _) => Status::Runnable,
        }
    }
}

impl Thread {
    pub(super) fn set_status(&self, status: Status) {
        if let Some(object) = self.carrier_object() {
            status.store(object.get(self));
        }
    }
}

impl JavaThread {
    /// The `java.lang.Thread`, which is missing while the thread is being set up and after its end.
    pub(crate) fn java_object<'t>(&self, _in_vm: &'t Thread) -> Option<Obj<'t>> {
        // SAFETY: the word is a root that its owner writes only whole, and the token keeps the collector away.
        unsafe { Obj::at(self.context_unchecked().object.as_ptr().read_volatile()) }
    }
}

thread_local! {
    /// Serves only C entry points that are given no `JNIEnv`. Everything else is passed its thread.
    ///
    /// It has no destructor, since C code attaches and detaches after those have run.
    static CURRENT: Cell<Option<NonNull<JavaThread>>> = const { Cell::new(None) };
}

/// How far the VM's life has come, as C code that wants to attach sees it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// The JDK cannot make threads yet.
    Starting,
    Running,
    /// Every thread but the one that has ended the VM is held for good.
    Ended,
}

static PHASE: AtomicU8 = AtomicU8::new(Phase::Starting as u8);

pub fn phase() -> Phase {
    [Phase::Starting, Phase::Running, Phase::Ended][usize::from(PHASE.load(Ordering::SeqCst))]
}

pub fn reach(phase: Phase) {
    PHASE.store(phase as u8, Ordering::SeqCst);
}

const NORMAL_PRIORITY: i32 = 5;

static NON_DAEMONS: AtomicUsize = AtomicUsize::new(0);
static NON_DAEMON_ENDED: WaitList = WaitList::new();

/// The thread that the calling OS thread runs, if it is attached. It is fit for a signal handler.
#[inline]
pub fn current() -> Option<NonNull<JavaThread>> {
    CURRENT.get()
}

pub(super) fn address_of(thread: &Arc<JavaThread>) -> NonNull<JavaThread> {
    NonNull::new(Arc::as_ptr(thread).cast_mut()).expect("an allocation is not at zero")
}

/// Runs `work` while the calling OS thread, and its `JNIEnv`, stand for `thread`.
pub(super) fn as_current<R>(thread: Arc<JavaThread>, work: impl FnOnce() -> R) -> R {
    let carrier = current().expect("only an attached thread runs another");
    let env = Env::current().expect("an attached thread has one");
    let switch_to = |thread| {
        CURRENT.set(Some(thread));
        // SAFETY: both threads run on this OS thread for now, and outlive the work.
        unsafe { env.lead_to(thread) };
    };
    switch_to(address_of(&thread));
    let result = work();
    switch_to(carrier);
    result
}

/// Ties the running continuation to the virtual thread that it is.
pub fn begin_virtual(thread: &mut Thread, object: Handle) {
    thread.context().object.set(object.get(thread).address());
    object.get(thread).set(&known::THREAD_EETOP, registry::ticket(thread));
    tool::raise::thread_started(thread);
}

pub fn end_virtual(thread: &mut Thread) {
    tool::raise::thread_ending(thread);
    if let Some(object) = thread.object() {
        object.get(thread).set(&known::THREAD_EETOP, 0_i64);
    }
    thread.context().object.set(0);
}

/// Binds the calling OS thread to `shared` until [`detach`], and enters the VM.
fn adopt(shared: Arc<JavaThread>) -> Thread {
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
    thread
}

/// Makes the calling OS thread known to the VM, with no `java.lang.Thread` yet.
pub fn attach(is_hidden: bool) -> io::Result<Thread> {
    Ok(adopt(registry::register(config().stack_size, is_hidden)?))
}

/// Undoes [`attach`]. The token must not be used for anything else afterwards.
pub fn detach(thread: Thread) {
    thread.context().object.set(0);
    registry::unregister(&thread);
    thread.set_state(State::Blocked);
    CURRENT.set(None);
    thread_signals::restore();
    // SAFETY: this is the reference that `adopt` has kept.
    drop(unsafe { Arc::from_raw(thread.as_raw().as_ptr()) });
}

/// Makes the calling OS thread a new thread of the VM. Without memory for one it stays the old one.
pub fn reattach(old: Thread) -> Thread {
    let Ok(new) = registry::register(config().stack_size, false) else { return old };
    detach(old);
    adopt(new)
}

fn is_daemon(object: Obj) -> bool {
    release::THREAD_DAEMON.get::<u8>(object) != 0
}

/// Ties `target`, which runs no Java code yet, to its object.
fn bind(target: &JavaThread, object: Obj, is_daemon: bool) {
    // SAFETY: the target is the caller or has no OS thread yet, and the caller keeps the collector away.
    unsafe { target.context_unchecked() }.object.set(object.address());
    object.set(&known::THREAD_EETOP, registry::ticket(target));
    if !target.is_hidden() {
        POPULATION.add();
    }
    if !is_daemon {
        NON_DAEMONS.fetch_add(1, Ordering::SeqCst);
    }
}

fn unbind(target: &JavaThread, object: Obj, status: Status) {
    object.set(&known::THREAD_EETOP, 0_i64);
    if !target.is_hidden() {
        POPULATION.remove();
    }
    status.store(object);
}

fn count_out(was_daemon: bool) {
    if !was_daemon {
        NON_DAEMONS.fetch_sub(1, Ordering::SeqCst);
        NON_DAEMON_ENDED.wake_all();
    }
}

/// Gives an attached thread its `java.lang.Thread`, which makes it up a name if `name` is `None`.
pub fn create_object(
    thread: &mut Thread,
    group: Handle,
    name: Option<&str>,
    daemon: bool,
) -> Result<()> {
    let object = bind_new_object(thread, daemon)?;
    let constructed = construct(thread, object, group, name);
    // The constructor has cleared the field.
    release::THREAD_DAEMON.set(object.get(thread), u8::from(daemon));
    let added = constructed.and_then(|_| match release::has_old_thread_life() {
        true => known::THREAD_GROUP_ADD.call(thread, &[group.into(), object.into()]),
        false => Ok(Value::Void),
    });
    if let Err(thrown) = added {
        unbind(thread, object.get(thread), Status::Terminated);
        thread.context().object.set(0);
        count_out(daemon);
        return Err(thrown);
    }
    thread.set_status(Status::Runnable);
    tool::raise::thread_started(thread);
    Ok(())
}

/// Like [`create_object`], for the one thread that the JDK itself adds to its group.
pub fn create_main_object(thread: &mut Thread, group: Handle) -> Result<()> {
    let object = bind_new_object(thread, false)?;
    construct(thread, object, group, Some("main")).map(|_| thread.set_status(Status::Runnable))
}

/// Gives a hidden thread its `java.lang.Thread`. The fields are filled in here, because the constructor
/// takes locks that a suspended thread may hold, and uses up one of the program's thread ids.
pub fn create_hidden_object(thread: &mut Thread, group: Handle, name: &str) -> Result<()> {
    const FIRST_ID: i64 = 1 << 62;
    let name = strings::new(thread, name)?;
    let object = release::new_bare_thread(thread)?.get(thread);
    object.set_ref(&known::THREAD_NAME, Some(name.get(thread)));
    object.set(&known::THREAD_ID, FIRST_ID + thread.id().0.cast_signed());
    release::THREAD_GROUP.set_ref(object, group.get(thread));
    release::THREAD_PRIORITY.set(object, NORMAL_PRIORITY);
    release::THREAD_DAEMON.set(object, 1_u8);
    Status::Runnable.store(object);
    bind(thread, object, true);
    Ok(())
}

fn bind_new_object(thread: &mut Thread, daemon: bool) -> Result<Handle> {
    let class = known::THREAD.initialised(thread)?;
    let object = heap::new_instance(thread, class)?;
    // The constructor copies this from the current thread, which is the one being constructed.
    release::THREAD_PRIORITY.set(object.get(thread), NORMAL_PRIORITY);
    bind(thread, object.get(thread), daemon);
    Ok(object)
}

fn construct(
    thread: &mut Thread,
    object: Handle,
    group: Handle,
    name: Option<&str>,
) -> Result<Value> {
    match name.map(|name| strings::new(thread, name)).transpose()? {
        Some(name) => {
            known::THREAD_NEW_NAMED.call(thread, &[object.into(), group.into(), name.into()])
        }
        None => known::THREAD_NEW.call(thread, &[object.into(), group.into(), Value::NULL]),
    }
}

/// Runs `body` on a new OS thread whose C stack suits a Java stack of `stack_size` bytes.
pub fn spawn_os_thread<R: Send + 'static>(
    name: &str,
    stack_size: usize,
    body: impl FnOnce() -> R + Send + 'static,
) -> io::Result<std::thread::JoinHandle<R>> {
    std::thread::Builder::new()
        .name(name.replace('\0', " "))
        .stack_size(Stack::native_size(stack_size))
        .spawn(body)
}

/// Runs `body` on a new thread that has no `java.lang.Thread`, and that programs and debuggers do not see.
pub fn spawn_hidden(
    name: &str,
    body: impl FnOnce(&mut Thread) + Send + 'static,
) -> io::Result<std::thread::JoinHandle<()>> {
    let child = registry::register(config().stack_size, true)?;
    let adopted = child.clone();
    let run = move || {
        let mut thread = adopt(adopted);
        thread.scope(|thread| {
            body(thread);
            finish(thread);
        });
        detach(thread);
    };
    spawn_os_thread(name, config().stack_size, run).inspect_err(|_| registry::unregister(&child))
}

/// `Thread.start0`.
pub fn start(thread: &mut Thread, object: Handle) -> Result<()> {
    start_with(thread, object, None)
}

/// What a thread runs in place of its `run` method.
pub type Task = Box<dyn FnOnce(&mut Thread) + Send>;

pub fn start_with(thread: &mut Thread, object: Handle, task: Option<Task>) -> Result<()> {
    const SMALLEST_STACK: usize = 128 << 10;
    let java = object.get(thread);
    let stack_size = match release::THREAD_STACK_SIZE.get::<i64>(java) {
        ..=0 => config().stack_size,
        size => (size as usize).max(SMALLEST_STACK),
    };
    let name = java.get_ref(&known::THREAD_NAME).map(strings::to_rust).unwrap_or_default();
    let started = registry::register(stack_size, false).and_then(|child| {
        bind(&child, java, is_daemon(java));
        Status::Runnable.store(java);
        let adopted = child.clone();
        spawn_os_thread(&name, stack_size, move || run(adopt(adopted), task)).inspect_err(|_| {
            unbind(&child, java, Status::New);
            registry::unregister(&child);
            count_out(is_daemon(java));
        })
    });
    match started {
        Ok(_) => Ok(()),
        Err(_) => {
            let message = "unable to create native thread: possibly out of memory or process/resource limits reached";
            tool::native::agents::exhausted(thread, tool::native::Exhausted::Threads, message);
            Err(exceptions::out_of_memory(thread, message))
        }
    }
}

fn run(mut thread: Thread, task: Option<Task>) {
    thread.scope(|thread| {
        tool::raise::thread_started(thread);
        let object = Value::Object(thread.object());
        let was_stopped = |object: Handle| {
            release::has_old_thread_life()
                && object.get(thread).get::<u8>(&known::THREAD_STILLBORN) != 0
        };
        if let Some(task) = task {
            task(thread);
        } else if !thread.object().is_some_and(was_stopped) {
            // A failure stays pending for `finish` to report.
            let _ = known::THREAD_RUN.call_for(thread, BreakReason::ThreadStart, &[object]);
        }
        finish(thread);
    });
    detach(thread);
}

/// Ends a thread's Java life: reports a pending exception, runs `Thread.exit` and wakes joiners.
pub fn finish(thread: &mut Thread) {
    let Some(object) = thread.object() else { return };
    let object = thread.handle(object.get(thread));
    if let Some(exception) = thread.take_exception()
        && known::THREAD_DISPATCH_UNCAUGHT.call(thread, &[object.into(), exception.into()]).is_err()
        && let Some(second) = thread.take_exception()
    {
        let name = object
            .get(thread)
            .get_ref(&known::THREAD_NAME)
            .map(strings::to_rust)
            .unwrap_or_default();
        let class = second.class(thread).java_name();
        crate::error_line!(
            "\nException: {class} thrown from the UncaughtExceptionHandler in thread \"{name}\""
        );
    }
    if !thread.is_hidden() && known::THREAD_EXIT.call(thread, &[object.into()]).is_err() {
        thread.take_exception();
    }
    tool::raise::thread_ending(thread);
    monitor::exit_all(thread, thread.as_stopped(), None);
    while monitor::enter(thread, object, None).is_err() {
        thread.take_exception();
    }
    // `setDaemon` works again as soon as the thread is no longer alive.
    let was_daemon = is_daemon(object.get(thread));
    unbind(thread, object.get(thread), Status::Terminated);
    thread.context().object.set(0);
    // Neither can fail, since the monitor is held.
    let _ =
        monitor::notify(thread, object, Notify::All).and_then(|()| monitor::exit(thread, object));
    count_out(was_daemon);
}

/// Waits until at most `remaining` threads are left that are not daemons.
pub fn wait_for_non_daemons(thread: &mut Thread, remaining: usize) {
    let are_gone = || NON_DAEMONS.load(Ordering::SeqCst) <= remaining;
    while NON_DAEMON_ENDED.wait_until(thread, Blocker::Internal, are_gone).is_err() {
        thread.take_exception();
    }
}
