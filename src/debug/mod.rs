//! `fathom debug`: takes commands from a file, a pipe or a person, and prints the reports.

mod conversation;
mod printer;
mod prompt;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use fathom_debugger::Status;
use fathom_debugger::script::{Failure, Options, Runner, Script};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::target::{self, TargetArgs};
use printer::Printer;

const STDIN_NAME: &str = "<stdin>";
const MAX_SCRIPT_BYTES: u64 = 64 << 20;

/// How long the writer of a pipe, which starts when we do, is given to close it.
const CLOSING_TIME: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };

/// Debug a Java program at a prompt, or with a script. `help` at the prompt lists the commands.
#[derive(Parser)]
struct DebugArgs {
    /// Run these commands [default: those on standard input]
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// Print one JSON object a line, and nothing else
    #[arg(long)]
    json: bool,
    /// How long a call, or a script's wait for a stop, may take
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = target::seconds)]
    timeout: Duration,
    /// Folders with source files, separated by colons
    #[arg(long, value_name = "PATH", value_delimiter = ':')]
    source_path: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetArgs,
}

enum Input {
    Whole { name: String, script: Script },
    Pipe,
    Terminal,
}

/// Runs the subcommand with the arguments that follow its name.
pub fn main(arguments: &[OsString]) -> ExitCode {
    let arguments: DebugArgs = match target::parse("debug", arguments) {
        Ok(arguments) => arguments,
        Err(status) => return status.into(),
    };
    let printer = Printer::new(arguments.json);
    let input = match choose_input(&arguments) {
        Ok(input) => input,
        Err(message) => return printer.fail(message, Status::Usage).into(),
    };
    match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => {
            let status = runtime.block_on(debug(arguments, input, &printer));
            // A read of standard input may still be waiting.
            runtime.shutdown_background();
            status.into()
        }
        Err(error) => printer.fail(error, Status::Target).into(),
    }
}

fn choose_input(arguments: &DebugArgs) -> Result<Input, String> {
    match &arguments.script {
        Some(path) => read_script(path.display().to_string(), File::open(path)),
        None if io::stdin().is_terminal() && !arguments.json => Ok(Input::Terminal),
        None if arguments.json && may_await_answers() => Ok(Input::Pipe),
        None => read_script(STDIN_NAME.into(), Ok(io::stdin())),
    }
}

/// Whether standard input has a writer that keeps it open. One that has closed it has sent a whole
/// script, which can be parsed before anything starts.
fn may_await_answers() -> bool {
    if Path::new("/dev/stdin").is_file() {
        return false;
    }
    let stdin = io::stdin();
    // A hang-up is always reported. `RDHUP` is for a socket that is closed for writing alone.
    let mut hang_up = [PollFd::new(&stdin, PollFlags::RDHUP)];
    !matches!(poll(&mut hang_up, Some(&CLOSING_TIME)), Ok(1))
}

fn read_script(name: String, file: io::Result<impl Read>) -> Result<Input, String> {
    let text = file.and_then(|file| io::read_to_string(file.take(MAX_SCRIPT_BYTES + 1)));
    let text = text.map_err(|error| format!("cannot read {name}: {error}"))?;
    if text.len() as u64 > MAX_SCRIPT_BYTES {
        return Err(format!("{name} is larger than {} MiB", MAX_SCRIPT_BYTES >> 20));
    }
    let script = Script::parse(&text).map_err(|error| format!("{name}:{error}"))?;
    if script.is_empty() {
        return Err(no_commands(&name));
    }
    Ok(Input::Whole { name, script })
}

async fn debug(arguments: DebugArgs, input: Input, printer: &Printer) -> Status {
    let session = match arguments.target.open(&[], arguments.timeout).await {
        Ok(session) => session,
        Err(error) => return printer.fail(&error, error.status()),
    };
    let interrupt = session.interrupt_flag();
    let is_interactive = matches!(input, Input::Terminal);
    let options = Options { source_path: arguments.source_path, is_interactive };
    let reader = printer.clone();
    let mut runner = Runner::new(session, options, move |report| reader.print(report));
    let status = match input {
        Input::Whole { name, script } => match runner.run(&script).await {
            Ok(_) => Status::Held,
            Err(failure) => report_failure(printer, &name, failure),
        },
        Input::Pipe => conversation::serve(&mut runner, printer).await,
        Input::Terminal => prompt::converse(&mut runner, printer, interrupt).await,
    };
    status.max(runner.finish().await)
}

fn no_commands(name: &str) -> String {
    format!("{name} holds no commands")
}

fn report_failure(printer: &Printer, script: &str, failure: Failure) -> Status {
    let place = failure.line.map(|line| format!("{script}:{line}: ")).unwrap_or_default();
    printer.fail(format!("{place}{failure}"), failure.status)
}
