//! The three ways to reach a VM over TCP: launch it, attach to it, or listen for it.

use std::ffi::OsString;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use tokio::net::{TcpListener, TcpSocket, TcpStream, lookup_host};
use tokio::time::Instant;

use crate::error::within;
use crate::{Connection, DEFAULT_TIMEOUT, Error, Events, Process, Result};

const ATTACH_INTERVAL: Duration = Duration::from_millis(25);
const ANNOUNCEMENT: &str = "Listening for transport dt_socket at address: ";

/// How to start a VM under a debugger. The agent option goes between the VM's command and the
/// program's arguments.
#[derive(Debug)]
pub struct Launch {
    role: Role,
    vm: Vec<OsString>,
    args: Vec<OsString>,
    directory: Option<PathBuf>,
    environment: Vec<(String, Option<String>)>,
    stdin: Stdio,
    timeout: Duration,
}

/// Which end of the connection a launched VM is.
#[derive(Debug)]
enum Role {
    Connects,
    Listens,
}

impl Launch {
    /// Takes the words of the VM's command, such as `["java", "-Xint"]`.
    pub fn new(vm: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self {
            role: Role::Connects,
            vm: vm.into_iter().map(Into::into).collect(),
            args: Vec::new(),
            directory: None,
            environment: Vec::new(),
            stdin: Stdio::null(),
            timeout: DEFAULT_TIMEOUT,
        }
    }

    /// Takes a command that starts a suspended VM, and prints the port that it listens on as the JDWP
    /// agent does. No agent option is added.
    pub fn listening(command: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self { role: Role::Listens, ..Self::new(command) }
    }

    /// Adds options, the main class and its arguments, as `java` takes them.
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// Sets the VM's working folder.
    pub fn current_dir(self, directory: impl Into<PathBuf>) -> Self {
        Self { directory: Some(directory.into()), ..self }
    }

    /// Sets variables of the VM's environment, and removes those that have no value.
    pub fn environment(self, environment: Vec<(String, Option<String>)>) -> Self {
        Self { environment, ..self }
    }

    /// The program's standard input is empty unless it is set here.
    pub fn stdin(self, stdin: impl Into<Stdio>) -> Self {
        Self { stdin: stdin.into(), ..self }
    }

    /// How long the VM has to connect, and then the connection's time-out.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Starts the VM, which suspends itself before `main`, and connects to it over loopback.
    pub async fn start(self) -> Result<(Connection, Events, Process)> {
        let listener = match self.role {
            Role::Connects => Some(Listener::bind("0").await?),
            Role::Listens => None,
        };
        let mut vm = self.vm.into_iter();
        let mut command = Command::new(vm.next().unwrap_or_default());
        let agent = listener.as_ref().map(Listener::agent_option);
        command.args(vm).args(agent).args(self.args);
        command.stdin(self.stdin);
        for (name, value) in self.environment {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        if let Some(directory) = self.directory {
            command.current_dir(directory);
        }

        let process = Process::spawn(command).await?;
        let connect = async {
            if let Some(listener) = &listener {
                return listener.accept(self.timeout).await;
            }
            let port = process.take_line(self.timeout, ANNOUNCEMENT).await?;
            Connection::attach(&port, Duration::ZERO).await
        };
        let failure = tokio::select! {
            connected = connect => match connected {
                Ok((mut connection, events)) => {
                    connection.set_timeout(self.timeout);
                    return Ok((connection, events, process));
                }
                Err(error) if error.means_vm_is_gone() => error,
                Err(error) => return Err(error),
            },
            _ = process.ended() => Error::Disconnected,
        };
        // How the VM ended says more than that it has gone.
        let status = process.wait(self.timeout).await.map_err(|_| failure)?;
        Err(Error::Exited { status: Some(status), stderr: process.output().stderr_text() })
    }
}

/// A port that a VM started with `server=n` connects to.
#[derive(Debug)]
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
}

impl Listener {
    /// Listens on `[HOST:]PORT`. A bare port is on loopback, and port 0 is any free one.
    pub async fn bind(address: &str) -> Result<Self> {
        let address = with_host(address);
        let bound = TcpListener::bind(&address)
            .await
            .and_then(|socket| Ok(Self { address: socket.local_addr()?, socket }));
        bound.map_err(|source| Error::Listen { address, source })
    }

    /// Where it listens, with the port that was chosen.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The option that has a VM connect here, and wait at its start.
    pub(crate) fn agent_option(&self) -> String {
        format!("-agentlib:jdwp=transport=dt_socket,server=n,suspend=y,address={}", self.address)
    }

    /// Waits for a VM to connect, and shakes hands.
    pub async fn accept(&self, timeout: Duration) -> Result<(Connection, Events)> {
        let accept = async {
            let accepted = self.socket.accept().await.and_then(|(stream, _)| undelayed(stream));
            accepted.map_err(|source| Error::Listen { address: self.address.to_string(), source })
        };
        Connection::open(within(timeout, "a VM to connect", accept).await?).await
    }
}

impl Connection {
    /// Attaches to a VM that listens on `[HOST:]PORT`. While the connection is refused, it keeps
    /// trying for `wait`, so that it can be started beside the VM.
    pub async fn attach(address: &str, wait: Duration) -> Result<(Self, Events)> {
        let address = with_host(address);
        let started = Instant::now();
        let stream = loop {
            let connect = tokio::time::timeout(DEFAULT_TIMEOUT, connect(&address));
            match connect.await.unwrap_or_else(|elapsed| Err(elapsed.into())).and_then(undelayed) {
                Ok(stream) => break stream,
                Err(error)
                    if error.kind() == io::ErrorKind::ConnectionRefused
                        && started.elapsed() < wait =>
                {
                    tokio::time::sleep(ATTACH_INTERVAL).await;
                }
                Err(source) => return Err(Error::Attach { address, source }),
            }
        };
        Self::open(stream).await
    }
}

async fn connect(address: &str) -> io::Result<TcpStream> {
    let mut connected = Err(io::ErrorKind::AddrNotAvailable.into());
    for target in lookup_host(address).await? {
        if connected.is_err() {
            connected = connect_to(target).await;
        }
    }
    connected
}

/// The kernel may give our end the very port that the VM is about to listen on. The socket would
/// then connect to itself, so the port is chosen first, and without keeping it from the VM.
async fn connect_to(target: SocketAddr) -> io::Result<TcpStream> {
    let (socket, any): (_, IpAddr) = match target {
        SocketAddr::V4(_) => (TcpSocket::new_v4()?, Ipv4Addr::UNSPECIFIED.into()),
        SocketAddr::V6(_) => (TcpSocket::new_v6()?, Ipv6Addr::UNSPECIFIED.into()),
    };
    socket.set_reuseaddr(true)?;
    socket.bind((any, 0).into())?;
    if socket.local_addr()?.port() == target.port() {
        return Err(io::ErrorKind::ConnectionRefused.into());
    }
    socket.connect(target).await
}

fn with_host(address: &str) -> String {
    if address.contains(':') { address.to_owned() } else { format!("127.0.0.1:{address}") }
}

/// JDWP is many small exchanges, each of which Nagle's algorithm would hold up.
fn undelayed(stream: TcpStream) -> io::Result<TcpStream> {
    stream.set_nodelay(true)?;
    Ok(stream)
}
