//! Byte offsets within an object.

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
