//! Every command, as a struct in the module of its command set.
//!
//! A client sends a [`Command`] and gets its `Reply`. A server matches on [`Request`], or keys a
//! table of handlers by [`Command::INFO`]. [`COMMANDS`] lists them all.

use std::fmt;

use crate::Wire;

/// The two numbers that name a command on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CommandId {
    pub set: u8,
    pub number: u8,
}

impl CommandId {
    /// Whether it lies in the range that the specification leaves to vendors.
    pub fn is_vendor(self) -> bool {
        self.set >= 128
    }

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

/// A command's numbers and names. It is displayed as `Set.Command`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CommandInfo {
    pub id: CommandId,
    pub set_name: &'static str,
    pub name: &'static str,
}

impl fmt::Display for CommandInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.set_name, self.name)
    }
}

/// The data of a command, tied to its numbers and to the type of its reply.
pub trait Command: Wire + fmt::Debug + Send + 'static {
    const INFO: CommandInfo;
    type Reply: Wire + fmt::Debug + Send + 'static;
}

/// Turns the table into a module for each set, a struct for each command, and the lists of both.
macro_rules! command_sets {
    ($(
        $(#[$set_meta:meta])*
        $set:literal $set_name:ident in $module:ident {$(
            $(#[$meta:meta])*
            $number:literal $name:ident { $($fields:tt)* } -> $reply:ty;
        )*}
    )*) => {
        $(
            $(#[$set_meta])*
            #[doc = concat!("Command set ", $set, ", ", stringify!($set_name), ".")]
            pub mod $module {
                use $crate::*;

                $(
                    records! { $(#[$meta])* $name { $($fields)* } }

                    impl Command for $name {
                        const INFO: CommandInfo = CommandInfo {
                            id: CommandId { set: $set, number: $number },
                            set_name: stringify!($set_name),
                            name: stringify!($name),
                        };
                        type Reply = $reply;
                    }
                )*

                /// Any command of this set.
                #[derive(Clone, Debug, PartialEq)]
                pub enum Request {
                    $($name($name),)*
                }
            }
        )*

        /// Any command.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Request {
            $($set_name($module::Request),)*
        }

        impl Request {
            pub fn decode(id: $crate::CommandId, body: &[u8]) -> Result<Self, $crate::DecodeError> {
                match (id.set, id.number) {
                    $($(($set, $number) => {
                        $crate::from_bytes(body).map($module::Request::$name).map(Self::$set_name)
                    })*)*
                    _ => Err($crate::DecodeError::UnknownCommand(id)),
                }
            }
        }

        /// The 95 commands of JDWP 21 and the vendor commands, in numerical order.
        pub const COMMANDS: &[$crate::CommandInfo] =
            &[$($(<$module::$name as $crate::Command>::INFO,)*)*];

        #[cfg(test)]
        pub(super) fn visit_all(visitor: &mut impl super::tests::Visitor) {
            $($(visitor.visit::<$module::$name>();)*)*
        }
    };
}

mod table;
#[cfg(test)]
mod tests;

pub use table::*;
