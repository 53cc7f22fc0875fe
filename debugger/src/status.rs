//! How a script or a check ended.

use std::process::{ExitCode, ExitStatus};

use crate::Error;

pub(crate) const MISMATCH_REPORT: &str = "stack depth out of sync";

/// The exit statuses of `fathom debug` and `fathom check`. Where several apply, the greatest wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// Every assertion and check held.
    #[default]
    Held,
    /// The target could not be started or reached.
    Target,
    /// An assertion, a command or a check failed, or timed out.
    Failed,
    /// The VM reported that a depth counter differs from its walk.
    DepthMismatch,
    /// The command line or the script is wrong.
    Usage,
}

impl Status {
    /// The process's exit status.
    pub fn code(self) -> u8 {
        match self {
            Self::Held => 0,
            Self::Failed => 1,
            Self::Usage => 2,
            Self::Target => 3,
            Self::DepthMismatch => 70,
        }
    }

    /// Whether a VM that ended in this way reported a mismatch. A program's own 70 is not one.
    pub fn is_depth_mismatch(status: ExitStatus, stderr: &str) -> bool {
        status.code() == Some(Self::DepthMismatch.code().into()) && stderr.contains(MISMATCH_REPORT)
    }

    /// The status for an error in starting or reaching a target.
    pub fn of_opening(error: &Error) -> Self {
        match error {
            Error::Exited { status: Some(status), stderr }
                if Self::is_depth_mismatch(*status, stderr) =>
            {
                Self::DepthMismatch
            }
            _ => Self::Target,
        }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        status.code().into()
    }
}
