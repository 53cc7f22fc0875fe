//! What an operator asks of a running VM: its figures and flags, what fills its heap, and dumps of that.
//!
//! Nothing here runs Java code or collects.

use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use super::thread::{Handle, Thread};
pub use crate::diagnostics::Sampler;
pub use crate::diagnostics::heap::dump_file::{DumpError, DumpOptions};
pub use crate::diagnostics::heap::histogram::ClassShare;
pub use crate::diagnostics::heap::paths::{PathStep, RootPath};
use crate::diagnostics::heap::{dump_file, edges, histogram, hprof, paths};
use crate::heap::{self, history, unloading};
pub use crate::heap::{Occupancy, Reach, Usage};
use crate::jdk::management::flags;
pub use crate::jdk::management::flags::FlagError;
use crate::model::{Class, metaspace, table};
pub use crate::platform::clock::uptime;
use crate::threads::statistics::POPULATION;

/// The VM's running totals.
pub struct Counters {
    /// The heap's sizes and collections.
    pub heap: Usage,
    /// Why the last collection was made, in HotSpot's words.
    pub last_cause: Option<&'static str>,
    /// An estimate of the bytes that unloadable classes and machine code take.
    pub metadata: usize,
    /// How far that may grow before it asks for a collection.
    pub metadata_threshold: usize,
    /// How many classes have ever been loaded.
    pub classes_loaded: usize,
    /// How many of those have been unloaded.
    pub classes_unloaded: usize,
    /// How many threads have ever been started.
    pub threads_started: u64,
}

/// Any thread may call this, once the VM has started.
pub fn counters() -> Counters {
    let classes_unloaded = unloading::unloaded_count();
    Counters {
        heap: heap::usage(),
        last_cause: history::last_cause().map(heap::Cause::text),
        metadata: metaspace::in_use(),
        metadata_threshold: metaspace::threshold(),
        classes_loaded: table::defined_count(),
        classes_unloaded,
        threads_started: POPULATION.started.load(Relaxed),
    }
}

/// Every flag that has a value here, as `-XX:+PrintFlagsFinal` prints them.
pub fn flag_table() -> String {
    flags::table()
}

/// The flags that were given or that follow from the machine, as options.
pub fn chosen_flags() -> Vec<String> {
    flags::chosen()
}

/// The flag with this name, as an option.
pub fn flag(name: &str) -> Option<String> {
    flags::option(name)
}

/// Sets `HeapDumpOnOutOfMemoryError` or `HeapDumpPath`.
pub fn set_flag(name: &str, value: &str) -> Result<(), FlagError> {
    flags::set(name, value)
}

/// The classes of the objects within reach, the largest first.
pub fn histogram(thread: &mut Thread, reach: Reach) -> Vec<ClassShare> {
    histogram::shallow(thread.raw_mut(), reach)
}

/// Each class with the bytes that only its instances keep alive, the largest first. Weakly reachable objects and
/// those that only a debugger holds do not count.
pub fn retained_sizes(thread: &mut Thread) -> Vec<(ClassShare, u64)> {
    histogram::retained(thread.raw_mut())
}

/// The shortest path from a root to the object. There is none if only a tool holds it.
pub fn path_to(thread: &mut Thread, target: Handle) -> Option<RootPath> {
    let target = target.raw();
    paths::find(thread.raw_mut(), |thread, object| object == target.get(thread))
}

/// The shortest path to a typical instance of exactly these classes: one that is drawn by the size that it retains.
pub fn path_to_instance(thread: &mut Thread, classes: &[&'static Class]) -> Option<RootPath> {
    let ids: Vec<_> = classes.iter().map(|class| class.id()).collect();
    paths::find(thread.raw_mut(), |_, object| ids.contains(&object.class().id()))
}

/// Up to `limit` references to the object, each as its holder and the name of its field or element. Also gives how many there are.
pub fn references_to<'s>(
    thread: &mut Thread<'s>,
    target: Handle,
    limit: usize,
) -> (Vec<(Handle<'s>, String)>, u64) {
    let mut found = Vec::new();
    let mut count = 0;
    thread.walk_heap(Reach::Surviving, |thread, holder| {
        let target = target.get(thread).address();
        edges::each_edge(thread.raw(), holder, |edge, referent| {
            if referent.address() == target {
                count += 1;
                found.extend(
                    (found.len() < limit).then(|| (thread.handle(holder), edge.describe(holder))),
                );
            }
        });
    });
    (found, count)
}

/// Writes a heap dump in HPROF to a new file that only its owner can read, and gives a line that says so.
pub fn dump_heap(
    thread: &mut Thread,
    path: &Path,
    options: DumpOptions,
) -> Result<String, DumpError> {
    dump_file::write(thread.raw_mut(), path, options)
}

/// Streams a heap dump. The world is stopped meanwhile, so `output` must not wait for a thread of the VM's.
pub fn stream_heap(thread: &mut Thread, output: &mut dyn Write) -> io::Result<()> {
    hprof::write(thread.raw_mut(), Reach::Surviving, output)
}

/// The name and version of a class's module, such as `java.base@17.0.9`, unless that is unnamed.
pub fn module_of(class: &'static Class) -> Option<String> {
    let module = class.module();
    let version = module.version.as_ref().map(|version| format!("@{version}"));
    Some(format!("{}{}", module.name.as_ref()?, version.unwrap_or_default()))
}
