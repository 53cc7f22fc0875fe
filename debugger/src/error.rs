//! What can go wrong between a debugger and its target.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use fathom_protocol::handshake::HandshakeError;
use fathom_protocol::{CommandInfo, ErrorCode, IdWidths};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot start `{program}`: {source}")]
    Spawn { program: String, source: io::Error },
    #[error("cannot attach to {address}: {source}")]
    Attach { address: String, source: io::Error },
    #[error("cannot listen on {address}: {source}")]
    Listen { address: String, source: io::Error },
    #[error(transparent)]
    Handshake(#[from] HandshakeError),
    #[error("the VM's ids are not all 8 bytes wide, which this client needs: {0:?}")]
    IdWidths(IdWidths),
    #[error("the VM sent something that is not JDWP: {0}")]
    Malformed(String),
    #[error("the connection to the VM is closed")]
    Disconnected,
    /// The status is known only of a launched program.
    #[error("the program has ended{}", ending(*status, stderr))]
    Exited { status: Option<ExitStatus>, stderr: String },
    #[error("gave up waiting for {awaited} after {after:?}")]
    Timeout { awaited: String, after: Duration },
    #[error("the VM refused {command}: {code}")]
    Refused { command: CommandInfo, code: ErrorCode },
    #[error("only Fathom offers {0}")]
    NeedsFathom(CommandInfo),
    #[error("the program is not stopped")]
    NotStopped,
    #[error("an invoke returned before the program stopped")]
    InvokeReturned,
    #[error("no invoke is in progress")]
    NoInvoke,
    #[error(
        "a thread that is blocked, waiting or in native code cannot call a method; choose another, or step"
    )]
    NotInJava,
    #[error("{0} has no table of local variables; compile it with -g")]
    NoVariableTable(String),
    #[error("this frame runs code that has been redefined since; pop it to run the new code")]
    ObsoleteFrame,
    #[error("there is no {0}")]
    NotFound(String),
    /// The compiler would refuse it too, or it cannot be evaluated at this stop.
    #[error("{0}")]
    Expression(String),
    #[error("threw {0}")]
    Threw(String),
    #[error("the call did not return: {0}")]
    Hung(String),
}

impl Error {
    /// The code that the VM refused a command with.
    pub fn code(&self) -> Option<ErrorCode> {
        match self {
            Self::Refused { code, .. } => Some(*code),
            _ => None,
        }
    }

    pub(crate) fn means_vm_is_gone(&self) -> bool {
        matches!(self, Self::Disconnected) || self.code() == Some(ErrorCode::VM_DEAD)
    }
}

fn ending(status: Option<ExitStatus>, stderr: &str) -> String {
    let status = status.map(|status| format!(" ({status})")).unwrap_or_default();
    format!("{status}\n{stderr}").trim_end().to_owned()
}

/// Waits for `future`, but for no longer than `limit`.
pub(crate) async fn within<T>(
    limit: Duration,
    awaited: impl std::fmt::Display,
    future: impl Future<Output = Result<T>>,
) -> Result<T> {
    tokio::time::timeout(limit, future)
        .await
        .unwrap_or_else(|_| Err(Error::Timeout { awaited: awaited.to_string(), after: limit }))
}
