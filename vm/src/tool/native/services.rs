//! Small services for agents: libraries, properties, class paths, modules and threads.

use crate::threads::Daemon;
use std::ffi::CStr;
use std::io;
use std::path::Path;
use std::thread::JoinHandle;

use crate::config::config;
use crate::heap::{Handle, Value};
use crate::image::{Archive, ArchiveError, Jdk};
use crate::jni::libraries;
use crate::loading::BootPath;
use crate::model::{Class, Loader, known};
use crate::platform::clock::CpuClock;
use crate::runtime::java_threads;
use crate::threads::{JavaThread, Thread, fields, lifecycle};
use crate::tool::inspect;
use crate::tool::inspect::Category;
use crate::{config, image, loading, threads};

/// A shared library, which stays loaded.
#[derive(Clone, Copy)]
pub struct Library(usize);

impl Library {
    pub fn open(thread: &mut Thread, path: &Path) -> Result<Self, String> {
        thread.blocking(|| libraries::open(path)).map(|library| Self(library as usize))
    }

    pub fn symbol(self, name: &CStr) -> Option<usize> {
        // SAFETY: the library is open.
        unsafe { libraries::symbol(self.0 as _, name) }.map(|address| address.as_ptr() as usize)
    }
}

pub fn jdk() -> &'static Jdk {
    image::jdk()
}

/// The properties that the VM gives the JDK at its start. A later one replaces an earlier one.
pub fn properties() -> Vec<(String, String)> {
    config::properties()
}

/// Java code sees the property only if the JDK has not started yet.
pub fn set_property(name: &str, value: &str) {
    config::set_property(name, value);
}

pub fn append_to_boot_path(path: &Path) -> Result<(), ArchiveError> {
    Archive::open(path).map(|archive| BootPath::get().appended.write().push(archive))
}

/// Loads a class of the boot loader.
pub fn boot_class(thread: &mut Thread, name: &str) -> Option<&'static Class> {
    loading::load(thread, Loader::boot(), name).inspect_err(|_| _ = thread.take_exception()).ok()
}

/// The named module that has a package, such as `java/lang`, in a loader or else the boot loader.
pub fn named_module(
    thread: &Thread,
    loader: Option<Handle>,
    package: &str,
) -> inspect::Result<Option<Handle>> {
    loader.map(|loader| Category::Loader.require(thread, loader)).transpose()?;
    let module = Loader::of(loader.map(|loader| loader.get(thread))).modules.owner_of(package);
    Ok(thread.handle_of(module.and_then(|module| module.object(thread))))
}

/// A primitive as the bits of a `jvalue`.
pub fn value_bits(thread: &Thread, value: Value) -> u64 {
    if value.object().is_some() { 0 } else { value.to_bits(thread) }
}

pub fn priority(thread: &Thread, object: Handle) -> inspect::Result<i32> {
    const OF_VIRTUAL_THREADS: i32 = 5;
    Ok(match inspect::is_virtual_thread(thread, object)? {
        true => OF_VIRTUAL_THREADS,
        false => fields::THREAD_PRIORITY.get(object.get(thread)),
    })
}

pub fn is_daemon(thread: &Thread, object: Handle) -> inspect::Result<bool> {
    Category::Thread.require(thread, object)?;
    let object = object.get(thread);
    Ok(threads::is_virtual(object) || fields::THREAD_DAEMON.get::<u8>(object) != 0)
}

pub fn is_interrupted(thread: &Thread, object: Handle) -> inspect::Result<bool> {
    Category::Thread.require(thread, object)?;
    Ok(object.get(thread).get::<u8>(&known::THREAD_INTERRUPTED) != 0)
}

pub fn cpu_nanos(target: &JavaThread) -> i64 {
    target.statistics.cpu_clock.get().map_or(0, |clock| clock.nanos())
}

pub fn current_cpu_nanos() -> i64 {
    CpuClock::of_this_thread().nanos()
}

/// Starts a new `java.lang.Thread` as a daemon that runs `body` in place of its `run`.
pub fn start_agent_thread(
    thread: &mut Thread,
    object: Handle,
    priority: i32,
    body: impl FnOnce(&mut Thread) + Send + 'static,
) -> inspect::Result<()> {
    Category::Thread.require(thread, object)?;
    fields::THREAD_PRIORITY.set(object.get(thread), priority);
    fields::THREAD_DAEMON.set(object.get(thread), 1_u8);
    java_threads::start_with(thread, object, Some(Box::new(body))).map_err(|_| {
        thread.take_exception();
        inspect::Error::OutOfMemory
    })
}

/// Runs `body` on a new daemon thread that tools see. It gives `None` if there is no memory for one.
pub fn spawn_visible<R: Send + 'static>(
    name: &'static str,
    body: impl FnOnce(&mut Thread) -> R + Send + 'static,
) -> io::Result<JoinHandle<Option<R>>> {
    lifecycle::spawn_os_thread(name, config().stack_size, move || {
        let mut thread = lifecycle::attach().ok()?;
        let result = thread.scope(|thread| {
            let group = java_threads::main_thread_group(thread);
            java_threads::create_object(thread, group, Some(name), Daemon::Yes).ok()?;
            let result = body(thread);
            java_threads::finish(thread);
            Some(result)
        });
        lifecycle::detach(thread);
        result
    })
}
