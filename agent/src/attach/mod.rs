//! Late attach: the protocol through which `jcmd`, `jstack` and IDEs reach a running VM.
//!
//! There is no thread and no socket until a client asks for them (`socket`). Each connection then
//! carries one request (`wire`), which a hidden thread answers (`operations`, `diagnostics`). Only
//! loading an agent and `dump_file` run Java code, so a program that is suspended or deadlocked is answered too.
//! Clients find the process through a file (`listing`).

mod agents;
mod debugging;
mod diagnostics;
mod dump_file;
mod listing;
mod operations;
mod properties;
mod socket;
mod wire;

use std::io;

use fathom_vm::tool;

use crate::{jdwp, jvmti};

pub use listing::publish;

/// Clients look here, whatever `java.io.tmpdir` says.
const DIRECTORY: &str = "/tmp";

/// Its text is what the client shows.
#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("The request cannot be read: {0}")]
    Read(#[from] io::Error),
    #[error("The request is cut short, or longer than {} bytes", wire::MAX_REQUEST)]
    Incomplete,
    #[error("Fathom speaks version 1 of the attach protocol")]
    Version,
    #[error("Fathom does not implement the attach operation {0:?}")]
    Operation(String),
    #[error("Unknown diagnostic command {0:?}; `help` lists the commands")]
    Command(String),
    #[error("Unknown argument {0:?}")]
    Argument(String),
    #[error("The VM's JDWP agent connects out or waits for an exception, so it cannot be opened")]
    AgentInUse,
    #[error(transparent)]
    Jdwp(#[from] jdwp::Error),
    #[error(transparent)]
    Agent(#[from] jvmti::LoadError),
    #[error("Name the agent's library or jar")]
    NoAgent,
    #[error("Name the file to write")]
    NoFile,
    #[error("The threads cannot be dumped: {0}")]
    Dump(String),
    #[error(transparent)]
    Inspection(#[from] tool::inspect::Error),
}

type Result<T> = std::result::Result<T, Error>;

/// Lets clients ask for the socket with SIGQUIT. `server` is the one from the command line, if any.
pub fn enable(server: Option<&jdwp::Server>) {
    if let Some(server) = server {
        debugging::note(server);
    }
    // Clients would take the socket of a killed process with the same id for ours.
    socket::remove();
    tool::intercept_dump_signal(|| {
        let is_asked = socket::is_asked_for();
        if is_asked {
            listen();
        }
        is_asked
    });
}

/// Opens the socket without being asked. A failure is only a warning: the program matters more.
pub fn listen() {
    if let Err(error) = socket::open() {
        fathom_vm::error_line!(
            "fathom: cannot open {} for jcmd: {error}",
            socket::path().display()
        );
    }
}
