//! `fathom demo`: hunts a race in one bundled program, and steps and invokes through C in another.

mod error;
mod program;
mod race;
mod tour;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use fathom_debugger::{Launch, Session, jdk_tool};

use error::DemoError;

const VERIFY_DEPTH: &str = "-XX:+VerifyDepth";
const JDB_ADDRESS: &str = "127.0.0.1:5005";
const USAGE_ERROR: u8 = 2;

/// Runs the subcommand with the arguments that follow its name.
pub fn main(arguments: &[OsString]) -> ExitCode {
    if !arguments.is_empty() {
        eprintln!("fathom demo: takes no arguments");
        return ExitCode::from(USAGE_ERROR);
    }
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        // The reader, such as `head`, has seen enough.
        Err(DemoError::Io(error)) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("fathom demo: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), DemoError> {
    let fathom = std::env::current_exe()?;
    let folder = program::unpack()?;
    race::show(&fathom, folder.path())?;

    writeln!(io::stdout(), "\nNow a live program, Demo.java, in a child VM with {VERIFY_DEPTH}.")?;
    let launch = Launch::new([&fathom]).args([VERIFY_DEPTH]);
    let launch = launch.args(program::java_arguments(folder.path()));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async { tour::give(Session::launch(launch).await?).await })?;

    // The commands that the demo ends with need the program to stay.
    Ok(invite_to_jdb(&fathom, &folder.keep())?)
}

fn invite_to_jdb(fathom: &Path, folder: &Path) -> io::Result<()> {
    let agent = format!("-agentlib:jdwp=transport=dt_socket,server=y,address={JDB_ADDRESS}");
    let mut vm: Vec<OsString> = vec![fathom.into(), VERIFY_DEPTH.into(), agent.into()];
    vm.extend(program::java_arguments(folder));
    let jdb = [
        jdk_tool("jdb").into(),
        "-attach".into(),
        JDB_ADDRESS.into(),
        "-sourcepath".into(),
        folder.into(),
    ];

    let mut out = io::stdout();
    writeln!(
        out,
        "\nTo try it yourself, start the program, which is kept in {}:",
        folder.display()
    )?;
    writeln!(out, "  $ {}", shell_command(&vm)?)?;
    writeln!(
        out,
        "Attach from another terminal, then type `stop in Demo.bottom`, `cont`, `where`:"
    )?;
    writeln!(out, "  $ {}", shell_command(&jdb)?)
}

fn shell_command(words: &[OsString]) -> io::Result<String> {
    let words: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
    shlex::try_join(words.iter().map(AsRef::as_ref)).map_err(io::Error::other)
}
