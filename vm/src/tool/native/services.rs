//! Small services for agents: libraries, properties, class paths, modules and threads.

use std::ffi::CStr;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

use crate::boot;
use crate::classes::{self, BootPath, Class, Loader, known};
use crate::config::config;
use crate::heap::Handle;
use crate::image::{Archive, ArchiveError, Jdk};
use crate::jni::libraries;
use crate::platform::clock::CpuClock;
use crate::release;
use crate::runtime::Value;
use crate::threads::{JavaThread, Thread, lifecycle};
use crate::tool::inspect::{self, Category};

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

/// The `-verbose` options that can change while the VM runs.
#[derive(Clone, Copy)]
pub enum Verbose {
    Gc,
    Class,
}

static IS_INVERTED: [AtomicBool; 2] = [const { AtomicBool::new(false) }; _];

impl Verbose {
    fn at_start(self) -> bool {
        match self {
            Self::Gc => config().verbose_gc,
            Self::Class => config().verbose_class,
        }
    }

    pub fn is_on(self) -> bool {
        self.at_start() != IS_INVERTED[self as usize].load(Ordering::Relaxed)
    }

    pub fn set(self, is_on: bool) {
        IS_INVERTED[self as usize].store(is_on != self.at_start(), Ordering::Relaxed);
    }
}

pub fn jdk() -> &'static Jdk {
    boot::jdk()
}

/// The properties that the VM gives the JDK at its start. A later one replaces an earlier one.
pub fn properties() -> Vec<(String, String)> {
    boot::properties()
}

/// Java code sees the property only if the JDK has not started yet.
pub fn set_property(name: &str, value: &str) {
    boot::set_property(name, value);
}

pub fn append_to_boot_path(path: &Path) -> Result<(), ArchiveError> {
    Archive::open(path).map(|archive| BootPath::get().appended.write().push(archive))
}

/// Loads a class of the boot loader.
pub fn boot_class(thread: &mut Thread, name: &str) -> Option<&'static Class> {
    classes::load(thread, Loader::boot(), name).inspect_err(|_| _ = thread.take_exception()).ok()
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
        false => release::THREAD_PRIORITY.get(object.get(thread)),
    })
}

pub fn is_daemon(thread: &Thread, object: Handle) -> inspect::Result<bool> {
    Category::Thread.require(thread, object)?;
    let object = object.get(thread);
    Ok(lifecycle::is_virtual(object) || release::THREAD_DAEMON.get::<u8>(object) != 0)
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
    release::THREAD_PRIORITY.set(object.get(thread), priority);
    release::THREAD_DAEMON.set(object.get(thread), 1_u8);
    lifecycle::start_with(thread, object, Some(Box::new(body))).map_err(|_| {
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
        let mut thread = lifecycle::attach(false).ok()?;
        let result = thread.scope(|thread| {
            let group = boot::main_thread_group(thread);
            lifecycle::create_object(thread, group, Some(name), true).ok()?;
            let result = body(thread);
            lifecycle::finish(thread);
            Some(result)
        });
        lifecycle::detach(thread);
        result
    })
}
