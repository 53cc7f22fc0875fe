//! The JDWP handshake. The debugger sends it first, whichever side opened the connection.

use std::io;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

/// What each side sends.
pub const GREETING: &[u8; 14] = b"JDWP-Handshake";

/// How long the other side has to greet.
pub const TIMEOUT: Duration = Duration::from_secs(10);

/// Why a connection could not be opened.
#[derive(Debug, thiserror::Error)]
pub enum HandshakeError {
    /// Holds what had arrived when a wrong byte was seen.
    #[error("the other side does not speak JDWP: it began with \"{}\"", .0.escape_ascii())]
    WrongGreeting(Vec<u8>),
    /// The stream ended first.
    #[error("the other side closed the connection during the JDWP handshake")]
    Closed,
    /// Nothing complete came within [`TIMEOUT`].
    #[error("the other side sent no JDWP handshake within {} s", TIMEOUT.as_secs())]
    TimedOut,
    /// Reading or writing failed.
    #[error("the JDWP handshake failed: {0}")]
    Io(#[from] io::Error),
}

/// The debugger's half: greets, and waits to be greeted.
pub async fn as_debugger(
    stream: &mut (impl AsyncRead + AsyncWrite + Unpin),
) -> Result<(), HandshakeError> {
    greet(stream).await?;
    expect_greeting(stream).await
}

/// The VM's half: waits to be greeted, and greets.
pub async fn as_vm(
    stream: &mut (impl AsyncRead + AsyncWrite + Unpin),
) -> Result<(), HandshakeError> {
    expect_greeting(stream).await?;
    greet(stream).await
}

/// Sends the greeting. A server that races several connections greets only the one that it keeps.
pub async fn greet(stream: &mut (impl AsyncWrite + Unpin)) -> Result<(), HandshakeError> {
    stream.write_all(GREETING).await?;
    Ok(stream.flush().await?)
}

/// Reads the greeting and nothing after it, giving up at the first wrong byte.
pub async fn expect_greeting(stream: &mut (impl AsyncRead + Unpin)) -> Result<(), HandshakeError> {
    let read = async {
        let mut received = [0; GREETING.len()];
        let mut filled = 0;
        while filled < received.len() {
            match stream.read(&mut received[filled..]).await? {
                0 => return Err(HandshakeError::Closed),
                count => filled += count,
            }
            if !GREETING.starts_with(&received[..filled]) {
                return Err(HandshakeError::WrongGreeting(received[..filled].to_vec()));
            }
        }
        Ok(())
    };
    tokio::time::timeout(TIMEOUT, read).await.unwrap_or(Err(HandshakeError::TimedOut))
}
