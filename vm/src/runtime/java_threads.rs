//! A thread's life as Java sees it: its `java.lang.Thread`, its start, its `run` and its end.

use std::io;
use std::sync::OnceLock;

use super::strings;
use crate::config::config;
use crate::heap;
use crate::heap::{Global, Handle, Value};
use crate::image::release;
use crate::instrument::raise;
use crate::model::known;
use crate::model::known::KnownField;
use crate::replay;
use crate::replay::{fork, hunt};
use crate::stack::BreakReason;
use crate::threads::monitor::Notify;
use crate::threads::{Daemon, Result, Role, Status, Thread, fields, lifecycle, monitor};

static MAIN_THREAD_GROUP: OnceLock<Global> = OnceLock::new();

/// The group of the main thread, which threads that attach from C join too.
pub fn main_thread_group(thread: &Thread) -> Handle {
    MAIN_THREAD_GROUP.get().expect("the group is made before any native code runs").handle(thread)
}

const NORMAL_PRIORITY: i32 = 5;

/// Ties the running continuation to the virtual thread that it is.
pub fn begin_virtual(thread: &mut Thread, object: Handle) {
    thread.context().object.set(Some(object.get(thread)));
    object.get(thread).set(&known::THREAD_EETOP, lifecycle::eetop(thread));
    raise::thread_started(thread);
}

pub fn end_virtual(thread: &mut Thread) {
    raise::thread_ending(thread);
    if let Some(object) = thread.object() {
        object.get(thread).set(&known::THREAD_EETOP, 0_i64);
    }
    thread.context().object.set(None);
}

/// Gives an attached thread its `java.lang.Thread`. The JDK generates a name if `name` is `None`.
pub fn create_object(
    thread: &mut Thread,
    group: Handle,
    name: Option<&str>,
    daemon: Daemon,
) -> Result<()> {
    let object = bind_new_object(thread, daemon)?;
    let constructed = construct(thread, object, group, name);
    // The constructor has cleared the field.
    fields::THREAD_DAEMON.set(object.get(thread), u8::from(daemon == Daemon::Yes));
    let added = constructed.and_then(|_| match release::has_old_thread_life() {
        true => known::THREAD_GROUP_ADD.call(thread, &[group.into(), object.into()]),
        false => Ok(Value::Void),
    });
    if let Err(thrown) = added {
        lifecycle::unbind(thread, object.get(thread), Status::Terminated);
        thread.context().object.set(None);
        lifecycle::count_out(daemon);
        return Err(thrown);
    }
    thread.set_status(Status::Runnable);
    raise::thread_started(thread);
    Ok(())
}

/// Like [`create_object`], for the one thread that the JDK itself adds to its group.
pub fn create_main_object(thread: &mut Thread, group: Handle) -> Result<()> {
    MAIN_THREAD_GROUP.get_or_init(|| Global::new(thread, group));
    let object = bind_new_object(thread, Daemon::No)?;
    construct(thread, object, group, Some("main")).map(|_| thread.set_status(Status::Runnable))
}

/// Gives a hidden thread its `java.lang.Thread`. The fields are filled in here, because the constructor
/// takes locks that a suspended thread may hold, and uses up one of the program's thread ids.
pub fn create_hidden_object(thread: &mut Thread, group: Handle, name: &str) -> Result<()> {
    const FIRST_ID: i64 = 1 << 62;
    let name = strings::new(thread, name)?;
    let object = new_bare_thread(thread)?.get(thread);
    object.set_ref(&known::THREAD_NAME, Some(name.get(thread)));
    object.set(&known::THREAD_ID, FIRST_ID + thread.id().0.cast_signed());
    fields::THREAD_GROUP.set_ref(object, group.get(thread));
    fields::THREAD_PRIORITY.set(object, NORMAL_PRIORITY);
    fields::THREAD_DAEMON.set(object, 1_u8);
    Status::Runnable.store(object);
    lifecycle::bind(thread, object, Daemon::Yes);
    Ok(())
}

