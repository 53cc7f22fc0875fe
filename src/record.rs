//! `fathom record`: runs `java`'s command line with a recording.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

use crate::recorder::Name;
use crate::{java, target};

/// Runs a program with its own input, output and status, and records it for `fathom replay`
#[derive(Parser)]
struct Arguments {
    /// Where to record; %p is the process id [default: a new name in the current folder]
    #[arg(short, long, value_name = "FILE")]
    output: Option<OsString>,
    /// As `java` takes them. -XX:RecordLimit=SIZE stops the recording at that size [default: 8g]
    #[arg(last = true, required = true, value_name = "JAVA-ARGUMENTS")]
    java: Vec<OsString>,
}

/// Runs the subcommand with the arguments that follow its name.
pub fn main(arguments: &[OsString]) -> ExitCode {
    match target::parse("record", arguments) {
        Ok(Arguments { output, java }) => {
            java::main(&java, Some(output.map_or(Name::Fresh, Name::Pattern)))
        }
        Err(status) => status.into(),
    }
}
