//! The access flags of classes, fields and methods (JVMS 4.1, 4.5, 4.6).

/// A set of flags. Some bits mean one thing on a field and another on a method.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access(pub u16);

impl Access {
    pub const PUBLIC: u16 = 0x0001;
    pub const PRIVATE: u16 = 0x0002;
    pub const PROTECTED: u16 = 0x0004;
    pub const STATIC: u16 = 0x0008;
    pub const FINAL: u16 = 0x0010;
    pub const SUPER: u16 = 0x0020;
    pub const SYNCHRONIZED: u16 = 0x0020;
    pub const VOLATILE: u16 = 0x0040;
    pub const BRIDGE: u16 = 0x0040;
    pub const TRANSIENT: u16 = 0x0080;
    pub const VARARGS: u16 = 0x0080;
    pub const NATIVE: u16 = 0x0100;
    pub const INTERFACE: u16 = 0x0200;
    pub const ABSTRACT: u16 = 0x0400;
    pub const STRICT: u16 = 0x0800;
    pub const SYNTHETIC: u16 = 0x1000;
    pub const ANNOTATION: u16 = 0x2000;
    pub const ENUM: u16 = 0x4000;
    pub const MODULE: u16 = 0x8000;

    /// Whether any of `flags` is set.
    #[inline]
    pub const fn has(self, flags: u16) -> bool {
        self.0 & flags != 0
    }

    #[inline]
    pub const fn is_public(self) -> bool {
        self.has(Self::PUBLIC)
    }

    #[inline]
    pub const fn is_private(self) -> bool {
        self.has(Self::PRIVATE)
    }

    #[inline]
    pub const fn is_protected(self) -> bool {
        self.has(Self::PROTECTED)
    }

    #[inline]
    pub const fn is_static(self) -> bool {
        self.has(Self::STATIC)
    }

    #[inline]
    pub const fn is_final(self) -> bool {
        self.has(Self::FINAL)
    }

    #[inline]
    pub const fn is_synchronized(self) -> bool {
        self.has(Self::SYNCHRONIZED)
    }

    #[inline]
    pub const fn is_volatile(self) -> bool {
        self.has(Self::VOLATILE)
    }

    #[inline]
    pub const fn is_native(self) -> bool {
        self.has(Self::NATIVE)
    }

    #[inline]
    pub const fn is_interface(self) -> bool {
        self.has(Self::INTERFACE)
    }

    #[inline]
    pub const fn is_abstract(self) -> bool {
        self.has(Self::ABSTRACT)
    }

    #[inline]
    pub const fn is_varargs(self) -> bool {
        self.has(Self::VARARGS)
    }

    #[inline]
    pub const fn is_synthetic(self) -> bool {
        self.has(Self::SYNTHETIC)
    }

    #[inline]
    pub const fn is_module(self) -> bool {
        self.has(Self::MODULE)
    }
}
