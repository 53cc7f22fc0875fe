//! The language of `fathom debug`. A [`Script`] is parsed whole, and a [`Runner`] executes it on a
//! session and produces [`Report`]s.

mod command;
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
pub use parser::{ParseError, Script, ScriptBuilder};
pub use report::Report;
pub use runner::{Failure, Flow, Options, Runner};
pub use text::Palette;
