//! Small services for agents: ids, properties, class paths, modules and threads.

use std::ffi::CStr;
use std::io;
use std::path::Path;
use std::thread::JoinHandle;
use std::time::Instant;

use crate::config::config;
use crate::heap::sampling::Allocation;
use crate::image::{Archive, ArchiveError, Jdk};
use crate::instrument::allocations;
use crate::jni::{Ref, Text, attach, enter_unscoped};
use crate::loading::BootPath;
use crate::model::{Class, Field, Loader, Member, Method, known};
use crate::platform::clock::CpuClock;
use crate::runtime::java_threads;
use crate::threads::Env;
use crate::threads::blocking::{self, Awakening};
use crate::threads::lifecycle::{self, Phase};
use crate::threads::{Daemon, JavaThread, Status, fields};
use crate::tool::callback::without_unwinding;
use crate::tool::control::lending_token;
use crate::tool::inspect::{self, Category};
use crate::tool::invoke::{DEFAULT_THREAD_NAME, ensure_thread_object};
use crate::tool::thread::{Handle, MetadataAccess, Thread};
use crate::tool::value::Value;
use crate::{config, image, loading, model, threads};

/// The `jmethodID`.
pub fn method_id(method: &Method) -> usize {
    method.id()
}

/// The `jfieldID`.
pub fn field_id(field: &Field) -> usize {
    field.id()
}

/// The method of a `jmethodID`, while its class is loaded. It may be called outside the VM.
pub fn method_by_id(_: MetadataAccess, id: usize) -> Option<&'static Method> {
    Method::by_id(id).ok().filter(|method| is_loaded(method.class()))
}

/// The field of a `jfieldID`, while its class is loaded.
pub fn field_by_id(_in_vm: &Thread, id: usize) -> Option<&'static Field> {
    // The fields that the VM adds to a class hold its own pointers.
    let is_declared = |field: &Field| field.class().field_at(field.index()).is_some();
    Field::by_id(id).ok().filter(|field| is_loaded(field.class()) && is_declared(field))
}

/// An id can be guessed before the definition of its class is complete.
fn is_loaded(class: &Class) -> bool {
    model::loaded_class(class.id()).is_some()
}

/// The JDK that the VM runs on.
pub fn jdk() -> &'static Jdk {
    image::jdk()
}

/// The properties that the VM gives the JDK at its start. A later one replaces an earlier one.
pub fn properties() -> Vec<(String, String)> {
    config::properties()
}

/// Adds to [`properties`]. Java code sees the property only if the JDK has not started yet.
pub fn set_property(name: &str, value: &str) {
    config::set_property(name, value);
}

/// Adds a folder or a jar to the end of the boot class path.
pub fn append_to_boot_path(path: &Path) -> Result<(), ArchiveError> {
    Archive::open(path).map(|archive| BootPath::get().appended.write().push(archive))
}

/// Loads a class of the boot loader.
pub fn boot_class(thread: &mut Thread, name: &str) -> Option<&'static Class> {
    thread.raw_mut().setting_exception_aside(|raw| {
        // A failure constructs an exception, which runs Java code.
        let loaded = ensure_thread_object(raw, DEFAULT_THREAD_NAME)
            .and_then(|()| loading::load(raw, Loader::boot(), name));
        loaded.inspect_err(|_| _ = raw.take_exception()).ok()
    })
}

/// The named module that has a package, such as `java/lang`, in a loader or else the boot loader.
pub fn named_module<'s>(
    thread: &Thread<'s>,
    loader: Option<Handle>,
    package: &str,
) -> inspect::Result<Option<Handle<'s>>> {
    loader.map(|loader| Category::Loader.require(thread, loader)).transpose()?;
    let module = Loader::of(loader.map(|loader| loader.get(thread))).modules.owner_of(package);
    Ok(thread.handle_of(module.and_then(|module| module.object(thread.raw()))))
}

/// A primitive as the bits of a `jvalue`.
pub fn value_bits(thread: &Thread, value: Value) -> u64 {
    if value.object().is_some() { 0 } else { value.raw().to_bits(thread.raw()) }
}

