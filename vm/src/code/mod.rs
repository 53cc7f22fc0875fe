//! Analysis of a method's bytecode, and its translation to the interpreter's instructions.
//!
//! [`Flow`] is the control-flow graph, with one node for each reachable bytecode. Every
//! [`Form`] of a method is translated from that graph and uses the same frame layout, so a frame can
//! switch forms wherever it can stop.

mod effect;
mod emit;
mod entry;
mod flow;
mod form;
mod instruction;
mod null_message;
mod pretranslated;
mod profile;
mod scratch;
mod slot_types;
mod translate;

pub use effect::Effect;
pub use entry::Entry;
pub use flow::{Flow, NodeId, Unverifiable};
pub use form::{Code, Form, Forms, Layout, Source};
pub use instruction::{Insn, Op, Switch};
pub use null_message::null_message;
pub use pretranslated::pretranslate;
pub use profile::{Histogram, Profile};
pub use slot_types::SlotType;

#[cfg(test)]
mod tests;
