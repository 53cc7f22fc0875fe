//! The differences between the supported JDKs. No other module asks which one is running.

use std::sync::OnceLock;

use crate::classes::Class;
use crate::classes::known::{self, KnownField, KnownMethod, known_classes};
use crate::heap::{self, Handle, Obj, Primitive};
use crate::runtime::{Result, Value, exceptions, strings};
use crate::threads::Thread;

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

/// Whether `main` may be an instance method or take no arguments, and if so whether static ones come first.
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

/// Whether tools are told that a thread wants a monitor while it waits to be notified, and of the
/// virtual threads that own or want one.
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

/// Whether a `VarHandle`'s access methods are bound, to refuse reflection. Before, they fail to link.
pub fn binds_access_methods() -> bool {
    running() >= Jdk25
}

/// The version of the table that `libmanagement` calls.
pub fn management_version() -> i32 {
    if running() == Jdk17 { 0x2003_0000 } else { 0x2004_0000 }
}

/// The message of the `NoSuchFieldError` that resolution throws.
pub fn no_such_field(class: &Class, name: &str, descriptor: &str) -> String {
    if running() == Jdk17 {
        return name.to_owned();
    }
    let field_type = fathom_classfile::descriptor::java_name(descriptor);
    format!("Class {} does not have member field '{field_type} {name}'", class.java_name())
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

/// How `StackWalker` and the VM talk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StackWalking {
    Plain,
    /// The walk may be of a continuation.
    WithContinuations,
    /// Besides, batches are counted and not delimited, and frames are `ClassFrameInfo`s.
    Counted,
}

pub fn stack_walking() -> StackWalking {
    match running() {
        Jdk17 => StackWalking::Plain,
        Jdk21 => StackWalking::WithContinuations,
        Jdk25 => StackWalking::Counted,
    }
}

known_classes! {
    FIELD_HOLDER = "java/lang/Thread$FieldHolder" {}
    DIRECT_BYTE_BUFFER = "java/nio/DirectByteBuffer" {}
}

static THREAD_HOLDER: KnownField = KnownField::new(&known::THREAD, "holder");

/// A field of a platform thread. After JDK 17 it lies in a holder, which a virtual thread lacks.
pub struct ThreadField {
    in_thread: KnownField,
    in_holder: KnownField,
}

pub static THREAD_PRIORITY: ThreadField = ThreadField::new("priority");
pub static THREAD_DAEMON: ThreadField = ThreadField::new("daemon");
pub static THREAD_STATUS: ThreadField = ThreadField::new("threadStatus");
pub static THREAD_STACK_SIZE: ThreadField = ThreadField::new("stackSize");
pub static THREAD_GROUP: ThreadField = ThreadField::new("group");

impl ThreadField {
    const fn new(name: &'static str) -> Self {
        Self {
            in_thread: KnownField::new(&known::THREAD, name),
            in_holder: KnownField::new(&FIELD_HOLDER, name),
        }
    }

    fn place<'t>(&self, thread: Obj<'t>) -> Option<(Obj<'t>, &KnownField)> {
        match running() {
            Jdk17 => Some((thread, &self.in_thread)),
            _ => Some((thread.get_ref(&THREAD_HOLDER)?, &self.in_holder)),
        }
    }

    /// Zero if the thread has no such field.
    pub fn get<T: Primitive + Default>(&self, thread: Obj) -> T {
        self.place(thread).map_or_else(T::default, |(owner, field)| owner.get(field))
    }

    pub fn get_ref<'t>(&self, thread: Obj<'t>) -> Option<Obj<'t>> {
        self.place(thread).and_then(|(owner, field)| owner.get_ref(field))
    }

    pub fn set<T: Primitive>(&self, thread: Obj, value: T) {
        if let Some((owner, field)) = self.place(thread) {
            owner.set(field, value);
        }
    }

    pub fn set_ref(&self, thread: Obj, value: Obj) {
        if let Some((owner, field)) = self.place(thread) {
            owner.set_ref(field, Some(value));
        }
    }
}

/// A `java.lang.Thread` with the parts that each one has, on which no constructor has run.
pub fn new_bare_thread(thread: &mut Thread) -> Result<Handle> {
    static BLOCKER_LOCK: KnownField = KnownField::new(&known::THREAD, "blockerLock");
    static INTERRUPT_LOCK: KnownField = KnownField::new(&known::THREAD, "interruptLock");
    let parts: &[_] = match running() {
        Jdk17 => &[(&BLOCKER_LOCK, &known::OBJECT)],
        _ => &[(&INTERRUPT_LOCK, &known::OBJECT), (&THREAD_HOLDER, &FIELD_HOLDER)],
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

/// The groups directly inside a `ThreadGroup`.
pub fn subgroups(group: Obj<'_>) -> Vec<Obj<'_>> {
    static STRONG: KnownField = KnownField::new(&known::THREAD_GROUP, "groups");
    static WEAK: KnownField = KnownField::new(&known::THREAD_GROUP, "weaks");
    let listed = |field: &KnownField| {
        group.get_ref(field).into_iter().flat_map(crate::runtime::arrays::elements).flatten()
    };
    let weak = (running() >= Jdk21).then(|| listed(&WEAK)).into_iter().flatten();
    listed(&STRONG)
        .chain(weak.filter_map(|reference| reference.get_ref(&known::REFERENCE_REFERENT)))
        .collect()
}

/// Fills in what only the newest `java.lang.Class` keeps in fields.
pub fn complete_mirror(mirror: Obj, class: &Class, protection_domain: Option<Obj>) {
    static MODIFIERS: KnownField = KnownField::new(&known::CLASS, "modifiers");
    static IS_PRIMITIVE: KnownField = KnownField::new(&known::CLASS, "primitive");
    static DOMAIN: KnownField = KnownField::new(&known::CLASS, "protectionDomain");
    if running() >= Jdk25 {
        mirror.set(&MODIFIERS, class.modifiers());
        mirror.set(&IS_PRIMITIVE, u8::from(class.is_primitive()));
        mirror.set_ref(&DOMAIN, protection_domain);
    }
}

pub fn new_direct_buffer(thread: &mut Thread, address: usize, capacity: i32) -> Result<Handle> {
    let class = DIRECT_BYTE_BUFFER.load(thread)?;
    let (descriptor, capacity) = match running() {
        Jdk17 => ("(JI)V", Value::Int(capacity)),
        _ => ("(JJ)V", Value::Long(capacity.into())),
    };
    exceptions::construct(thread, class, descriptor, &[Value::Long(address as i64), capacity])
}

/// Asks the libraries of `class`'s loader for the function `symbol`, for the method `name`.
pub fn find_native(thread: &mut Thread, class: &Class, symbol: &str, name: &str) -> Result<Value> {
    static PLAIN: KnownMethod = KnownMethod::new(
        &known::LOADER,
        "findNative",
        "(Ljava/lang/ClassLoader;Ljava/lang/String;)J",
    );
    static CHECKING: KnownMethod = KnownMethod::new(
        &known::LOADER,
        "findNative",
        "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J",
    );
    let (loader, symbol) =
        (class.loader().object(thread).into(), strings::new(thread, symbol)?.into());
    if running() < Jdk25 {
        return PLAIN.call(thread, &[loader, symbol]);
    }
    let arguments =
        [loader, thread.mirror(class).into(), symbol, strings::new(thread, name)?.into()];
    CHECKING.call(thread, &arguments)
}
