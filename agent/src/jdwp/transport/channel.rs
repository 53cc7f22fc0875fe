//! Typed messages between two processes, each of which may carry a descriptor.
//!
//! A message goes in datagrams that mark its first and last part. So a process that is resumed from a checkpoint with
//! another socket under the same descriptor drops what it had half read.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use parking_lot::{Mutex, MutexGuard};
use rustix::io::retry_on_intr;
use rustix::net::{self, AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, SendAncillaryBuffer, SendAncillaryMessage,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

const PART: usize = 32 << 10;
const FIRST: u8 = 1;
const LAST: u8 = 2;

pub struct Channel {
    socket: OwnedFd,
    sending: Mutex<()>,
}

pub fn socket_pair() -> io::Result<(OwnedFd, OwnedFd)> {
    Ok(net::socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?)
}

pub fn send_descriptor(socket: BorrowedFd, descriptor: BorrowedFd) -> io::Result<()> {
    send_part(socket, 0, &[], Some(descriptor))
}

fn send_part(
    socket: BorrowedFd,
    marks: u8,
    part: &[u8],
    descriptor: Option<BorrowedFd>,
) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut ancillary = SendAncillaryBuffer::new(&mut space);
    if descriptor.is_some() {
        ancillary.push(SendAncillaryMessage::ScmRights(descriptor.as_slice()));
    }
    let marks = [marks];
    let data = [IoSlice::new(&marks), IoSlice::new(part)];
    retry_on_intr(|| net::sendmsg(socket, &data, &mut ancillary, SendFlags::NOSIGNAL))?;
    Ok(())
}

impl Channel {
    pub fn new(socket: OwnedFd) -> Self {
        Self { socket, sending: Mutex::default() }
    }

    /// If the other process has ended, [`Channel::receive`] says so.
    pub fn send(&self, message: &impl Serialize) {
        self.send_with(message, None);
    }

    pub fn send_with(&self, message: &impl Serialize, descriptor: Option<BorrowedFd>) {
        let bytes = postcard::to_stdvec(message).expect("a vector takes any message");
        let last = (bytes.len() - 1) / PART;
        let _sending = self.sending.lock();
        let _ = bytes.chunks(PART).enumerate().try_for_each(|(index, part)| {
            let marks = if index == 0 { FIRST } else { 0 } | if index == last { LAST } else { 0 };
            send_part(self.socket.as_fd(), marks, part, descriptor.filter(|_| index == last))
        });
    }

    /// `None` once the other process has ended.
    pub fn receive<T: DeserializeOwned>(&self) -> Option<(T, Option<OwnedFd>)> {
        let mut message = Vec::new();
        let mut part = [0; 1 + PART];
        loop {
            let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
            let mut ancillary = RecvAncillaryBuffer::new(&mut space);
            let mut data = [IoSliceMut::new(&mut part)];
            let received = retry_on_intr(|| {
                net::recvmsg(&self.socket, &mut data, &mut ancillary, RecvFlags::empty())
            });
            let (&marks, bytes) = part[..received.ok()?.bytes].split_first()?;
            if marks & FIRST != 0 {
                message.clear();
            }
            message.extend(bytes);
            if marks & LAST != 0 {
                let descriptor = ancillary.drain().find_map(|each| match each {
                    RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
                    _ => None,
                });
                return Some((postcard::from_bytes(&message).ok()?, descriptor));
            }
        }
    }

    /// The socket, and a guard that keeps any message from being half sent.
    pub fn hold(&self) -> (BorrowedFd<'_>, MutexGuard<'_, ()>) {
        (self.socket.as_fd(), self.sending.lock())
    }

    /// Ends both sides' waits.
    pub fn close(&self) {
        let _ = net::shutdown(&self.socket, net::Shutdown::Both);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_of_many_parts_arrives_whole_and_a_half_sent_one_is_dropped() {
        let (near, far) = socket_pair().unwrap();
        send_part(near.as_fd(), FIRST, b"half", None).unwrap();
        let [near, far] = [near, far].map(Channel::new);
        let message = "x".repeat(3 * PART);
        near.send_with(&message, Some(io::stdin().as_fd()));
        near.close();
        let (received, descriptor) = far.receive::<String>().unwrap();
        assert_eq!((received, descriptor.is_some()), (message, true));
        assert!(far.receive::<String>().is_none());
    }
}
