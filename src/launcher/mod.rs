//! Turns `java`'s command line into a [`Launch`]. It prints nothing and starts nothing.
//!
//! Options take effect in this order, and a later one wins: `JAVA_TOOL_OPTIONS`, `CLASSPATH`,
//! `JDK_JAVA_OPTIONS`, the command line, `_JAVA_OPTIONS`. All that is read from outside the
//! arguments comes through a [`Host`]. Every string stands for the bytes that were given: see
//! [`bytes_of`] and [`text_of`].

mod bytes;
mod command_line;
mod error;
mod flags;
mod host;
mod ignored;
mod launch;
mod logs;
mod options;
mod tuning;
mod words;

#[cfg(test)]
mod tests;

use std::ffi::OsString;

pub use fathom_vm::{Program, Stream};

pub use bytes::{bytes_of, text_of};
pub use error::{LaunchError, Refusal};
pub use flags::Flags;
pub use host::{Host, Process};
pub use ignored::warning as warning_of_no_effect;
pub use launch::{Action, Launch};
pub use options::{Agent, AssertionDirective, AssertionScope, Options, Properties};

/// The text of `--help`.
pub const HELP: &str = include_str!("help.txt");

impl Launch {
    /// Parses the arguments that follow the command's own name.
    pub fn parse(
        arguments: impl IntoIterator<Item = String>,
        host: &dyn Host,
    ) -> Result<Launch, Refusal> {
        command_line::parse(arguments.into_iter().collect(), host)
    }

    /// Parses the options of `JNI_CreateJavaVM`, in this process's environment.
    pub fn for_embedder(
        options: &[OsString],
        ignores_unrecognised: bool,
    ) -> Result<Launch, Refusal> {
        let words: Vec<_> = options.iter().map(|word| bytes::escape(word)).collect();
        command_line::parse_for_embedder(&words, ignores_unrecognised, &Process)
    }

    /// Parses these arguments, in this process's environment.
    pub fn from_arguments(arguments: &[OsString]) -> Result<Launch, Refusal> {
        Launch::parse(arguments.iter().map(|word| bytes::escape(word)), &Process)
    }
}
