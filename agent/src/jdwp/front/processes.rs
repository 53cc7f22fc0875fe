//! The front's children: the process at the present, the one that makes a pass, and the checkpoints.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use std::thread::Builder;

use fathom_protocol::CommandPacket;
use rustix::io::retry_on_intr;
use rustix::process::{self, Pid, WaitOptions, WaitStatus};

use crate::jdwp::transport::{Channel, Outbox, send_descriptor, socket_pair};
use crate::jdwp::travel::Up;

/// Tells a process's messages from those of one that has been dropped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Serial(pub u64);

/// All that the front waits for.
pub enum Input {
    Attached(Arc<Outbox>),
    Command(CommandPacket),
    /// The debugger will send no more. It has asked to leave, or else hung up.
    Left {
        has_disposed: bool,
    },
    Message(Serial, Up, Option<OwnedFd>),
    Ended(Serial),
}

/// A process that runs the replay. Dropping this ends it.
pub struct Process {
    pub serial: Serial,
    pub channel: Arc<Channel>,
    pub id: Option<Pid>,
    /// Known once it has been reaped.
    status: Option<WaitStatus>,
}

impl Process {
    pub fn listen(serial: Serial, socket: OwnedFd, inputs: SyncSender<Input>) -> io::Result<Self> {
        let channel = Arc::new(Channel::new(socket));
        let incoming = channel.clone();
        Builder::new().spawn(move || {
            while let Some((message, descriptor)) = incoming.receive() {
                inputs.send(Input::Message(serial, message, descriptor)).ok()?;
            }
            inputs.send(Input::Ended(serial)).ok()
        })?;
        Ok(Self { serial, channel, id: None, status: None })
    }

    pub fn resume(
        serial: Serial,
        checkpoint: BorrowedFd,
        inputs: SyncSender<Input>,
    ) -> io::Result<Self> {
        let (own, theirs) = socket_pair()?;
        send_descriptor(checkpoint, theirs.as_fd())?;
        Self::listen(serial, own, inputs)
    }

    /// Reaps every child that has ended, and keeps the status if this is one of them.
    pub fn reap_any(&mut self) {
        while let Ok(Some((id, status))) = process::wait(WaitOptions::NOHANG) {
            self.status = self.status.or((self.id == Some(id)).then_some(status));
        }
    }

    /// Waits for its end. As in a shell, a signal gives 128 plus its number.
    pub fn exit_status(&self) -> Option<i32> {
        let waited =
            || Some(retry_on_intr(|| process::waitpid(self.id, WaitOptions::empty())).ok()??.1);
        let status = self.status.or_else(waited)?;
        status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.channel.close();
    }
}

/// Waits until there are no children.
pub fn reap_all() {
    while retry_on_intr(|| process::wait(WaitOptions::empty())).is_ok() {}
}
