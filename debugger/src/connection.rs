//! A JDWP connection. Commands are sent in the order of the calls, and replies are matched by id.
//!
//! One task owns the socket. It always reads, whether or not events are being consumed, so a reply is
//! never stuck behind an event. When it ends, every pending and later command fails with the cause.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use fathom_protocol::commands::fathom::{DumpHeap, HeapDumpPart};
use fathom_protocol::commands::{event, virtual_machine};
use fathom_protocol::{
    Command, CommandId, CommandPacket, ErrorCode, Event, FramingError, IdWidths, Packet,
    PacketCodec, ReplyPacket, RequestId, SuspendPolicy, from_bytes, handshake, to_bytes,
};
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::{mpsc, oneshot};
use tokio_util::codec::{Decoder, Encoder};

use crate::error::within;
use crate::{DEFAULT_TIMEOUT, Error, Result};

/// Events that happened together, and which threads the VM suspended for them.
pub type EventSet = event::Composite;

const READ_BYTES: usize = 16 << 10;

/// The sending side of a connection. The socket is closed when the last clone is dropped.
#[derive(Clone, Debug)]
pub struct Connection {
    outgoing: mpsc::UnboundedSender<CommandPacket>,
    state: Arc<Mutex<State>>,
    is_fathom: bool,
    is_replay: bool,
    timeout: Duration,
}

/// The events of a connection, in the order in which the VM sent them.
#[derive(Debug)]
pub struct Events {
    incoming: mpsc::UnboundedReceiver<CommandPacket>,
    state: Arc<Mutex<State>>,
}

#[derive(Debug, Default)]
struct State {
    last_id: u32,
    awaiting: HashMap<u32, oneshot::Sender<ReplyPacket>>,
    /// Set if the connection ended because the VM sent a malformed packet.
    malformed: Option<String>,
    closed: bool,
    /// Fathom waits a moment for this after its death. HotSpot can abort if it comes while it shuts down.
    hangs_up_at_death: bool,
    /// The file of the heap dump that is arriving, or why a write to it has failed.
    dump: Option<io::Result<File>>,
}

impl State {
    fn may_hang_up(&self) -> bool {
        self.hangs_up_at_death && self.awaiting.is_empty()
    }

    fn why_closed(&self) -> Error {
        self.malformed.clone().map_or(Error::Disconnected, Error::Malformed)
    }
}

impl Connection {
    /// Shakes hands on a stream that leads to a VM, and checks that the two can talk.
    pub async fn open<S>(mut stream: S) -> Result<(Self, Events)>
    where
        S: AsyncRead + AsyncWrite + Unpin + Send + 'static,
    {
        handshake::as_debugger(&mut stream).await?;
        let (outgoing, to_write) = mpsc::unbounded_channel();
        let (events, incoming) = mpsc::unbounded_channel();
        let state = Arc::<Mutex<State>>::default();
        tokio::spawn(serve(stream, to_write, events, state.clone()));

        let mut connection = Self {
            outgoing,
            state: state.clone(),
            is_fathom: false,
            is_replay: false,
            timeout: DEFAULT_TIMEOUT,
        };
        let widths = connection.send(virtual_machine::IDSizes {}).await?;
        if widths != IdWidths::SUPPORTED {
            return Err(Error::IdWidths(widths));
        }
        let version = connection.send(virtual_machine::Version {}).await?;
        connection.is_fathom = version.vm_name.contains("Fathom");
        state.lock().hangs_up_at_death = connection.is_fathom;
        connection.is_replay = connection.is_fathom && version.description.ends_with("in a replay");
        Ok((connection, Events { incoming, state }))
    }

    /// Whether the VM offers Fathom's vendor commands.
    pub fn is_fathom(&self) -> bool {
        self.is_fathom
    }

    /// Whether the VM replays a recording, and so can go back in time.
    pub fn is_replay(&self) -> bool {
        self.is_replay
    }

    /// Whether a breakpoint inside an invoke stops the thread one level up. A replay runs invokes apart.
    pub fn stops_in_invokes(&self) -> bool {
        self.is_fathom && !self.is_replay
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.state.lock().closed
    }

