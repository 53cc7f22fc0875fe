//! Accepting debuggers, one at a time.
//!
//! Handshakes are read concurrently, so a silent or wrong client blocks nobody. A client that has sent
//! its handshake is answered only when the server is free, and closed if that takes too long.

use std::collections::VecDeque;
use std::io;
use std::net::{self, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::time::Duration;

use fathom_protocol::handshake;
use parking_lot::Mutex;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Handle;
use tokio::sync::{Mutex as AsyncMutex, mpsc, oneshot};
use tokio::task::JoinHandle;

use super::peer;
use crate::jdwp::error::Error;
use crate::jdwp::options::{Address, Allowed, Host, Options};

/// With more connections than this in their handshake, the oldest is closed.
const MAX_CANDIDATES: usize = 64;
/// How long a debugger waits for the one before it to be gone.
const HANDOVER: Duration = Duration::from_secs(2);
/// The pause after a failed `accept`, which most likely ran out of file descriptors.
const BACKOFF: Duration = Duration::from_millis(100);

/// Asks a connection that has greeted for its stream.
type Claim = oneshot::Sender<oneshot::Sender<TcpStream>>;

pub struct Listener {
    port: u16,
    /// Until the first debugger is wanted, connections wait in the socket's backlog.
    unstarted: Mutex<Option<Acceptor>>,
    greeted: AsyncMutex<mpsc::Receiver<Claim>>,
}

struct Acceptor {
    socket: TcpListener,
    allow: Allowed,
    greeted: mpsc::Sender<Claim>,
}

impl Listener {
    pub fn bind(runtime: &Handle, options: &Options) -> Result<Self, Error> {
        let failure = |source| Error::Listen { address: options.address.to_string(), source };
        let socket = bind_socket(&options.address).map_err(failure)?;
        let local = socket.local_addr().map_err(failure)?;
        if local.ip().is_unspecified() && options.allow == Allowed::Anyone {
            fathom_vm::error_line!(
                "fathom: warning: anyone who can reach port {} can run code in this process; limit that with allow=",
                local.port()
            );
        }
        Self::on(runtime, socket, options.allow.clone()).map_err(failure)
    }

    /// Takes over a socket that listens.
    pub fn on(runtime: &Handle, socket: net::TcpListener, allow: Allowed) -> io::Result<Self> {
        let _context = runtime.enter();
        let local = socket.local_addr()?;
        socket.set_nonblocking(true)?;
        let socket = TcpListener::from_std(socket)?;
        let (sender, receiver) = mpsc::channel(MAX_CANDIDATES);
        let acceptor = Acceptor { socket, allow, greeted: sender };
        Ok(Self {
            port: local.port(),
            unstarted: Mutex::new(Some(acceptor)),
            greeted: AsyncMutex::new(receiver),
        })
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// The next connection, with its handshake done.
    pub async fn accept(&self) -> TcpStream {
        if let Some(acceptor) = self.unstarted.lock().take() {
            tokio::spawn(acceptor.run());
        }
        let mut greeted = self.greeted.lock().await;
        loop {
            let claim = greeted.recv().await.expect("the acceptor never ends");
            let (sender, receiver) = oneshot::channel();
            if claim.send(sender).is_ok()
                && let Ok(mut stream) = receiver.await
                && handshake::greet(&mut stream).await.is_ok()
            {
                return stream;
            }
        }
    }
}

pub fn bind_socket(address: &Address) -> io::Result<net::TcpListener> {
    let candidates: Vec<SocketAddr> = match &address.host {
        // The IPv6 wildcard takes IPv4 connections too, where there is IPv6.
        Host::Any => vec![
            (Ipv6Addr::UNSPECIFIED, address.port).into(),
            (Ipv4Addr::UNSPECIFIED, address.port).into(),
        ],
        // Java debuggers try a name's IPv4 address first. If its port is taken, another will not do.
        Host::Named(name) => (name.as_str(), address.port)
            .to_socket_addrs()?
            .min_by_key(SocketAddr::is_ipv6)
            .into_iter()
            .collect(),
    };
    net::TcpListener::bind(&candidates[..])
}

impl Acceptor {
    async fn run(self) {
        let mut candidates = VecDeque::<JoinHandle<()>>::new();
        loop {
            let Ok((stream, peer)) = self.socket.accept().await else {
                tokio::time::sleep(BACKOFF).await;
                continue;
            };
            if !self.admits(&stream, peer) {
                continue;
            }
            candidates.retain(|candidate| !candidate.is_finished());
            if candidates.len() == MAX_CANDIDATES
                && let Some(oldest) = candidates.pop_front()
            {
                oldest.abort();
            }
            candidates.push_back(tokio::spawn(await_handshake(stream, self.greeted.clone())));
        }
    }

    fn admits(&self, stream: &TcpStream, peer: SocketAddr) -> bool {
        match &self.allow {
            Allowed::Anyone => true,
            Allowed::Networks(networks) => {
                let peer = peer.ip().to_canonical();
                let is_listed = networks.iter().any(|network| network.contains(&peer));
                if !is_listed {
                    fathom_vm::error_line!(
                        "fathom: refused a debugger at {peer}, which allow= does not list"
                    );
                }
                is_listed
            }
            Allowed::User(wanted) => {
                let user = stream.local_addr().ok().and_then(|own| peer::user(peer, own));
                let is_wanted = user == Some(*wanted);
                if !is_wanted {
                    tracing::warn!("a debugger of another user was turned away");
                }
                is_wanted
            }
        }
    }
}

async fn await_handshake(mut stream: TcpStream, greeted: mpsc::Sender<Claim>) {
    if let Err(error) = handshake::expect_greeting(&mut stream).await {
        return tracing::warn!("a debugger failed to attach: {error}");
    }
    let (claim, claimed) = oneshot::channel();
    let wanted = async {
        greeted.send(claim).await.ok()?;
        claimed.await.ok()
    };
    match tokio::time::timeout(HANDOVER, wanted).await {
        Ok(Some(server)) => drop(server.send(stream)),
        _ => tracing::warn!("a debugger was turned away, because another is attached"),
    }
}
