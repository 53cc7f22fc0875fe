//! The differences between the supported JDKs. No other module asks which one is running.

use std::sync::OnceLock;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Release {
    Jdk17 = 17,
    Jdk21 = 21,
    Jdk25 = 25,
}

use Release::{Jdk17, Jdk21, Jdk25};

static RUNNING: OnceLock<Release> = OnceLock::new();

impl Release {
    pub fn of(feature: u32) -> Option<Self> {
        [Jdk17, Jdk21, Jdk25].into_iter().find(|&release| release as u32 == feature)
    }

    pub fn install(self) {
        RUNNING.get_or_init(|| self);
    }

    /// The main class that runs a source file.
    pub fn source_launcher(self) -> &'static str {
        match self {
            Jdk17 | Jdk21 => "jdk.compiler/com.sun.tools.javac.launcher.Main",
            Jdk25 => "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher",
        }
    }
}

#[inline]
pub fn running() -> Release {
    *RUNNING.get().expect("the JDK is chosen before the VM runs")
}

pub fn newest_class_file() -> u16 {
    44 + running() as u16
}

pub fn newest_jni_version() -> i32 {
    match running() {
        Jdk17 => 0xA_0000,
        Jdk21 => 0x15_0000,
        Jdk25 => 0x18_0000,
    }
}

/// Whether a `ThreadGroup` keeps a list of its threads, and a thread can be stopped before its start.
pub fn has_old_thread_life() -> bool {
    running() == Jdk17
}

/// Whether a static `main` is chosen before an instance one, whatever their parameters.
pub fn prefers_static_main() -> bool {
    running() < Jdk25
}

/// Whether `linkCallSite` and `linkDynamicConstant` are given the constant's index.
pub fn links_with_pool_index() -> bool {
    running() == Jdk17
}

/// Whether `initStackTraceElements` is given the backtrace itself, and not its throwable.
pub fn passes_backtraces() -> bool {
    running() >= Jdk21
}

/// Whether a virtual thread can leave its carrier while it holds or waits for a monitor.
pub fn unmounts_at_monitors() -> bool {
    running() >= Jdk25
}

/// Whether tools get the older view of monitors: a thread in `Object.wait` counts as contending for the monitor, and
/// virtual threads are reported as owners and waiters.
pub fn has_old_monitor_usage() -> bool {
    running() < Jdk25
}

/// Whether the verifier reads no further in a stack map that declares no frame.
pub fn skips_empty_stack_maps() -> bool {
    running() >= Jdk25
}

/// The words of the error for a special call through an interface that the caller does not name.
pub fn indirect_superinterface() -> &'static str {
    if running() < Jdk25 { "in an indirect" } else { "not in a direct" }
}

/// Whether a reflective call of a `VarHandle` access method reaches a native that refuses it, or fails to link.
pub fn binds_access_methods() -> bool {
    running() >= Jdk25
}

/// The version of the table that `libmanagement` calls.
pub fn management_version() -> i32 {
    if running() == Jdk17 { 0x2003_0000 } else { 0x2004_0000 }
}

/// The message of the `NoSuchFieldError` that resolution throws.
pub fn no_such_field(class: &str, name: &str, descriptor: &str) -> String {
    if running() == Jdk17 {
        return name.to_owned();
    }
    let field_type = fathom_classfile::descriptor::java_name(descriptor);
    format!("Class {class} does not have member field '{field_type} {name}'")
}

/// The nanoseconds in the unit of `JVM_Sleep`.
pub fn sleep_unit() -> u32 {
    if running() == Jdk17 { 1_000_000 } else { 1 }
}

/// Where the function that JDK 17 has at `place` lies in the table that `libmanagement` calls.
pub fn management_place(place: usize) -> usize {
    const INSERTED: usize = 9;
    place + usize::from(running() >= Jdk21 && place >= INSERTED)
}

/// Where that table has the function for the bytes that all threads have allocated.
pub fn total_allocation_place() -> usize {
    if running() >= Jdk21 { 9 } else { 32 }
}

/// The protocol between `StackWalker` and the VM.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StackWalking {
    Plain,
    /// The walk may be of a continuation.
    WithContinuations,
    /// As above, but a batch is given by its count and not by its end index, and frames are `ClassFrameInfo`s.
    Counted,
}

pub fn stack_walking() -> StackWalking {
    match running() {
        Jdk17 => StackWalking::Plain,
        Jdk21 => StackWalking::WithContinuations,
        Jdk25 => StackWalking::Counted,
    }
}

/// Whether a platform thread's priority, status and group lie in a `Thread.FieldHolder`.
pub fn has_thread_field_holder() -> bool {
    running() >= Jdk21
}

/// Whether a `ThreadGroup` refers to some of its subgroups through weak references.
pub fn holds_subgroups_weakly() -> bool {
    running() >= Jdk21
}

/// Whether `java.lang.Class` has fields for its modifiers and its protection domain.
pub fn keeps_modifiers_in_mirrors() -> bool {
    running() >= Jdk25
}

/// Whether the constructor that `NewDirectByteBuffer` calls takes the capacity as a `long`.
pub fn has_long_buffer_capacity() -> bool {
    running() >= Jdk21
}

/// Whether `ClassLoader.findNative` is also given the class and the method, to check native access.
pub fn checks_native_access() -> bool {
    running() >= Jdk25
}

/// The number of entries in this release's JNI function table.
pub fn jni_table_length() -> usize {
    match running() {
        Jdk17 => 234,
        Jdk21 => 235,
        Jdk25 => 236,
    }
}
