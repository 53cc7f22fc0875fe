//! Why a command failed.

use crate::{Error, Status};

/// Why a script stopped early.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Failure {
    /// The line of the command that failed, if there was one.
    pub line: Option<usize>,
    /// What went wrong.
    pub message: String,
    /// The exit status that it calls for.
    pub status: Status,
}

impl Failure {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { line: None, message: message.into(), status: Status::Failed }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let is_lost = matches!(error, Error::Malformed(_)) || error.means_vm_is_gone();
        let status = if is_lost { Status::Target } else { Status::Failed };
        Self { status, ..Self::new(error.to_string()) }
    }
}

pub(crate) type Done<T = ()> = Result<T, Failure>;
