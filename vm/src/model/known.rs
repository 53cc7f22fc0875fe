//! What the VM assumes about the JDK's classes. Everything is found by name, on first use.

use std::marker::PhantomData;
use std::sync::OnceLock;

use fathom_classfile::Kind;

use super::{Class, Field, FieldRef, Loader, Method};
use crate::model::modules::Module;

/// A class of the boot loader.
pub struct KnownClass {
    pub(crate) name: &'static str,
    class: OnceLock<&'static Class>,
}

impl KnownClass {
    pub const fn new(name: &'static str) -> Self {
        Self { name, class: OnceLock::new() }
    }

    pub fn if_loaded(&self) -> Option<&'static Class> {
        let find =
            || Loader::boot().find_loaded(self.name).map(|class| *self.class.get_or_init(|| class));
        self.class.get().copied().or_else(find)
    }

    pub fn is(&self, class: &Class) -> bool {
        class.is_boot_class(self.name)
    }

    pub fn is_supertype_of(&self, class: &Class) -> bool {
        self.if_loaded().is_some_and(|known| class.is_subtype_of(known))
    }
}

/// A field of a boot class. To use a static one, pass the class's mirror as the object.
pub struct KnownField {
    class: &'static KnownClass,
    name: &'static str,
    field: OnceLock<&'static Field>,
}

impl KnownField {
    pub const fn new(class: &'static KnownClass, name: &'static str) -> Self {
        Self { class, name, field: OnceLock::new() }
    }

    /// Whether its class has been loaded, and has it in this JDK.
    pub(crate) fn exists(&self) -> bool {
        let has_it =
            |class: &Class| class.all_fields().iter().any(|field| field.name() == self.name);
        self.class.if_loaded().is_some_and(has_it)
    }

    /// For a field whose class has been loaded.
    pub(crate) fn offset(&self) -> usize {
        self.offset_in(self.class.if_loaded().expect("the class has been loaded"))
    }

    pub fn offset_in(&self, class: &'static Class) -> usize {
        self.field_in(class).offset()
    }
}

impl FieldRef for KnownField {
    #[inline]
    fn field_in(&self, class: &'static Class) -> &Field {
        self.field.get_or_init(|| {
            let owner = self.class.if_loaded();
            field_named(
                owner.unwrap_or_else(|| panic!("{class:?} is no {}", self.class.name)),
                self.name,
            )
        })
    }
}

/// An [injected](INJECTED) field that holds the address of a `T`. Its object keeps that alive.
pub struct MetadataField<T> {
    pub(crate) field: KnownField,
    target: PhantomData<fn() -> T>,
}

impl<T> MetadataField<T> {
    const fn new(class: &'static KnownClass, name: &'static str) -> Self {
        Self { field: KnownField::new(class, name), target: PhantomData }
    }
}

pub static LOADER_DATA: MetadataField<Loader> = MetadataField::new(&LOADER, "<data>");
pub static MODULE_DATA: MetadataField<Module> = MetadataField::new(&MODULE, "<data>");
pub static MEMBER_NAME_TARGET: MetadataField<Method> = MetadataField::new(&MEMBER_NAME, "<target>");
pub static RESOLVED_METHOD_TARGET: MetadataField<Method> =
    MetadataField::new(&RESOLVED_METHOD, "<target>");

