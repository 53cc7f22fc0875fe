//! Why the server cannot start.

use std::io;
use std::time::Duration;

use fathom_protocol::handshake::HandshakeError;

/// Why the JDWP server cannot start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The options cannot be read, or contradict each other.
    #[error(
        "bad JDWP option: {0}\n\
         For example: -agentlib:jdwp=transport=dt_socket,server=y,suspend=y,address=5005"
    )]
    Option(String),
    /// The address cannot be bound.
    #[error(
        "cannot listen for a debugger at {address}: {source}. \
         Choose another address=, or port 0 for any free one"
    )]
    Listen {
        /// As the options give it.
        address: String,
        /// The system's error.
        source: io::Error,
    },
    /// With `server=n`, the debugger cannot be reached.
    #[error(
        "cannot connect to a debugger at {address}: {source}. \
         Start the debugger first, or wait for it with server=y"
    )]
    Connect {
        /// As the options give it.
        address: String,
        /// The system's error.
        source: io::Error,
    },
    /// The peer is not a JDWP debugger.
    #[error("cannot talk to the debugger at {address}: {source}")]
    Handshake {
        /// As the options give it.
        address: String,
        /// What went wrong.
        source: HandshakeError,
    },
    /// No debugger came within `timeout=`.
    #[error("no debugger was reached within the timeout of {} ms", .0.as_millis())]
    Timeout(Duration),
    /// The `launch=` command cannot be run.
    #[error("cannot run the JDWP launch command {command:?}: {source}")]
    Launch {
        /// The program's name.
        command: String,
        /// The system's error.
        source: io::Error,
    },
    /// One of the server's threads cannot be started.
    #[error("cannot start the JDWP server: {0}")]
    Start(#[source] io::Error),
}
