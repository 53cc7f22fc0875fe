//! The access flags of classes, fields and methods (JVMS 4.1, 4.5, 4.6).

bitflags::bitflags! {
    /// A set of access flags. Every bit has a name, and some have one on fields and another on methods.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Access: u16 {
        /// Accessible from any package.
        const PUBLIC = 0x0001;
        /// Accessible only within the nest.
        const PRIVATE = 0x0002;
        /// Accessible in subclasses and within the package.
        const PROTECTED = 0x0004;
        /// Belongs to the class, not to an instance.
        const STATIC = 0x0008;
        /// Cannot be extended, overridden or assigned again.
        const FINAL = 0x0010;
        /// On a class: `invokespecial` starts its search at the direct superclass.
        const SUPER = 0x0020;
        /// On a method: a call holds the monitor of the receiver or the class.
        const SYNCHRONIZED = 0x0020;
        /// On a field: accesses are sequentially consistent.
        const VOLATILE = 0x0040;
        /// On a method: the compiler made it to forward a call.
        const BRIDGE = 0x0040;
        /// On a field: left out of serialisation.
        const TRANSIENT = 0x0080;
        /// On a method: its last parameter collects the remaining arguments.
        const VARARGS = 0x0080;
        /// Implemented outside Java.
        const NATIVE = 0x0100;
        /// An interface rather than a class.
        const INTERFACE = 0x0200;
        /// A class without instances, or a method without code.
        const ABSTRACT = 0x0400;
        /// Declared `strictfp`.
        const STRICT = 0x0800;
        /// Not present in the source code.
        const SYNTHETIC = 0x1000;
        /// An annotation interface.
        const ANNOTATION = 0x2000;
        /// An enum class, or one of its constants.
        const ENUM = 0x4000;
        /// A module descriptor rather than a class.
        const MODULE = 0x8000;
    }
}

macro_rules! predicates {
    ($($name:ident: $flag:ident,)*) => {
        impl Access {$(
            #[doc = concat!("Whether [`Access::", stringify!($flag), "`] is set.")]
            #[inline]
            pub const fn $name(self) -> bool {
                self.contains(Self::$flag)
            }
        )*}
    };
}

predicates! {
    is_public: PUBLIC,
    is_private: PRIVATE,
    is_protected: PROTECTED,
    is_static: STATIC,
    is_final: FINAL,
    is_synchronized: SYNCHRONIZED,
    is_volatile: VOLATILE,
    is_bridge: BRIDGE,
    is_native: NATIVE,
    is_interface: INTERFACE,
    is_abstract: ABSTRACT,
    is_varargs: VARARGS,
    is_synthetic: SYNTHETIC,
    is_module: MODULE,
}
