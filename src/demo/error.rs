//! Why the demo could not be shown.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum DemoError {
    #[error("cannot write the program to a temporary folder: {0}")]
    Unpack(io::Error),
    #[error("cannot run {}: {source}. Install JDK 17, or set JAVA_HOME to it", javac.display())]
    NoCompiler { javac: PathBuf, source: io::Error },
    #[error("javac could not compile the program:\n{0}")]
    Compile(String),
    #[error("{0}")]
    Unexpected(&'static str),
    #[error(transparent)]
    Debugger(#[from] fathom_debugger::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}
