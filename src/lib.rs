//! The parts of the `fathom` command.

#![warn(missing_docs)]

pub mod launcher;
