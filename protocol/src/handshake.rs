//! The greeting that opens a connection. The debugger speaks first, whichever side connected.

use std::io;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

pub const GREETING: &[u8; 14] = b"JDWP-Handshake";

/// How long the other side has to greet.
pub const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub enum HandshakeError {
    #[error("the other side does not speak JDWP: it began with \"{}\"", .0.escape_ascii())]
    WrongGreeting(Vec<u8>),
    #[error("the other side closed the connection during the JDWP handshake")]
    Closed,
    #[error("the other side sent no JDWP handshake within {} s", TIMEOUT.as_secs())]
    TimedOut,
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
