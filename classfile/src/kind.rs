//! The JVM's kinds of value.

/// A primitive type, a reference of any class, or `void`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// `Z` in a descriptor.
    Boolean,
    /// `B`: 8 bits, signed.
    Byte,
    /// `C`: a UTF-16 code unit.
    Char,
    /// `S`: 16 bits, signed.
    Short,
    /// `I`: 32 bits, signed.
    Int,
    /// `J`: 64 bits, signed.
    Long,
    /// `F`: IEEE 754 binary32.
    Float,
    /// `D`: IEEE 754 binary64.
    Double,
    /// `L` or `[`: an object, an array or null.
    Reference,
    /// `V`: the result of a method that returns nothing.
    Void,
}

impl Kind {
    /// The kind that a descriptor's first byte names. Whatever is not primitive is a reference.
    #[inline]
    pub fn of(descriptor: &str) -> Kind {
        match descriptor.as_bytes().first() {
            Some(b'Z') => Kind::Boolean,
            Some(b'B') => Kind::Byte,
            Some(b'C') => Kind::Char,
            Some(b'S') => Kind::Short,
            Some(b'I') => Kind::Int,
            Some(b'J') => Kind::Long,
            Some(b'F') => Kind::Float,
            Some(b'D') => Kind::Double,
            Some(b'V') => Kind::Void,
            _ => Kind::Reference,
        }
    }

    /// How many local variables or operand slots a value takes.
    #[inline]
    pub const fn slots(self) -> u16 {
        match self {
            Kind::Void => 0,
            Kind::Long | Kind::Double => 2,
            _ => 1,
        }
    }

    /// The keyword of a primitive type, or `object`.
    pub const fn java_name(self) -> &'static str {
        match self {
            Kind::Boolean => "boolean",
            Kind::Byte => "byte",
            Kind::Char => "char",
            Kind::Short => "short",
            Kind::Int => "int",
            Kind::Long => "long",
            Kind::Float => "float",
            Kind::Double => "double",
            Kind::Reference => "object",
            Kind::Void => "void",
        }
    }

    /// The kind's letter in a descriptor.
    pub const fn letter(self) -> char {
        match self {
            Kind::Boolean => 'Z',
            Kind::Byte => 'B',
            Kind::Char => 'C',
            Kind::Short => 'S',
            Kind::Int => 'I',
            Kind::Long => 'J',
            Kind::Float => 'F',
            Kind::Double => 'D',
            Kind::Reference => 'L',
            Kind::Void => 'V',
        }
    }
}
