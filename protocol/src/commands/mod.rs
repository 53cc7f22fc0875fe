//! Every command, as a struct in the module of its command set.
//!
//! A client sends a [`Command`] and gets its `Reply`. A server matches on [`Request`], or keys a
//! table of handlers by [`Command::INFO`]. [`COMMANDS`] lists them all.

mod command;
mod table;
#[cfg(test)]
mod tests;

use std::fmt;

pub use crate::CommandId;
pub use command::{Command, CommandInfo, Visitor};
pub use table::*;

impl CommandId {
    /// Its names, if the command is known.
    pub fn info(self) -> Option<&'static CommandInfo> {
        COMMANDS.iter().find(|info| info.id == self)
    }
}

impl fmt::Display for CommandId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.info() {
            Some(info) => info.fmt(f),
            None => write!(f, "{}/{}", self.set, self.number),
        }
    }
}