/// The priority of a `java.lang.Thread`.
pub fn priority(thread: &Thread, object: Handle) -> inspect::Result<i32> {
    const OF_VIRTUAL_THREADS: i32 = 5;
    Ok(match inspect::is_virtual_thread(thread, object)? {
        true => OF_VIRTUAL_THREADS,
        false => fields::THREAD_PRIORITY.get(object.get(thread)),
    })
}

/// Whether a `java.lang.Thread` is a daemon.
pub fn is_daemon(thread: &Thread, object: Handle) -> inspect::Result<bool> {
    Category::Thread.require(thread, object)?;
    let object = object.get(thread);
    Ok(threads::is_virtual(object) || fields::THREAD_DAEMON.get::<u8>(object) != 0)
}

/// The interrupt status of a `java.lang.Thread`.
pub fn is_interrupted(thread: &Thread, object: Handle) -> inspect::Result<bool> {
    Category::Thread.require(thread, object)?;
    Ok(object.get(thread).get::<u8>(&known::THREAD_INTERRUPTED) != 0)
}

/// The processor time that a platform thread has used.
pub fn cpu_nanos(target: &JavaThread) -> i64 {
    target.statistics.cpu_clock.get().map_or(0, |clock| clock.nanos())
}

/// The processor time that the calling OS thread has used.
pub fn current_cpu_nanos() -> i64 {
    CpuClock::of_this_thread().nanos()
}

/// Has the VM report the allocations that `is_wanted` accepts. It is called with the world stopped.
pub fn watch_allocations(thread: &mut Thread, is_wanted: impl Fn(Allocation) -> bool) {
    allocations::watch_allocations(thread.raw_mut(), |kind| without_unwinding(|| is_wanted(kind)));
}

/// Waits until `is_met`, an interrupt or the deadline. Whoever makes it true calls [`wake`].
///
/// The thread's status in Java does not change.
pub fn wait_interruptibly(
    thread: &mut Thread,
    deadline: Option<Instant>,
    is_met: impl Fn() -> bool,
) -> Awakening {
    blocking::wait_interruptibly(thread.raw_mut(), deadline, is_met)
}

/// Has a thread in [`wait_interruptibly`] test its condition again.
pub fn wake(target: &JavaThread) {
    blocking::wake(target);
}

/// Starts a platform thread that has never been started, as a daemon that runs `body` in place of `run`.
pub fn start_agent_thread(
    thread: &mut Thread,
    object: Handle,
    priority: i32,
    body: impl FnOnce(&mut Thread) + Send + 'static,
) -> inspect::Result<()> {
    let java = Category::Thread.open(thread, object)?;
    if threads::is_virtual(java) || Status::of(java) != Status::New {
        return Err(inspect::Error::Expected(Category::Thread));
    }
    fields::THREAD_PRIORITY.set(java, priority);
    fields::THREAD_DAEMON.set(java, 1_u8);
    let raw = thread.raw_mut();
    java_threads::start_with(raw, object.raw(), Some(Box::new(lending_token(body)))).map_err(|_| {
        raw.take_exception();
        inspect::Error::OutOfMemory
    })
}

/// Runs `body` on a new daemon thread that tools see. It gives `None` if there is no memory for one.
pub fn spawn_visible<R: Send + 'static>(
    _: MetadataAccess,
    name: &'static CStr,
    body: impl FnOnce(&mut Thread) -> R + Send + 'static,
) -> io::Result<JoinHandle<Option<R>>> {
    if lifecycle::phase() == Phase::Starting {
        return Err(io::Error::other("the VM has not started"));
    }
    lifecycle::spawn_os_thread(&name.to_string_lossy(), config().stack_size, move || {
        // It does what a thread of C's would, so that a recording has it.
        attach::attach(Text::of(name), Ref::NULL, Daemon::Yes).ok()?;
        let work = |thread: &mut threads::Thread| {
            thread.scope(|thread| without_unwinding(|| body(Thread::lend(thread))))
        };
        let result = Env::current().map(|env| enter_unscoped(env, work));
        let _ = attach::detach();
        result
    })
}