/// A field that the supported JDKs are known to have.
pub fn field_named(class: &'static Class, name: &str) -> &'static Field {
    let field = class.all_fields().iter().find(|field| field.name() == name);
    field.unwrap_or_else(|| panic!("this JDK's {class:?} has no field {name}"))
}

pub struct KnownMethod {
    pub(crate) class: &'static KnownClass,
    pub(crate) name: &'static str,
    pub(crate) descriptor: &'static str,
    pub(crate) method: OnceLock<&'static Method>,
}

impl KnownMethod {
    pub const fn new(
        class: &'static KnownClass,
        name: &'static str,
        descriptor: &'static str,
    ) -> Self {
        Self { class, name, descriptor, method: OnceLock::new() }
    }
}

/// Declares boot classes, each with the fields and methods of it that the VM uses.
macro_rules! known_classes {
    ($($class:ident = $name:literal {
        $($member:ident = $member_name:literal $($descriptor:literal)?,)*
    })*) => {$(
        pub static $class: $crate::model::known::KnownClass =
            $crate::model::known::KnownClass::new($name);
        $($crate::model::known::known_classes!(@member $class $member $member_name $($descriptor)?);)*
    )*};
    (@member $class:ident $member:ident $name:literal) => {
        pub static $member: $crate::model::known::KnownField =
            $crate::model::known::KnownField::new(&$class, $name);
    };
    (@member $class:ident $member:ident $name:literal $descriptor:literal) => {
        pub static $member: $crate::model::known::KnownMethod =
            $crate::model::known::KnownMethod::new(&$class, $name, $descriptor);
    };
}
pub(crate) use known_classes;

/// Fields that the VM adds, which Java code cannot see: class, name and descriptor.
pub(super) const INJECTED: [(&str, &str, &str); 6] = [
    ("java/lang/invoke/ResolvedMethodName", "<target>", "J"),
    ("jdk/internal/vm/Continuation", "<data>", "J"),
    ("java/lang/ClassLoader", "<data>", "J"),
    ("java/lang/Module", "<data>", "J"),
    ("java/lang/invoke/MemberName", "<target>", "J"),
    ("java/lang/invoke/MemberName", "<field>", "I"),
];

pub static BOXES: [(Kind, KnownClass); 8] = [
    (Kind::Int, KnownClass::new("java/lang/Integer")),
    (Kind::Long, KnownClass::new("java/lang/Long")),
    (Kind::Boolean, KnownClass::new("java/lang/Boolean")),
    (Kind::Double, KnownClass::new("java/lang/Double")),
    (Kind::Float, KnownClass::new("java/lang/Float")),
    (Kind::Char, KnownClass::new("java/lang/Character")),
    (Kind::Short, KnownClass::new("java/lang/Short")),
    (Kind::Byte, KnownClass::new("java/lang/Byte")),
];

known_classes! {
    OBJECT = "java/lang/Object" {}
    CLONEABLE = "java/lang/Cloneable" {}
    SERIALIZABLE = "java/io/Serializable" {}
    CLASS = "java/lang/Class" {
        CLASS_LOADER = "classLoader",
        CLASS_MODULE = "module",
        CLASS_REDEFINED_COUNT = "classRedefinedCount",
        CLASS_COMPONENT = "componentType",
    }
    STRING = "java/lang/String" {
        STRING_VALUE = "value",
        STRING_CODER = "coder",
    }
    SYSTEM = "java/lang/System" {
        SYSTEM_PROPERTIES = "props",
        SYSTEM_BOOT_LAYER = "bootLayer",
        SYSTEM_START_CORE = "initPhase1" "()V",
        SYSTEM_START_MODULES = "initPhase2" "(ZZ)I",
        SYSTEM_START_LOADERS = "initPhase3" "()V",
    }
    THROWABLE = "java/lang/Throwable" {
        THROWABLE_MESSAGE = "detailMessage",
        THROWABLE_CAUSE = "cause",
        THROWABLE_BACKTRACE = "backtrace",
        THROWABLE_DEPTH = "depth",
    }
    LOADER = "java/lang/ClassLoader" {
        LOADER_NAME_AND_ID = "nameAndId",
        LOADER_PARENT = "parent",
        LOADER_PARALLEL_LOCKS = "parallelLockMap",
        LOADER_UNNAMED_MODULE = "unnamedModule",
        LOADER_LOAD_CLASS = "loadClass" "(Ljava/lang/String;)Ljava/lang/Class;",
        LOADER_ADD_CLASS = "addClass" "(Ljava/lang/Class;)V",
    }
    MODULE = "java/lang/Module" {
        MODULE_NAME = "name",
        MODULE_LOADER = "loader",
    }
    THREAD = "java/lang/Thread" {
        THREAD_NAME = "name",
        THREAD_ID = "tid",
        THREAD_INTERRUPTED = "interrupted",
        THREAD_EETOP = "eetop",
        THREAD_STILLBORN = "stillborn",
        THREAD_NEW = "<init>" "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V",
        THREAD_NEW_NAMED = "<init>" "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V",
        THREAD_RUN = "run" "()V",
        THREAD_EXIT = "exit" "()V",
        THREAD_DISPATCH_UNCAUGHT = "dispatchUncaughtException" "(Ljava/lang/Throwable;)V",
    }
    THREAD_GROUP = "java/lang/ThreadGroup" {
        THREAD_GROUP_ADD = "add" "(Ljava/lang/Thread;)V",
    }
    REFERENCE = "java/lang/ref/Reference" {
        REFERENCE_REFERENT = "referent",
        REFERENCE_NEXT = "next",
        REFERENCE_DISCOVERED = "discovered",
    }
    FINALIZER = "java/lang/ref/Finalizer" {
        FINALIZER_REGISTER = "register" "(Ljava/lang/Object;)V",
    }
    MEMBER_NAME = "java/lang/invoke/MemberName" {}
    RESOLVED_METHOD = "java/lang/invoke/ResolvedMethodName" {}
    METHOD_HANDLE = "java/lang/invoke/MethodHandle" {
        METHOD_HANDLE_FORM = "form",
    }
    LAMBDA_FORM = "java/lang/invoke/LambdaForm" {
        LAMBDA_FORM_ENTRY = "vmentry",
    }
    METHOD_HANDLE_NATIVES = "java/lang/invoke/MethodHandleNatives" {
        FIND_METHOD_TYPE = "findMethodHandleType" "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;",
        LINK_METHOD_HANDLE = "linkMethodHandleConstant"
            "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;)Ljava/lang/invoke/MethodHandle;",
        LINK_DYNAMIC_CONSTANT = "linkDynamicConstant"
            "(Ljava/lang/Object;ILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;",
        LINK_CALL_SITE = "linkCallSite"
            "(Ljava/lang/Object;ILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;",
        LINK_CONSTANT_WITHOUT_INDEX = "linkDynamicConstant"
            "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;",
        LINK_CALL_SITE_WITHOUT_INDEX = "linkCallSite"
            "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;",
        LINK_METHOD = "linkMethod"
            "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;",
    }
}
