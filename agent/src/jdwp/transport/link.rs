//! One connection: its incoming commands, in order and bounded in bytes, and its outbox.

use std::sync::{Arc, mpsc};

use bytes::BytesMut;
use fathom_protocol::{CommandPacket, FramingError, MAX_PACKET_BYTES, Packet, PacketCodec};
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio::net::tcp::OwnedReadHalf;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::AbortHandle;
use tokio_util::codec::Decoder;

use super::channel::Channel;
use super::outbox::Outbox;

/// What a waiting command is charged on top of its body, so that empty ones are bounded too.
const COMMAND_OVERHEAD: usize = 4096;
const READ_SIZE: usize = 4096;

pub struct Link {
    pub inbox: Inbox,
    pub outbox: Arc<Outbox>,
    /// Present if the connection is in another process.
    pub front: Option<Arc<Channel>>,
}

pub enum Delivery {
    /// The permit is the command's share of the inbox.
    Command(CommandPacket, Option<OwnedSemaphorePermit>),
    /// Someone in this process has work for the receiver.
    Wake,
    End,
}

/// Dropping it stops the reading.
pub struct Inbox {
    receiver: mpsc::Receiver<Delivery>,
    waker: Waker,
    reader: Option<AbortHandle>,
}

/// Wakes the receiver of an [`Inbox`]. It never blocks.
#[derive(Clone)]
pub struct Waker(mpsc::Sender<Delivery>);

impl Link {
    /// Must be called within the runtime.
    pub(super) fn start(stream: TcpStream) -> Self {
        // A failure to set `TCP_NODELAY` only makes the connection slower.
        let _ = stream.set_nodelay(true);
        let (input, output) = stream.into_split();
        let (sender, receiver) = mpsc::channel();
        let waker = Waker(sender.clone());
        let outbox = Outbox::start(output);
        let other_half = outbox.clone();
        let reader = tokio::spawn(async move {
            if let Err(error) = read(input, &sender).await {
                tracing::warn!("closing the debugger's connection: {error}");
            }
            other_half.note_hang_up();
            let _ = sender.send(Delivery::End);
        });
        Self {
            inbox: Inbox { receiver, waker, reader: Some(reader.abort_handle()) },
            outbox,
            front: None,
        }
    }

    /// Its packets go to `relay`. Its commands come from whoever has the inbox's [`Waker`].
    pub fn relayed(front: Arc<Channel>, relay: impl Fn(&[u8]) + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::channel();
        let inbox = Inbox { receiver, waker: Waker(sender), reader: None };
        Self { inbox, outbox: Outbox::relayed(relay), front: Some(front) }
    }
}

async fn read(
    mut input: OwnedReadHalf,
    commands: &mpsc::Sender<Delivery>,
) -> Result<(), FramingError> {
    let room = Arc::new(Semaphore::new(MAX_PACKET_BYTES + COMMAND_OVERHEAD));
    let mut codec = PacketCodec::default();
    let mut buffer = BytesMut::new();
    loop {
        while let Some(packet) = codec.decode(&mut buffer)? {
            // The VM sends no command that wants a reply.
            let Packet::Command(command) = packet else { continue };
            let cost = (command.body.len() + COMMAND_OVERHEAD) as u32;
            let permit =
                room.clone().acquire_many_owned(cost).await.expect("the semaphore is never closed");
            if commands.send(Delivery::Command(command, Some(permit))).is_err() {
                return Ok(());
            }
        }
        buffer.reserve(READ_SIZE);
        if input.read_buf(&mut buffer).await? == 0 {
            return codec.decode_eof(&mut buffer).map(drop);
        }
    }
}

impl Inbox {
    /// Blocks until there is something.
    pub fn next(&self) -> Delivery {
        self.receiver.recv().unwrap_or(Delivery::End)
    }

    pub fn waker(&self) -> Waker {
        self.waker.clone()
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        self.reader.take().inspect(AbortHandle::abort);
    }
}

impl Waker {
    pub fn wake(&self) {
        self.deliver(Delivery::Wake);
    }

    pub fn deliver(&self, delivery: Delivery) {
        let _ = self.0.send(delivery);
    }
}
