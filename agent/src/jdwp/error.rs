//! Why the server cannot start.

use std::io;
use std::time::Duration;

use fathom_protocol::handshake::HandshakeError;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(
        "bad JDWP option: {0}\n\
         For example: -agentlib:jdwp=transport=dt_socket,server=y,suspend=y,address=5005"
    )]
    Option(String),
    #[error(
        "cannot listen for a debugger at {address}: {source}. \
         Choose another address=, or port 0 for any free one"
    )]
    Listen { address: String, source: io::Error },
    #[error(
        "cannot connect to a debugger at {address}: {source}. \
         Start the debugger first, or wait for it with server=y"
    )]
    Connect { address: String, source: io::Error },
    #[error("cannot talk to the debugger at {address}: {source}")]
    Handshake { address: String, source: HandshakeError },
    #[error("no debugger was reached within the timeout of {} ms", .0.as_millis())]
    Timeout(Duration),
    #[error("cannot run the JDWP launch command {command:?}: {source}")]
    Launch { command: String, source: io::Error },
    #[error("cannot start the JDWP server: {0}")]
    Start(#[source] io::Error),
}
