//! Methods, and the bodies that they have had. Redefinition gives a method a new [`Body`].

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU16, AtomicU32, AtomicUsize, Ordering};

use fathom_classfile::{Access, Code, Kind, MethodInfo, descriptor};

use super::Class;
use super::assumption::Assumption;
use super::epoch::{Epoch, Lifetime};
use super::metaspace::AtomicRef;
use super::pool::Pool;
use crate::code::{Entry, Forms};

/// A method of a loaded class. It keeps its identity when redefinition replaces its [`Body`].
pub struct Method {
    /// Where a call goes.
    pub(crate) entry: Entry,
    class: &'static Class,
    name: &'static str,
    descriptor: &'static str,
    /// That of the current body.
    access: AtomicU16,
    index: u16,
    argument_slots: u16,
    result: Kind,
    pub(super) lifetime: Lifetime,
    /// The slot in the class's virtual table, or `u32::MAX`.
    pub(super) table_slot: AtomicU32,
    /// The assumption that no linked class overrides this method.
    pub(crate) has_no_override: Assumption,
    body: AtomicRef<Body>,
    /// The address of the C function that a native method is bound to, or zero.
    pub(crate) native_function: AtomicUsize,
}

impl Method {
    /// Where compiled code finds the address to call.
    pub(crate) const MACHINE_CODE: usize = std::mem::offset_of!(Self, entry) + Entry::MACHINE_CODE;

    pub(crate) fn new(class: &'static Class, pool: &'static Pool, index: u16) -> Self {
        let info = &pool.file().methods[usize::from(index)];
        let text = |index| pool.file().pool.utf8(index).unwrap_or_default();
        Self::declared(
            class,
            [info.name, info.descriptor].map(text),
            info.access,
            index,
            Epoch::FIRST,
        )
    }

    /// A method that a redefinition adds. It may outlive the class file that names it.
    pub(super) fn added(
        class: &'static Class,
        name: &str,
        descriptor: &str,
        access: Access,
        index: usize,
    ) -> Self {
        let texts = [name, descriptor].map(|text| class.arena.keep(text.to_owned()).as_str());
        Self::declared(class, texts, access, index as u16, Epoch::now())
    }

    fn declared(
        class: &'static Class,
        [name, descriptor]: [&'static str; 2],
        access: Access,
        index: u16,
        since: Epoch,
    ) -> Self {
        let (parameter_slots, result) = descriptor::slots_and_result(descriptor);
        Self {
            entry: Entry::default(),
            class,
            name,
            descriptor,
            access: AtomicU16::new(access.bits()),
            index,
            argument_slots: parameter_slots + u16::from(!access.is_static()),
            lifetime: Lifetime::starting(since),
            result,
            table_slot: AtomicU32::new(u32::MAX),
            has_no_override: Assumption::default(),
            body: AtomicRef::default(),
            native_function: AtomicUsize::new(0),
        }
    }

    /// The declaring class.
    #[inline(always)]
    pub fn class(&self) -> &'static Class {
        self.class
    }

