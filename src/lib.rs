//! The `fathom` command: a subcommand, or else `java`'s own command line. Also the entry point of `libjvm.so`.

#![warn(missing_docs)]

mod check;
mod config;
mod console;
mod dap;
mod debug;
mod demo;
mod embedding;
mod home;
mod hunt;
mod java;
pub mod launcher;
mod record;
mod recorder;
mod replay;
mod target;
mod work;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::recorder::{Name, trial};

/// Runs the command.
pub fn main() -> ExitCode {
    start_log();
    let words: Vec<OsString> = std::env::args_os().collect();
    match subcommand(&words) {
        Some(("check", arguments)) => check::main(arguments),
        Some(("dap", arguments)) => dap::main(arguments),
        Some(("debug", arguments)) => debug::main(arguments),
        Some(("demo", arguments)) => demo::main(arguments),
        Some(("home", arguments)) => home::main(arguments),
        Some(("hunt", arguments)) => hunt::main(arguments),
        Some(("record", arguments)) => record::main(arguments),
        Some(("replay", arguments)) => replay::main(arguments),
        Some((fathom_recording::engine::ARGUMENT, arguments)) => replay::engine::main(arguments),
        Some((trial::ARGUMENT, [folder, arguments @ ..])) => {
            java::main(arguments, Some(Name::Trial(trial::Folder(folder.into()))))
        }
        _ => java::main(words.get(1..).unwrap_or_default(), None),
    }
}

/// `FATHOM_LOG` takes a level, or targets with theirs. `jdwp=trace` shows every packet.
fn start_log() {
    let Ok(wanted) = std::env::var("FATHOM_LOG") else { return };
    match wanted.parse::<Targets>() {
        Ok(targets) => {
            let printer = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
            tracing_subscriber::registry().with(targets).with(printer).init();
        }
        Err(error) => eprintln!("fathom: warning: FATHOM_LOG={wanted} is ignored: {error}"),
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
