//! `fathom check`: the command line of [`fathom_debugger::check`].

use std::ffi::OsString;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use fathom_debugger::Status;
use fathom_debugger::check::{Check, Format, Printer, Report, Start, shrink};

use crate::target::{self, TargetArgs};

const FATHOM_OPTIONS: [&str; 1] = ["-XX:+VerifyDepth"];

/// Steps and invokes at random, and checks after each move that the stack is consistent
#[derive(Parser)]
struct Arguments {
    /// The same seed makes the same moves on a single-threaded program
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// How many moves to make, unless the program ends first
    #[arg(long, value_name = "N", default_value = "1000")]
    moves: NonZeroUsize,
    /// pkg.Class:LINE, File.java:LINE or pkg.Class.method [default: main, or where it pauses]
    #[arg(long, value_name = "LOCATION")]
    from: Option<Start>,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    /// Write a JUnit XML report
    #[arg(long, value_name = "FILE", value_parser = output_file)]
    junit: Option<PathBuf>,
    /// On a violation, write a script for `fathom debug` that shows it
    #[arg(long, value_name = "FILE", value_parser = output_file)]
    replay: Option<PathBuf>,
    /// How long to wait for the start, for a move, and for the program's end
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = target::seconds)]
    timeout: Duration,
    #[command(flatten)]
    target: TargetArgs,
}

/// Runs the subcommand with the arguments that follow its name.
pub fn main(arguments: &[OsString]) -> ExitCode {
    let arguments = match target::parse("check", arguments) {
        Ok(arguments) => arguments,
        Err(status) => return status.into(),
    };
    match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => runtime.block_on(run(arguments)).into(),
        Err(error) => {
            eprintln!("fathom check: {error}");
            Status::Failed.into()
        }
    }
}

async fn run(arguments: Arguments) -> Status {
    let Arguments { seed, moves, from, json, junit, replay, timeout, target } = arguments;
    let launches = target.launches();
    let start = from.unwrap_or(if launches { Start::Main } else { Start::Anywhere });
    let check = Check { seed, moves: moves.get(), start };
    let mut printer = Printer::new(if json { Format::Json } else { Format::Text });

    let open = async || target.open(&FATHOM_OPTIONS, timeout).await;
    let mut report = match open().await {
        Ok(session) => check.run(session, &mut printer).await,
        Err(error) => {
            let mut report = Report::new(&check);
            report.fail(error.status(), error);
            report
        }
    };

    if let Some(path) = replay.filter(|_| !report.violations.is_empty()) {
        // A VM that has aborted would leave a fatal report at each try.
        if launches && report.status() != Status::DepthMismatch {
            printer.status_line("shrinking");
            shrink(&check, &mut report, async || open().await.ok()).await;
        }
        if report.replay_script().is_some_and(|script| save(&path, &script, &mut report)) {
            printer.replay(&path);
        }
    }
    if let Some(path) = junit {
        save(&path, &report.junit(), &mut report);
    }
    printer.summary(&report);
    report.status()
}

fn save(path: &Path, text: &str, report: &mut Report) -> bool {
    let Err(error) = fs::write(path, text) else { return true };
    report.fail(Status::Failed, format!("cannot write {}: {error}", path.display()));
    false
}

/// Refuses now what could only fail after the whole run.
fn output_file(text: &str) -> Result<PathBuf, String> {
    let path = std::path::absolute(text).map_err(|error| error.to_string())?;
    match path.parent() {
        _ if path.is_dir() => Err("it is a folder".into()),
        Some(folder) if !folder.is_dir() => Err(format!("there is no folder {}", folder.display())),
        _ => Ok(text.into()),
    }
}
