//! What can go wrong between a debugger and its target.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use fathom_protocol::handshake::HandshakeError;
use fathom_protocol::{CommandInfo, ErrorCode, IdWidths};

/// The result of talking to a VM.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation on a VM failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A process could not be started.
    #[error("cannot start `{program}`: {source}")]
    Spawn {
        /// Its executable.
        program: String,
        /// The system's error.
        source: io::Error,
    },
    /// No connection could be made.
    #[error("cannot attach to {address}: {source}")]
    Attach {
        /// Where to.
        address: String,
        /// The system's error.
        source: io::Error,
    },
    /// No connection could be accepted.
    #[error("cannot listen on {address}: {source}")]
    Listen {
        /// Where.
        address: String,
        /// The system's error.
        source: io::Error,
    },
    /// The other side is no JDWP server.
    #[error(transparent)]
    Handshake(#[from] HandshakeError),
    /// The VM has ids of another width.
    #[error("the VM's ids are not all 8 bytes wide, which this client needs: {0:?}")]
    IdWidths(IdWidths),
    /// The VM's data could not be decoded.
    #[error("the VM sent something that is not JDWP: {0}")]
    Malformed(String),
    /// The connection has ended.
    #[error("the connection to the VM is closed")]
    Disconnected,
    /// The program ended before it did what was awaited.
    #[error("the program has ended{}", ending(*status, stderr))]
    Exited {
        /// Known only for a launched program.
        status: Option<ExitStatus>,
        /// What it wrote to standard error.
        stderr: String,
    },
    /// A wait took too long.
    #[error("gave up waiting for {awaited} after {after:?}")]
    Timeout {
        /// What it was for.
        awaited: String,
        /// How long it lasted.
        after: Duration,
    },
    /// The VM answered with an error code.
    #[error("the VM refused {command}: {code}{}", explanation(*code))]
    Refused {
        /// What was asked.
        command: CommandInfo,
        /// The answer.
        code: ErrorCode,
    },
    /// A vendor command was meant for another VM, and was not sent.
    #[error("only Fathom offers {0}")]
    NeedsFathom(CommandInfo),
    /// Only a replay can go back in time.
    #[error("only a recording can go back; open one with --recording, or make one with --record")]
    NotReplay,
    /// The operation needs a stopped program.
    #[error("the program is not stopped")]
    NotStopped,
    /// A stop was expected inside an invoke.
    #[error("an invoke returned before the program stopped")]
    InvokeReturned,
    /// There is no invoke to finish or cancel.
    #[error("no invoke is in progress")]
    NoInvoke,
    /// The paused thread cannot invoke.
    #[error(
        "a thread that is blocked, waiting or in native code cannot call a method; choose another, or step"
    )]
    NotInJava,
    /// Names the method that lacks one.
    #[error("{0} has no table of local variables; compile it with -g")]
    NoVariableTable(String),
    /// The frame's method has been replaced.
    #[error("this frame runs code that has been redefined since; pop it to run the new code")]
    ObsoleteFrame,
    /// Names the class, member, frame or thread that is missing.
    #[error("there is no {0}")]
    NotFound(String),
    /// The expression is not valid Java, or cannot be evaluated at this stop.
    #[error("{0}")]
    Expression(String),
    /// New classes could not be read, compiled or defined.
    #[error("{0}")]
    Redefinition(String),
    /// An expression threw this exception.
    #[error("threw {0}")]
    Threw(String),
    /// An invoke was given up. Says what it was waiting for.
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

/// What Fathom means by an error code, where its name does not say.
fn explanation(code: ErrorCode) -> &'static str {
    match code {
        ErrorCode::ACCESS_DENIED => " (a replay cannot be changed)",
        _ => "",
    }
}
