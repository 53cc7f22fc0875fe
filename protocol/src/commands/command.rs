//! What every command has: its numbers and names, and the type of its reply.

use std::fmt;

use crate::{CommandId, Wire};

/// A command's numbers and names. It is displayed as `Set.Command`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CommandInfo {
    /// Its numbers.
    pub id: CommandId,
    /// Its set's name in the specification.
    pub set_name: &'static str,
    /// Its name in the specification.
    pub name: &'static str,
}

impl fmt::Display for CommandInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.set_name, self.name)
    }
}

/// The data of a command, tied to its numbers and to the type of its reply.
pub trait Command: Wire + fmt::Debug + Send + 'static {
    /// Its numbers and names.
    const INFO: CommandInfo;
    /// The data of a successful reply.
    type Reply: Wire + fmt::Debug + Send + 'static;
}

/// An action that [`visit_all`](super::visit_all) repeats for the type of each command.
pub trait Visitor {
    /// Acts on one command's type.
    fn visit<C: Command>(&mut self);
}
