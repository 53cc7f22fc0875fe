//! `fathom hunt`: runs a program under one hostile schedule after another, until a run fails.
//!
//! `search` chooses the schedules, `pool` runs them side by side, and `run` makes and judges one run. `shrink` then drops the
//! preemptions that the failure does not need, and `report` tells of the rest.

mod pool;
mod report;
mod run;
mod search;
mod shrink;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fs, thread};

use clap::Parser;
use fathom_debugger::Status;
use fathom_debugger::check::Format;
use fathom_recording::Reader;
use tokio::signal::unix::{SignalKind, signal};

use self::pool::Pool;
use self::report::Reporter;
use self::run::{Failure, Program, Run, RunError};
use self::search::Search;
use crate::recorder::{self, Name};
use crate::target;

/// Runs a program under hostile schedules until one makes it fail, and leaves that run's recording
#[derive(Parser)]
struct Arguments {
    /// The same seed tries the same schedules [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The most runs to try
    #[arg(long, value_name = "N", default_value = "1000")]
    runs: NonZeroUsize,
    /// A run that takes longer has failed
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = target::seconds)]
    timeout: Duration,
    /// How many runs to make at once [default: one for each processor]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    /// Write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Where the failing run's recording goes [default: a new name in the current folder]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// As `java` takes them
    #[arg(last = true, required = true, value_name = "JAVA-ARGUMENTS")]
    java: Vec<OsString>,
}

/// Runs the subcommand with the arguments that follow its name.
pub fn main(arguments: &[OsString]) -> ExitCode {
    let arguments: Arguments = match target::parse("hunt", arguments) {
        Ok(arguments) => arguments,
        Err(status) => return status.into(),
    };
    let seed = arguments.seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
    let format = if arguments.json { Format::Json } else { Format::Text };
    let mut reporter = Reporter::new(format, seed);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let outcome = runtime.map_err(RunError::from).and_then(|runtime| {
        runtime.block_on(until_signalled(hunt(&arguments, seed, &mut reporter)))
    });
    let mut status = match outcome {
        Ok(Ok(status)) => status,
        Ok(Err(signal)) => {
            reporter.interrupted();
            return (128 + signal.as_raw_value() as u8).into();
        }
        Err(error) => reporter.error(error, Status::Target),
    };
    if let Some(path) = &arguments.junit
        && let Err(error) = fs::write(path, reporter.junit())
    {
        let message = format!("cannot write {}: {error}", path.display());
        status = status.max(reporter.error(message, Status::Failed));
    }
    reporter.summary(status);
    status.into()
}

/// A signal drops the work, and with it the runs and their folders.
async fn until_signalled<T>(
    work: impl Future<Output = Result<T, RunError>>,
) -> Result<Result<T, SignalKind>, RunError> {
    let mut interrupts = signal(SignalKind::interrupt())?;
    let mut terminations = signal(SignalKind::terminate())?;
    tokio::select! {
        outcome = work => outcome.map(Ok),
        _ = interrupts.recv() => Ok(Err(SignalKind::interrupt())),
        _ = terminations.recv() => Ok(Err(SignalKind::terminate())),
    }
}

async fn hunt(
    arguments: &Arguments,
    seed: u64,
    reporter: &mut Reporter,
) -> Result<Status, RunError> {
    if let Some(path) = arguments.output.as_ref().filter(|path| !can_hold_recording(path)) {
        let message = format!(
            "cannot record to {}: name a new file in an existing folder, or a recording",
            path.display()
        );
        return Ok(reporter.error(message, Status::Usage));
    }
    let program = Program {
        fathom: env::current_exe()?,
        arguments: arguments.java.clone(),
        timeout: arguments.timeout,
    };
    let jobs = arguments.jobs.or(thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let mut pool = Pool { program: program.into(), jobs };
    let search = Search { seed, runs: arguments.runs.get() };
    let Some(run) = search.run(&mut pool, reporter).await? else { return Ok(Status::Held) };

    let (run, status) = match run.failure {
        Some(Failure::NotStarted) => {
            reporter.output(&run);
            return Ok(reporter.error("the program could not be started", Status::Target));
        }
        Some(Failure::DepthMismatch) => (run, Status::DepthMismatch),
        Some(Failure::Timeout(_)) => (run, Status::Failed),
        _ => (shrink::shrink(run, &pool, reporter).await?, Status::Failed),
    };
    reporter.failure(&run);
    match keep(&run, arguments.output.as_deref()) {
        Ok(path) => reporter.recording(&path),
        Err(error) => _ = reporter.error(format!("the recording is lost: {error}"), status),
    }
    Ok(status)
}

/// Asked before a hunt that may take hours. The file is not made yet, since it replaces an older recording.
fn can_hold_recording(path: &Path) -> bool {
    match fs::symlink_metadata(path) {
        Ok(found) => found.is_file() && (found.len() == 0 || Reader::open(path).is_ok()),
        Err(_) => Path::new(".").join(path).parent().is_some_and(Path::is_dir),
    }
}

fn keep(run: &Run, output: Option<&Path>) -> Result<PathBuf, Box<dyn std::error::Error>> {
    let (destination, path) =
        recorder::create(output.map_or(Name::Fresh, |path| Name::Pattern(path.into())))?;
    run.folder().save(destination)?;
    Ok(path)
}
