//! The language of `fathom debug`. A [`Script`] is parsed whole, and a [`Runner`] executes it on a
//! session and produces [`Report`]s.

pub(crate) mod command;
mod escape;
mod help;
mod parser;
mod report;
mod runner;
#[cfg(test)]
mod tests;
mod text;

pub use escape::harmless;
pub use help::command_names;
pub(crate) use parser::location;
pub use parser::{ParseError, Script, ScriptBuilder};
pub(crate) use report::BreakpointState;
pub use report::Report;
pub(crate) use runner::{Done, Release, Streams};
pub use runner::{Failure, Flow, Options, Runner};
pub use text::Palette;
