//! The body of each fuzz target. A `check` panics if its input shows a fault, and returns whether
//! the input was accepted as well formed.

pub mod class_reader;
pub mod jdwp;
pub mod script;
#[cfg(test)]
mod seeds;
#[cfg(test)]
mod twins;
pub mod verifier;