    /// The name as in the class file, so `<init>` for a constructor.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The parameter and return types as a descriptor, such as `(IJ)V`.
    pub fn descriptor(&self) -> &'static str {
        self.descriptor
    }

    /// Whether the method has this name and this descriptor.
    #[inline]
    pub fn is(&self, name: &str, descriptor: &str) -> bool {
        self.descriptor.len() == descriptor.len()
            && self.name == name
            && self.descriptor == descriptor
    }

    /// The access flags (JVMS 4.6). Redefinition can change all but `static`.
    pub fn access(&self) -> Access {
        Access::from_bits_retain(self.access.load(Ordering::Relaxed))
    }

    /// Whether the method is static, and so takes no receiver.
    pub fn is_static(&self) -> bool {
        self.access().is_static()
    }

    /// Whether the current version is declared `native`.
    pub fn is_native(&self) -> bool {
        self.access().is_native()
    }

    /// Whether this is a native method that has a C function.
    #[inline]
    pub(crate) fn is_bound(&self) -> bool {
        self.native_function.load(Ordering::Relaxed) != 0
    }

    /// Whether this is an instance initialiser, `<init>`.
    pub fn is_constructor(&self) -> bool {
        self.name == "<init>"
    }

    /// Whether a redefinition has removed the method from its class. Old code can still call it.
    pub fn is_retired(&self) -> bool {
        self.lifetime.last().is_some()
    }

    /// The method's number for [`Class::method_at`]. Until a redefinition adds or removes a method, it is also its
    /// place in [`Class::methods`].
    #[inline(always)]
    pub fn index(&self) -> usize {
        self.index.into()
    }

    /// The local slots that the arguments take, the receiver included.
    pub fn argument_slots(&self) -> u16 {
        self.argument_slots
    }

    /// The kinds of the arguments, the receiver included.
    pub fn argument_kinds(&self) -> impl Iterator<Item = Kind> + use<> {
        let receiver = (!self.is_static()).then_some(Kind::Reference);
        receiver.into_iter().chain(descriptor::parameters(self.descriptor).map(Kind::of))
    }

    /// The kind of value that the method returns.
    pub fn result_kind(&self) -> Kind {
        self.result
    }

    /// The current body. It stays until the calling thread's scope ends.
    pub fn body(&'static self) -> &'static Body {
        let body = self.existing_body().unwrap_or_else(|| {
            // The lock keeps two threads, or a redefinition, from making a second one.
            let versions = self.class.versions.lock();
            self.existing_body().unwrap_or_else(|| {
                let pool = versions.last().expect("a class with methods has a pool").lend();
                let body = self.new_body(pool, &pool.file().methods[self.index()]);
                self.body.set(Some(body));
                body
            })
        });
        body.pool.keep_for_reader();
        body
    }

    /// The current body, if anything has asked for it yet. It may be gone after a safepoint.
    pub(crate) fn existing_body(&self) -> Option<&'static Body> {
        self.body.get()
    }

    /// A body that is not the current one yet.
    pub(crate) fn new_body(
        &'static self,
        pool: &'static Pool,
        info: &'static MethodInfo<'static>,
    ) -> &'static Body {
        let body = pool.arena.keep(Body {
            method: self,
            pool,
            info,
            forms: Forms::default(),
            is_hidden: OnceLock::new(),
        });
        pool.bodies.lock().push(body);
        body
    }

    /// The `Signature` attribute of the current version, if there is one (JVMS 4.7.9).
    pub fn generic_signature(&'static self) -> Option<&'static str> {
        let body = self.body();
        body.pool.file().pool.utf8(body.info.signature?)
    }

    /// Whether the method has this JDK-internal annotation. It counts only in the boot and platform loaders' classes.
    pub(crate) fn has_jdk_annotation(&'static self, descriptor: &str) -> bool {
        let body = self.body();
        self.class.loader().is_privileged()
            && body.info.has_annotation(&body.pool.file().pool, descriptor)
    }

    pub(crate) fn is_caller_sensitive(&'static self) -> bool {
        self.has_jdk_annotation("Ljdk/internal/reflect/CallerSensitive;")
    }
}

/// As in HotSpot's messages: `int pkg.Class.name(long)`.
impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        super::names::method(self.class, self.name, self.descriptor).fmt(formatter)
    }
}

impl fmt::Debug for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

/// One version of a method. Frames and stack traces refer to the version that they ran.
pub struct Body {
    method: &'static Method,
    pub(crate) pool: &'static Pool,
    info: &'static MethodInfo<'static>,
    pub(crate) forms: Forms,
    is_hidden: OnceLock<bool>,
}

impl Body {
    /// The method of which this is a version.
    #[inline]
    pub fn method(&self) -> &'static Method {
        self.method
    }

    pub(crate) fn pool(&self) -> &'static Pool {
        self.pool
    }

    /// Makes this the body that calls run. No other thread may be calling the method.
    pub(crate) fn activate(&'static self) {
        self.method.access.store(self.info.access.bits(), Ordering::Relaxed);
        self.method.body.set(Some(self));
        self.method.entry.clear();
    }

    /// Whether its frames hold a monitor. The method's other versions may differ.
    #[inline]
    pub(crate) fn is_synchronized(&self) -> bool {
        self.info.access.is_synchronized()
    }

    /// Whether the collection in progress is about to free it.
    pub(crate) fn is_dead(&self) -> bool {
        self.pool.is_dead()
    }

    /// The class file that [`Body::info`] belongs to.
    pub fn file(&self) -> &'static fathom_classfile::ClassFile<'static> {
        self.pool.file()
    }

    /// The method's entry in this version's class file.
    pub fn info(&self) -> &'static MethodInfo<'static> {
        self.info
    }

    /// The untouched bytecode and its tables. Native and abstract methods have none.
    pub fn code(&self) -> Option<&'static Code<'static>> {
        self.info.code.as_ref()
    }

    /// The source line of a bytecode index, if the `LineNumberTable` gives one.
    pub fn line_at(&self, bci: u16) -> Option<u16> {
        self.code()?.line_at(bci)
    }

    /// Whether redefinition has replaced this body, or removed its method.
    pub fn is_obsolete(&self) -> bool {
        self.method.existing_body() != Some(self) || self.method.is_retired()
    }

    /// Hidden frames count for debuggers, and are left out of stack traces.
    pub fn is_hidden(&self) -> bool {
        *self.is_hidden.get_or_init(|| {
            // HotSpot has no frame for this method.
            let is_yield = self.method.name() == "doYield"
                && self.method.class.is_boot_class("jdk/internal/vm/Continuation");
            is_yield
                || self.method.class.is_hidden()
                || self.method.has_jdk_annotation("Ljdk/internal/vm/annotation/Hidden;")
        })
    }
}

impl fmt::Debug for Body {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self.method, formatter)
    }
}
