//! The sockets. They run on a tokio thread of their own, and know nothing of the VM.

mod channel;
mod link;
mod listener;
mod outbox;
mod peer;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::net::TcpListener;
use std::time::Duration;

use fathom_protocol::handshake;
use tokio::net::TcpStream;
use tokio::runtime::{Builder, Handle};

use self::listener::Listener;
use super::error::Error;
use super::options::{Address, Options};

pub use channel::{Channel, send_descriptor, socket_pair};
pub use link::{Delivery, Inbox, Link, Waker};
pub use listener::bind_socket;
pub use outbox::Outbox;
pub use peer::user as peer_user;

pub const NAME: &str = "dt_socket";

pub struct Transport {
    runtime: Handle,
    address: Address,
    /// Missing if this side connects to the debugger.
    listener: Option<Listener>,
    timeout: Option<Duration>,
    quiet: bool,
}

impl Transport {
    /// Takes the port, if this side listens. It is kept for the life of the process.
    pub fn bind(options: &Options) -> Result<Self, Error> {
        let runtime = start_runtime().map_err(Error::Start)?;
        let listener = options.is_server.then(|| Listener::bind(&runtime, options)).transpose()?;
        Ok(Self::new(runtime, listener, options))
    }

    /// Takes over a socket that listens.
    pub fn on(socket: TcpListener, options: &Options) -> io::Result<Self> {
        let runtime = start_runtime()?;
        let listener = Listener::on(&runtime, socket, options.allow.clone())?;
        Ok(Self::new(runtime, Some(listener), options))
    }

    fn new(runtime: Handle, listener: Option<Listener>, options: &Options) -> Self {
        let Options { timeout, quiet, .. } = *options;
        Self { runtime, address: options.address.clone(), listener, timeout, quiet }
    }

    pub fn port(&self) -> Option<u16> {
        self.listener.as_ref().map(Listener::port)
    }

    /// The address as debuggers and `launch` commands are told it: a listener's is its port.
    pub fn address(&self) -> String {
        self.listener
            .as_ref()
            .map_or_else(|| self.address.to_string(), |listener| listener.port().to_string())
    }

    /// Prints the line that tools wait for before they attach.
    pub fn announce(&self) {
        if self.listener.is_some() && !self.quiet {
            // A closed pipe is no reason to stop the program.
            let line = format!("Listening for transport {NAME} at address: {}\n", self.address());
            let _ = io::stdout().write_all(line.as_bytes());
        }
    }

    /// Blocks until a debugger has shaken hands.
    pub fn open(&self) -> Result<Link, Error> {
        let greeted = async {
            match &self.listener {
                Some(listener) => Ok(listener.accept().await),
                None => self.connect().await,
            }
        };
        self.runtime.block_on(async {
            let stream = match self.timeout {
                Some(limit) => {
                    tokio::time::timeout(limit, greeted).await.map_err(|_| Error::Timeout(limit))?
                }
                None => greeted.await,
            };
            stream.map(Link::start)
        })
    }

    async fn connect(&self) -> Result<TcpStream, Error> {
        let address = self.address.to_string();
        let mut stream = match TcpStream::connect(&address).await {
            Ok(stream) => stream,
            Err(source) => return Err(Error::Connect { address, source }),
        };
        handshake::as_vm(&mut stream)
            .await
            .map_err(|source| Error::Handshake { address, source })?;
        Ok(stream)
    }
}

fn start_runtime() -> io::Result<Handle> {
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let handle = runtime.handle().clone();
    let run = move || runtime.block_on(std::future::pending::<()>());
    std::thread::Builder::new().name("jdwp-io".into()).spawn(run)?;
    Ok(handle)
}
