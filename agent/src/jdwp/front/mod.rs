//! The front of a replay: the process that has the debugger's connection and the checkpoints, and runs no VM.
//!
//! It passes commands on to the process at the present, and packets back. For a move it resumes checkpoints, and the
//! process that arrives becomes the present one. Until then the former stays, so a move can be cancelled.

mod checkpoints;
mod processes;
mod relay;
mod search;

use std::io;
use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::sync::mpsc::{self, SyncSender};
use std::thread::Builder;

use fathom_protocol::Command;
use fathom_protocol::commands::virtual_machine::Dispose;
use rustix::process::{Pid, geteuid};

use self::processes::{Input, Process, Serial};
use self::relay::Relay;
use super::error::Error;
use super::navigator::Backend;
use super::options::{Allowed, Options};
use super::transport::{Channel, Delivery, Transport, socket_pair};

/// Bounds what waits in the front's memory for a debugger that does not read.
const MOST_INPUTS: usize = 256;

/// What a process is after [`split`].
pub enum Role {
    /// The one that called it.
    Front(Front),
    /// Its child, which is to start the VM.
    Backend(Backend),
}

/// Serves the debuggers of a replay.
pub struct Front {
    socket: TcpListener,
    backend: (Pid, OwnedFd),
}

/// Forks a process for the VM of a replay whose debuggers connect to `socket`.
///
/// # Safety
/// The process has one thread.
#[allow(unsafe_code, reason = "it forks")]
pub unsafe fn split(socket: TcpListener) -> Result<Role, Error> {
    let (own, theirs) = socket_pair().map_err(Error::Start)?;
    // SAFETY: promised by the caller.
    match unsafe { libc::fork() } {
        ..0 => Err(Error::Start(io::Error::last_os_error())),
        id => Ok(match Pid::from_raw(id) {
            None => Role::Backend(Backend::new(Channel::new(theirs))),
            Some(id) => Role::Front(Front { socket, backend: (id, own) }),
        }),
    }
}

impl Front {
    /// Serves one debugger after another, and returns the replay's exit status.
    ///
    /// Checkpoints take about `budget` bytes at most. `ending` gives the status that the recording ends with.
    pub fn serve(self, budget: usize, ending: impl FnMut() -> i32 + 'static) -> Result<i32, Error> {
        let mut options = Options::parse("transport=dt_socket,server=y")?;
        // A recording is private.
        if self.socket.local_addr().map_err(Error::Start)?.ip().is_loopback() {
            options.allow = Allowed::User(geteuid().as_raw());
        }
        let transport = Transport::on(self.socket, &options).map_err(Error::Start)?;
        transport.announce();
        let (inputs, receiver) = mpsc::sync_channel(MOST_INPUTS);
        let (vacate, vacancies) = mpsc::channel();
        let sender = inputs.clone();
        let accept = move || {
            loop {
                read_debugger(&transport, &sender)?;
                vacancies.recv().ok()?;
            }
        };
        Builder::new().spawn::<_, Option<()>>(accept).map_err(Error::Start)?;

        // The first debugger is to hear of the VM's start.
        let first = receiver.recv().expect("a sender is kept here");
        let (id, socket) = self.backend;
        let mut present =
            Process::listen(Serial(0), socket, inputs.clone()).map_err(Error::Start)?;
        present.id = Some(id);
        let status =
            Relay::new(present, (inputs, receiver), vacate, budget, Box::new(ending)).run(first);
        processes::reap_all();
        Ok(status)
    }
}

/// Waits for a debugger, and passes its commands on until it leaves.
fn read_debugger(transport: &Transport, inputs: &SyncSender<Input>) -> Option<()> {
    let link = transport.open().ok()?;
    inputs.send(Input::Attached(link.outbox)).ok()?;
    while let Delivery::Command(command, _permit) = link.inbox.next() {
        let has_disposed = command.command == Dispose::INFO.id && command.body.is_empty();
        inputs.send(Input::Command(command)).ok()?;
        if has_disposed {
            return inputs.send(Input::Left { has_disposed }).ok();
        }
    }
    inputs.send(Input::Left { has_disposed: false }).ok()
}
