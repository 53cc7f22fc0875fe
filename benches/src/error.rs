//! Why a row, or the whole run, failed.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{} ended with {status}\n{stderr}", program.display())]
    Crashed { program: PathBuf, status: ExitStatus, stderr: String },
    #[error("{} was still running after {after:?}", program.display())]
    Hung { program: PathBuf, after: Duration },
    #[error("expected a result and a time, but the program printed {0:?}")]
    Unreadable(String),
    #[error("{vm} computed {actual:?}, but {reference} computed {expected:?}")]
    Mismatch { vm: String, actual: String, reference: String, expected: String },
    #[error("{vm}: {source}")]
    OnVm { vm: String, source: Box<Error> },
    #[error(transparent)]
    Debugger(#[from] fathom_debugger::Error),
    #[error("expected {expected}, but the program stopped at {actual}")]
    WrongStop { expected: String, actual: String },
    #[error("no line of the workload ends with `{0}`")]
    NoMarker(String),
    #[error("the time with no debugger is missing: {0}")]
    NoBaseline(String),
    #[error("there is no row `{row}`; the rows are {known}")]
    UnknownRow { row: String, known: String },
    #[error("the chart needs a measured row of the suite `speed` or `debug`")]
    NothingToDraw,
    #[error("{0} of the rows failed")]
    RowsFailed(usize),
}

impl Error {
    /// Names the file or program that an I/O error is about.
    pub fn at(path: impl AsRef<Path>) -> impl Fn(io::Error) -> Self {
        move |source| Self::Io { path: path.as_ref().to_owned(), source }
    }
}
