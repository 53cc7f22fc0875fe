//! Why a request has failed.

use std::io;

use fathom_vm::tool;

use crate::{jdwp, jvmti};

/// Its text is what the client shows.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("The request cannot be read: {0}")]
    Read(#[from] io::Error),
    #[error("The request is cut short, or longer than {limit} bytes")]
    Incomplete { limit: u64 },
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
    #[error("The run is being recorded, so no debugger can be started. Debug its replay instead.")]
    Recording,
    #[error("Name the agent's library or jar")]
    NoAgent,
    #[error("Name the file to write")]
    NoFile,
    #[error("The threads cannot be dumped: {0}")]
    Dump(String),
    #[error(transparent)]
    Inspection(#[from] tool::inspect::Error),
}

pub type Result<T> = std::result::Result<T, Error>;
