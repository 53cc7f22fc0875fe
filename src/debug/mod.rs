//! `fathom debug`: takes commands from a file, a pipe or a person, and prints the reports.

mod conversation;
mod input;
mod printer;
mod prompt;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use fathom_debugger::Status;
use fathom_debugger::check::Format;
use fathom_debugger::script::{Options, Runner};

use crate::target::{self, TargetArgs};
use input::{Input, choose_input};
use printer::Printer;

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
    /// Folders and archives with source files, separated by colons
    #[arg(long, value_name = "PATH", value_delimiter = ':')]
    source_path: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetArgs,
}

/// Runs the subcommand with the arguments that follow its name.
pub fn main(arguments: &[OsString]) -> ExitCode {
    let arguments: DebugArgs = match target::parse("debug", arguments) {
        Ok(arguments) => arguments,
        Err(status) => return status.into(),
    };
    let format = if arguments.json { Format::Json } else { Format::Text };
    let printer = Printer::new(format);
    let input = match choose_input(arguments.script.as_deref(), format) {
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
            Err(failure) => printer.report_failure(&name, failure),
        },
        Input::Pipe => conversation::serve(&mut runner, printer).await,
        Input::Terminal => prompt::converse(&mut runner, printer, interrupt).await,
    };
    status.max(runner.finish().await)
}
