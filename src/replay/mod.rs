//! `fathom replay`: opens what the replay needs, and runs the engine that the recording carries.

pub mod engine;
mod info;
mod timeline;

use std::ffi::OsString;
use std::fs::{File, OpenOptions, Permissions};
use std::io;
use std::net::TcpListener;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use fathom_agent::jdwp;
use fathom_debugger::Status;
use fathom_recording::engine::{Invocation, Sealed};
use fathom_recording::{ReadError, Reader};
use fathom_vm::error_line;
use fathom_vm::image::Jdk;

use crate::target;

/// Replays a recording: prints what the run printed, and ends with its status, or with 3 if it cannot get there
#[derive(Parser)]
struct Arguments {
    /// The recording
    file: PathBuf,
    /// Wait at the start for a JDWP debugger
    #[arg(long, value_name = "[HOST:]PORT", value_parser = target::address)]
    jdwp: Option<String>,
    /// Write what the threads did, in Chrome's trace format
    #[arg(long, value_name = "FILE.json", conflicts_with = "jdwp")]
    timeline: Option<PathBuf>,
    /// Only say what was recorded, when, for how long, and how it ended
    #[arg(long, conflicts_with_all = ["jdwp", "timeline", "options"])]
    info: bool,
    /// Options that choose the tier and the checks, such as -Xint or -XX:+VerifyDepth
    #[arg(last = true, value_name = "VM-OPTIONS")]
    options: Vec<OsString>,
}

#[derive(Debug, thiserror::Error)]
enum ReplayError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("cannot listen for a debugger at {address}: {source}")]
    Listen { address: String, source: io::Error },
    #[error("cannot write {}: {source}", path.display())]
    Timeline { path: PathBuf, source: io::Error },
    #[error("the engine cannot be started: {0}")]
    Start(#[from] io::Error),
}

/// Runs the subcommand with the arguments that follow its name.
pub fn main(arguments: &[OsString]) -> ExitCode {
    let arguments: Arguments = match target::parse("replay", arguments) {
        Ok(arguments) => arguments,
        Err(status) => return status.into(),
    };
    replay(&arguments).unwrap_or_else(|error| {
        error_line!("fathom replay: {}: {error}", arguments.file.display());
        Status::Target.into()
    })
}

fn replay(arguments: &Arguments) -> Result<ExitCode, ReplayError> {
    let mut reader = Reader::open(&arguments.file)?;
    if arguments.info {
        info::print(&mut reader)?;
        return Ok(ExitCode::SUCCESS);
    }
    let engine = Sealed::extract(&mut reader)?;
    // Only a debugger's invokes can use it.
    let installed = Jdk::locate().and_then(Jdk::real).ok().filter(|_| arguments.jdwp.is_some());
    // The engine cannot read the container's limit. A later option overrides this one.
    let budget = fathom_vm::available_memory(&Default::default()) / 4;
    let budget = arguments.jdwp.as_ref().map(|_| format!("-XX:CheckpointMemory={budget}").into());
    let invocation = Invocation {
        recording: reader.file().try_clone()?,
        jdwp: arguments.jdwp.as_deref().map(listen).transpose()?,
        timeline: arguments.timeline.as_deref().map(create_timeline).transpose()?,
        jdk: installed.map(|jdk| jdk.home().to_owned()),
        options: budget.into_iter().chain(arguments.options.clone()).collect(),
    };
    let status = fathom_recording::engine::run(&engine, invocation)?;
    if let Some(signal) = status.signal() {
        error_line!("fathom replay: the engine was killed by signal {signal}");
        return Ok((128 + signal as u8).into());
    }
    Ok((status.code().unwrap_or_default() as u8).into())
}

fn listen(address: &str) -> Result<TcpListener, ReplayError> {
    let failure = |source| ReplayError::Listen { address: address.to_owned(), source };
    let socket = jdwp::Server::take_port(address).map_err(failure)?;
    let local = socket.local_addr().map_err(failure)?;
    if !local.ip().is_loopback() {
        error_line!(
            "fathom: warning: anyone who can reach {local} can read all of the recorded run"
        );
    }
    Ok(socket)
}

/// It shows the run's output, so it is as private as the recording.
fn create_timeline(path: &Path) -> Result<File, ReplayError> {
    let created = match path.is_file() && Reader::open(path).is_ok() {
        true => Err(io::Error::other("it is a recording")),
        false => OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(path),
    };
    let private = created.and_then(|file| {
        if file.metadata()?.is_file() {
            file.set_permissions(Permissions::from_mode(0o600))?;
        }
        Ok(file)
    });
    private.map_err(|source| ReplayError::Timeline { path: path.to_owned(), source })
}
