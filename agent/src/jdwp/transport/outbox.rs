//! The packets on their way to the debugger.
//!
//! Sending never blocks, so it can be one step with suspending a thread. A sender first waits for
//! room, which bounds the backlog to [`ROOM`] plus one packet for each thread. A packet goes straight
//! to the socket if it can; the I/O thread writes what is left over.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use bytes::{Buf, BytesMut};
use fathom_protocol::{ErrorCode, Packet, PacketCodec, ReplyPacket};
use parking_lot::{Condvar, Mutex};
use tokio::net::tcp::OwnedWriteHalf;
use tokio::sync::Notify;
use tokio::task::AbortHandle;
use tokio_util::codec::Encoder;

const ROOM: usize = 1 << 20;
/// How long the connection outlasts the VM's death event. Eclipse drops the events that it has not
/// yet taken from its queue when the connection closes, and nothing acknowledges this one.
const LAST_EVENT_GRACE: Duration = Duration::from_millis(100);
/// How long a debugger that does not read can delay the end of a session or of the process.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Outbox {
    state: Mutex<State>,
    changed: Condvar,
    has_backlog: Notify,
}

/// Takes one whole packet at a time, for the process that has the socket.
type Relay = Box<dyn Fn(&[u8]) + Send>;

enum Sink {
    Socket(Arc<OwnedWriteHalf>),
    Relay(Relay),
}

struct State {
    /// Missing once the connection is closed or broken.
    socket: Option<Sink>,
    writer: Option<AbortHandle>,
    backlog: BytesMut,
    are_events_held: bool,
    has_debugger_hung_up: bool,
}

impl State {
    fn has_room(&self) -> bool {
        self.backlog.len() < ROOM
    }

    fn admits_events(&self) -> bool {
        self.socket.is_none() || self.has_room() && !self.are_events_held
    }

    fn write_some(&mut self) {
        while let Some(socket) = self.socket.as_ref().filter(|_| !self.backlog.is_empty()) {
            let written = match socket {
                Sink::Socket(socket) => socket.try_write(&self.backlog),
                Sink::Relay(relay) => {
                    relay(&self.backlog);
                    Ok(self.backlog.len())
                }
            };
            match written {
                Ok(count) => self.backlog.advance(count),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return,
                Err(_) => self.close(),
            }
        }
    }

    fn close(&mut self) {
        self.socket = None;
        self.backlog = BytesMut::new();
        self.writer.take().inspect(AbortHandle::abort);
    }
}

impl Outbox {
    /// Must be called within the runtime.
    pub(super) fn start(socket: OwnedWriteHalf) -> Arc<Self> {
        let socket = Arc::new(socket);
        let outbox = Self::to(Sink::Socket(socket.clone()));
        let writer = tokio::spawn(outbox.clone().write_backlog(socket));
        outbox.state.lock().writer = Some(writer.abort_handle());
        outbox
    }

    /// Whoever is behind `relay` waits for the debugger to hang up.
    pub(super) fn relayed(relay: impl Fn(&[u8]) + Send + 'static) -> Arc<Self> {
        let outbox = Self::to(Sink::Relay(Box::new(relay)));
        outbox.note_hang_up();
        outbox
    }

    fn to(sink: Sink) -> Arc<Self> {
        let state = State {
            socket: Some(sink),
            writer: None,
            backlog: BytesMut::new(),
            are_events_held: false,
            has_debugger_hung_up: false,
        };
        Arc::new(Self {
            state: Mutex::new(state),
            changed: Condvar::new(),
            has_backlog: Notify::new(),
        })
    }

    async fn write_backlog(self: Arc<Self>, socket: Arc<OwnedWriteHalf>) {
        loop {
            self.has_backlog.notified().await;
            while !self.state.lock().backlog.is_empty() {
                match socket.writable().await {
                    Ok(()) => self.change(State::write_some),
                    Err(_) => self.close(),
                }
            }
        }
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.lock());
        self.changed.notify_all();
    }

    pub fn send(&self, packet: impl Into<Packet>) {
        let packet = packet.into();
        let answered = match &packet {
            Packet::Command(_) => None,
            Packet::Reply(reply) => Some(reply.id),
        };
        self.append(|backlog| {
            let mut encode = |packet| PacketCodec::default().encode(packet, backlog).is_ok();
            // Only a reply can be too long for its length field.
            if let (false, Some(id)) = (encode(packet), answered) {
                encode(ReplyPacket::failure(id, ErrorCode::OUT_OF_MEMORY).into());
            }
        });
    }

    /// Sends a packet that has been encoded already.
    pub fn pass_on(&self, packet: &[u8]) {
        self.append(|backlog| backlog.extend_from_slice(packet));
    }

    fn append(&self, encode: impl FnOnce(&mut BytesMut)) {
        self.change(|state| {
            if state.socket.is_none() {
                return;
            }
            encode(&mut state.backlog);
            state.write_some();
            if !state.backlog.is_empty() {
                self.has_backlog.notify_one();
            }
        });
    }

    pub fn wait_for_room(&self) {
        self.changed.wait_while(&mut self.state.lock(), |state| !state.has_room());
    }

    pub fn admits_events(&self) -> bool {
        self.state.lock().admits_events()
    }

    pub fn wait_to_admit_events(&self) {
        self.changed.wait_while(&mut self.state.lock(), |state| !state.admits_events());
    }

    pub fn hold_events(&self) {
        self.change(|state| state.are_events_held = true);
    }

    pub fn release_events(&self) {
        self.change(|state| state.are_events_held = false);
    }

    /// Waits, though not for ever, until all that was sent has reached the socket.
    pub fn flush(&self) {
        self.changed.wait_while_for(
            &mut self.state.lock(),
            |state| !state.backlog.is_empty(),
            FLUSH_TIMEOUT,
        );
    }

    pub(super) fn note_hang_up(&self) {
        self.change(|state| state.has_debugger_hung_up = true);
    }

    /// Waits until the debugger has closed its end, or the time is up.
    pub fn await_hang_up(&self) {
        let is_connected =
            |state: &mut State| state.socket.is_some() && !state.has_debugger_hung_up;
        self.changed.wait_while_for(&mut self.state.lock(), is_connected, LAST_EVENT_GRACE);
    }

    /// Drops the backlog and whatever is sent later, and lets every waiter go.
    pub fn close(&self) {
        self.change(State::close);
    }
}
