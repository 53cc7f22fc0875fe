//! The access flags in JDWP's `modifiers` fields.

use fathom_classfile::Access;

/// The class file's flags are the low half. JDWP uses the high half only to mark synthetic members.
pub(crate) fn access(modifiers: u32) -> Access {
    Access::from_bits_retain(modifiers as u16)
}
