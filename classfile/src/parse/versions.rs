//! The major versions of the class-file format at which a rule changed.

pub(super) const JAVA_1_4: u16 = 48;
pub(super) const JAVA_5: u16 = 49;
pub(super) const JAVA_6: u16 = 50;
pub(super) const JAVA_7: u16 = 51;
pub(super) const JAVA_8: u16 = 52;
pub(super) const JAVA_9: u16 = 53;
pub(super) const JAVA_11: u16 = 55;
pub(super) const JAVA_16: u16 = 60;
pub(super) const JAVA_17: u16 = 61;
