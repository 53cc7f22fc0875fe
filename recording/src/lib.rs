//! The file of a recording, as `docs/recording-format.md` describes it. This crate knows nothing of the VM.
//!
//! A recording carries the executable that made it, its [engine], and only that can read the log. So all that
//! a later release must understand is this container, and how to start the engine. Neither may change.

#![deny(unsafe_code)]
#![warn(missing_docs)]

mod chunk;
mod destination;
pub mod engine;
mod error;
mod reader;
mod summary;
#[cfg(test)]
mod tests;
mod writer;

pub use destination::Destination;
pub use error::{CreateError, ReadError, WriteError};
pub use reader::{Entry, Reader};
pub use summary::{End, Info, Outcome};
pub use writer::Writer;
