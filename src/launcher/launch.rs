//! What a command line asks for.

use fathom_vm::{Program, Stream};

use super::Options;

/// A parsed command line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    /// What to do.
    pub action: Action,
    /// The arguments of `main`. For a source file, the first is the file.
    pub arguments: Vec<String>,
    /// How the VM is configured.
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

/// The one thing that a command line does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Runs a program's `main`.
    Run(Program),
    /// `-version`: starts the VM and prints its banner.
    Version(Stream),
    /// `-fullversion`: prints one line without starting the VM.
    FullVersion(Stream),
    /// Prints the help.
    Help(Stream),
    /// `--list-modules`.
    ListModules,
    /// `--describe-module`, with the module's name.
    DescribeModule(String),
    /// The JDK does the validating as it starts, so there is nothing to do after that.
    ValidateModules,
    /// No program was named: print the help on standard error, and exit with status 1.
    Usage,
}
