//! The parts of the `fathom` command.

pub mod launcher;
