//! The `fathom` command: a subcommand, or else `java`'s own command line.

mod demo;
mod java;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    match subcommand(&words) {
        Some(("demo", arguments)) => demo::main(arguments),
        _ => java::main(),
    }
}

/// The first argument and those after it. Under the name `java`, that argument can only be a class.
fn subcommand(words: &[OsString]) -> Option<(&str, &[OsString])> {
    let [program, first, arguments @ ..] = words else { return None };
    if Path::new(program).ends_with("java") {
        return None;
    }
    Some((first.to_str()?, arguments))
}
