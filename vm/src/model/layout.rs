//! Byte offsets within an object.

use fathom_classfile::Kind;
/// The lock word. Its lowest bit is set only while a young collection forwards the object.
pub const LOCK: usize = 0;
/// The identity hash, or zero if none has been asked for.
pub const HASH: usize = 4;
pub const CLASS: usize = 8;
pub const FIELDS: usize = 12;
pub const LENGTH: usize = 12;
pub const ELEMENTS: usize = 16;
/// In a `java.lang.Class`: the class that it stands for, its own size, and the static fields.
pub const MIRRORED_CLASS: usize = 120;
pub const MIRROR_SIZE: usize = 124;
pub const STATICS: usize = 128;
pub const ALIGNMENT: usize = 8;
pub const REFERENCE_SIZE: usize = 4;

/// The bytes that a field or element of this kind takes.
pub fn size_of_kind(kind: Kind) -> usize {
    match kind {
        Kind::Boolean | Kind::Byte | Kind::Void => 1,
        Kind::Char | Kind::Short => 2,
        Kind::Int | Kind::Float => 4,
        Kind::Reference => REFERENCE_SIZE,
        Kind::Long | Kind::Double => 8,
    }
}
