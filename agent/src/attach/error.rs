//! Why a request has failed.

use std::io;

use fathom_vm::tool;

use crate::{jdwp, jvmti, profiler};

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
    #[error("The value of {0:?} is not allowed")]
    Value(String),
    #[error("Unable to write {0}: {1}")]
    File(String, #[source] io::Error),
    #[error("A heap dump never overwrites a file. Remove the file, or choose another name.")]
    Overwrite,
    #[error(transparent)]
    HeapDump(#[from] tool::monitoring::DumpError),
    #[error(transparent)]
    Profiler(#[from] profiler::Error),
    #[error("no such flag '{0}'")]
    Flag(String),
    #[error(transparent)]
    SetFlag(#[from] tool::monitoring::FlagError),
    #[error("There is no memory for a thread to do that on")]
    NoMemory,
    #[error("The threads cannot be dumped: it needs JDK 21 or later")]
    NeedsJdk21,
    #[error("This JDK has no method {name} in {class}")]
    NotInJdk { class: &'static str, name: &'static str },
    #[error("{0}")]
    Threw(String),
    #[error(transparent)]
    Inspection(#[from] tool::inspect::Error),
}

pub type Result<T> = std::result::Result<T, Error>;
