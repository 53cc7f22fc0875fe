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
mod options;
mod tuning;
mod words;

#[cfg(test)]
mod tests;

pub use bytes::{bytes_of, text_of};
pub use error::{LaunchError, Refusal};
pub use fathom_vm::{Program, Stream};
pub use flags::Flags;
pub use host::{Host, Process};
pub use ignored::warning as warning_of_no_effect;
pub use options::{Agent, AssertionDirective, AssertionScope, Options, Properties, Verbose};

/// The text of `--help`.
pub const HELP: &str = include_str!("help.txt");

/// What a command line asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    pub action: Action,
    /// The arguments of `main`. For a source file, the first is the file.
    pub arguments: Vec<String>,
    pub options: Options,
    /// `-showversion`: print the version, then go on.
    pub show_version: Option<Stream>,
    /// `-XshowSettings`, whole, as `LauncherHelper.showSettings` takes it.
    pub show_settings: Option<String>,
    /// `--dry-run`: load the main class, but do not run it.
    pub dry_run: bool,
    /// Lines for standard error before anything else, such as `Picked up JAVA_TOOL_OPTIONS: …`.
    pub notices: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Run(Program),
    Version(Stream),
    FullVersion(Stream),
    Help(Stream),
    ListModules,
    DescribeModule(String),
    /// The JDK does the validating as it starts, so there is nothing to do after that.
    ValidateModules,
    /// No program was named: print the help on standard error, and exit with status 1.
    Usage,
}

impl Launch {
    /// Parses the arguments that follow the command's own name.
    pub fn parse(
        arguments: impl IntoIterator<Item = String>,
        host: &dyn Host,
    ) -> Result<Launch, Refusal> {
        command_line::parse(arguments.into_iter().collect(), host)
    }

    /// Parses this process's arguments and environment.
    pub fn from_process() -> Result<Launch, Refusal> {
        let arguments = std::env::args_os().skip(1);
        Launch::parse(arguments.map(|word| bytes::escape(&word)), &Process)
    }
}