fn bind_new_object(thread: &mut Thread, daemon: Daemon) -> Result<Handle> {
    let class = known::THREAD.initialised(thread)?;
    let object = heap::new_instance(thread, class)?;
    // The constructor copies this from the current thread, which is the one being constructed.
    fields::THREAD_PRIORITY.set(object.get(thread), NORMAL_PRIORITY);
    lifecycle::bind(thread, object.get(thread), daemon);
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

/// Runs `body` on a new thread that has no `java.lang.Thread`, and that programs and debuggers do not see.
pub fn spawn_hidden(
    name: &str,
    body: impl FnOnce(&mut Thread) + Send + 'static,
) -> io::Result<std::thread::JoinHandle<()>> {
    let child = lifecycle::register(config().stack_size, Role::Hidden)?;
    let adopted = child.clone();
    let run = move || {
        let mut thread = lifecycle::adopt(adopted);
        thread.scope(|thread| {
            body(thread);
            finish(thread);
        });
        lifecycle::detach(thread);
    };
    lifecycle::spawn_os_thread(name, config().stack_size, run)
        .inspect_err(|_| lifecycle::unregister(&child))
}

/// `Thread.start0`.
pub fn start(thread: &mut Thread, object: Handle) -> Result<()> {
    start_with(thread, object, None)
}

/// What a thread runs in place of its `run` method.
pub type Task = Box<dyn FnOnce(&mut Thread) + Send>;

pub fn start_with(thread: &mut Thread, object: Handle, task: Option<Task>) -> Result<()> {
    const SMALLEST_STACK: usize = 128 << 10;
    fork::forbid("starts a thread");
    let java = object.get(thread);
    let stack_size = match fields::THREAD_STACK_SIZE.get::<i64>(java) {
        ..=0 => config().stack_size,
        size => (size as usize).max(SMALLEST_STACK),
    };
    let name = java.get_ref(&known::THREAD_NAME).map(strings::to_rust).unwrap_or_default();
    let started = lifecycle::register(stack_size, Role::Platform).and_then(|child| {
        lifecycle::bind(&child, java, Daemon::of(java));
        Status::Runnable.store(java);
        let adopted = child.clone();
        lifecycle::spawn_os_thread(&name, stack_size, move || run(lifecycle::adopt(adopted), task))
            .inspect_err(|_| {
                lifecycle::unbind(&child, java, Status::New);
                lifecycle::unregister(&child);
                lifecycle::count_out(Daemon::of(java));
            })
    });
    match started {
        Ok(_) => {
            hunt::follow_policy(thread);
            Ok(())
        }
        Err(_) => {
            replay::cannot_repeat(thread, "a failure to make a thread");
            let message = "unable to create native thread: possibly out of memory or process/resource limits reached";
            crate::instrument::agents::exhausted(
                thread,
                crate::instrument::agents::Exhausted::Threads,
                message,
            );
            Err(thread.throw_out_of_memory(message))
        }
    }
}

fn run(mut thread: Thread, task: Option<Task>) {
    thread.scope(|thread| {
        raise::thread_started(thread);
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
    lifecycle::detach(thread);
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
    raise::thread_ending(thread);
    monitor::exit_all(thread, thread.as_stopped(), None);
    while monitor::enter(thread, object, None).is_err() {
        thread.take_exception();
    }
    // Read this first: once the thread is no longer alive, `setDaemon` can change it.
    let daemon = Daemon::of(object.get(thread));
    lifecycle::unbind(thread, object.get(thread), Status::Terminated);
    thread.context().object.set(None);
    // Neither can fail, since the monitor is held.
    let _ =
        monitor::notify(thread, object, Notify::All).and_then(|()| monitor::exit(thread, object));
    lifecycle::count_out(daemon);
}

/// A `java.lang.Thread` with the parts that each one has, on which no constructor has run.
fn new_bare_thread(thread: &mut Thread) -> Result<Handle> {
    static BLOCKER_LOCK: KnownField = KnownField::new(&known::THREAD, "blockerLock");
    static INTERRUPT_LOCK: KnownField = KnownField::new(&known::THREAD, "interruptLock");
    let parts: &[_] = if release::has_thread_field_holder() {
        &[(&INTERRUPT_LOCK, &known::OBJECT), (&fields::THREAD_HOLDER, &fields::FIELD_HOLDER)]
    } else {
        &[(&BLOCKER_LOCK, &known::OBJECT)]
    };
    let class = known::THREAD.initialised(thread)?;
    let object = heap::new_instance(thread, class)?;
    for &(field, class) in parts {
        let class = class.initialised(thread)?;
        let part = heap::new_instance(thread, class)?;
        object.get(thread).set_ref(field, Some(part.get(thread)));
    }
    Ok(object)
}
