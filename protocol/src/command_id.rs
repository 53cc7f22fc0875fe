//! The numbers of a command. [`commands`](crate::commands) has their names.

/// The two numbers that name a command on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CommandId {
    /// The command set.
    pub set: u8,
    /// The command within its set.
    pub number: u8,
}

impl CommandId {
    /// Whether it lies in the range that the specification leaves to vendors.
    pub fn is_vendor(self) -> bool {
        self.set >= 128
    }
}