    /// How long a reply is waited for.
    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    /// Sets that time, for this clone alone.
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.timeout = timeout;
    }

    /// Sends a command at once, and returns a future of its reply. To pipeline, send several before
    /// awaiting any. A vendor command is not sent to another VM, since HotSpot can crash on one.
    pub fn send<C: Command>(&self, command: C) -> impl Future<Output = Result<C::Reply>> + use<C> {
        within(self.timeout, C::INFO, self.send_without_timeout(command))
    }

    /// Like [`send`](Self::send), for an invoke, whose reply may rightly take any time.
    pub fn send_without_timeout<C: Command>(
        &self,
        command: C,
    ) -> impl Future<Output = Result<C::Reply>> + use<C> {
        let queued = if C::INFO.id.is_vendor() && !self.is_fathom() {
            Err(Error::NeedsFathom(C::INFO))
        } else {
            self.enqueue(C::INFO.id, to_bytes(&command))
        };
        let state = self.state.clone();
        async move {
            let reply = queued?.await.map_err(|_| state.lock().why_closed())?;
            if reply.error != ErrorCode::NONE {
                return Err(Error::Refused { command: C::INFO, code: reply.error });
            }
            from_bytes(&reply.body)
                .map_err(|error| Error::Malformed(format!("in the reply to {}, {error}", C::INFO)))
        }
    }

    /// Has the VM send a heap dump, and writes it to the file. The inner error is the file's.
    pub(crate) async fn receive_heap_dump(&self, file: File) -> Result<io::Result<File>> {
        self.state.lock().dump = Some(Ok(file));
        let outcome = self.send_without_timeout(DumpHeap {}).await;
        let file = self.state.lock().dump.take();
        outcome.map(|()| file.expect("one dump arrives at a time"))
    }

    /// Sends any bytes as a command's body, and gives the reply whatever its error code.
    pub async fn send_raw(&self, command: CommandId, body: Vec<u8>) -> Result<ReplyPacket> {
        let queued = self.enqueue(command, body.into())?;
        let reply = async { queued.await.map_err(|_| self.state.lock().why_closed()) };
        within(self.timeout, command, reply).await
    }

    fn enqueue(&self, command: CommandId, body: Bytes) -> Result<oneshot::Receiver<ReplyPacket>> {
        let mut state = self.state.lock();
        let id = state.last_id.wrapping_add(1);
        if state.closed || self.outgoing.send(CommandPacket { id, command, body }).is_err() {
            return Err(state.why_closed());
        }
        let (sender, receiver) = oneshot::channel();
        state.last_id = id;
        state.awaiting.insert(id, sender);
        Ok(receiver)
    }
}

impl Events {
    /// Waits for the next event set, or fails once the connection has ended and none is left.
    /// Nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> Result<EventSet> {
        let packet = self.incoming.recv().await.ok_or_else(|| self.state.lock().why_closed())?;
        from_bytes(&packet.body).map_err(|error| Error::Malformed(format!("in an event, {error}")))
    }

    pub(crate) fn waiting(&self) -> usize {
        self.incoming.len()
    }

    /// Whether no event set has arrived that is still to be taken.
    pub fn is_empty(&self) -> bool {
        self.incoming.is_empty()
    }
}

async fn serve(
    stream: impl AsyncRead + AsyncWrite,
    to_write: mpsc::UnboundedReceiver<CommandPacket>,
    events: mpsc::UnboundedSender<CommandPacket>,
    state: Arc<Mutex<State>>,
) {
    let (reader, writer) = tokio::io::split(stream);
    let ending = tokio::select! {
        ending = read_packets(reader, &events, &state) => ending,
        ending = write_packets(writer, to_write) => ending,
    };
    let mut state = state.lock();
    state.closed = true;
    state.malformed = match ending {
        Ok(()) | Err(FramingError::Io(_)) => None,
        Err(error) => Some(error.to_string()),
    };
    state.awaiting.clear();
}

async fn read_packets(
    mut reader: impl AsyncRead + Unpin,
    events: &mpsc::UnboundedSender<CommandPacket>,
    state: &Mutex<State>,
) -> Result<(), FramingError> {
    let mut codec = PacketCodec::without_limit();
    let mut buffer = BytesMut::new();
    loop {
        // The receiver of a reply or an event may have been dropped, which is no error.
        match codec.decode(&mut buffer)? {
            Some(Packet::Reply(reply)) => {
                if let Some(caller) = state.lock().awaiting.remove(&reply.id) {
                    let _ = caller.send(reply);
                }
            }
            Some(Packet::Command(packet)) if packet.command == EventSet::INFO.id => {
                let is_last = is_final_death(&packet) && state.lock().may_hang_up();
                let _ = events.send(packet);
                if is_last {
                    return Ok(());
                }
            }
            // Writing here keeps the VM from sending faster than the disk takes it.
            Some(Packet::Command(packet)) if packet.command == HeapDumpPart::INFO.id => {
                let mut state = state.lock();
                state.dump = state.dump.take().map(|file| append_part(file?, &packet));
            }
            // Another vendor's notification.
            Some(Packet::Command(_)) => {}
            None => {
                buffer.reserve(READ_BYTES);
                if reader.read_buf(&mut buffer).await? == 0 {
                    return Ok(());
                }
            }
        }
    }
}

fn append_part(mut file: File, packet: &CommandPacket) -> io::Result<File> {
    let HeapDumpPart { bytes } = from_bytes(&packet.body).map_err(io::Error::other)?;
    file.write_all(&bytes).map(|()| file)
}

/// Whether this is the VM's death, with nothing to resume.
fn is_final_death(packet: &CommandPacket) -> bool {
    let events = vec![Event::VmDeath { request: RequestId::NULL }];
    packet.body == to_bytes(&EventSet { suspend_policy: SuspendPolicy::None, events })
}

/// Ends when the last [`Connection`] is dropped.
async fn write_packets(
    mut writer: impl AsyncWrite + Unpin,
    mut to_write: mpsc::UnboundedReceiver<CommandPacket>,
) -> Result<(), FramingError> {
    let mut codec = PacketCodec::without_limit();
    let mut buffer = BytesMut::new();
    while let Some(packet) = to_write.recv().await {
        codec.encode(packet.into(), &mut buffer)?;
        // A failed write leaves the ending to the reader, which may yet have the VM's last events.
        if to_write.is_empty() && writer.write_all_buf(&mut buffer).await.is_err() {
            buffer.clear();
        }
    }
    Ok(())
}
