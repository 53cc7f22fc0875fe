//! What a method's bytecode is turned into, and what is known about each place in it.
//!
//! [`Flow`] lists the places that can be reached. Every [`Form`] of a method is translated from that
//! list and uses the same frame layout, so a frame can change form wherever it can stop.

mod effect;
mod emit;
mod flow;
mod form;
mod instruction;
mod null_message;
mod profile;
mod slot_types;
mod translate;

pub use effect::Effect;
pub use flow::{Flow, NodeId, Unverifiable};
pub use form::{Code, Entry, Form, Forms, Layout, Source};
pub use instruction::{Insn, Op, Switch};
pub use null_message::null_message;
pub use profile::Profile;
pub use slot_types::SlotType;

#[cfg(test)]
mod tests;
