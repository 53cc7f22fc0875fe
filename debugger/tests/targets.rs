//! Targets that misbehave give typed errors, and children do not outlive their owner.

use std::io::Read;
use std::process::Command;
use std::time::Duration;

use bytes::BytesMut;
use fathom_debugger::protocol::commands::{fathom, thread_reference, virtual_machine};
use fathom_debugger::protocol::{self, *};
use fathom_debugger::{Connection, DEFAULT_TIMEOUT, Error, Events, Launch, Process, Session};
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};
use tokio_util::codec::{Decoder, Encoder};

/// The VM's end of a connection, driven by the test.
struct FakeVm {
    stream: DuplexStream,
    received: BytesMut,
}

impl FakeVm {
    async fn start(widths: IdWidths) -> (Self, fathom_debugger::Result<(Connection, Events)>) {
        let (stream, debugger) = tokio::io::duplex(1024);
        let mut vm = Self { stream, received: BytesMut::new() };
        let opening = tokio::spawn(Connection::open(debugger));
        handshake::as_vm(&mut vm.stream).await.unwrap();
        let id = vm.next_id().await;
        vm.reply::<virtual_machine::IDSizes>(id, &widths).await;
        if widths == IdWidths::SUPPORTED {
            let version = VersionInfo {
                description: String::new(),
                jdwp_major: 17,
                jdwp_minor: 0,
                vm_version: "17".into(),
                vm_name: "Another VM".into(),
            };
            let id = vm.next_id().await;
            vm.reply::<virtual_machine::Version>(id, &version).await;
        }
        (vm, opening.await.unwrap())
    }

    async fn connected() -> (Self, Connection, Events) {
        let (vm, opened) = Self::start(IdWidths::SUPPORTED).await;
        let (connection, events) = opened.unwrap();
        (vm, connection, events)
    }

    async fn next_id(&mut self) -> u32 {
        loop {
            if let Some(Packet::Command(packet)) =
                PacketCodec::default().decode(&mut self.received).unwrap()
            {
                return packet.id;
            }
            assert_ne!(self.stream.read_buf(&mut self.received).await.unwrap(), 0);
        }
    }

    async fn reply<C: protocol::Command>(&mut self, id: u32, reply: &C::Reply) {
        let mut out = BytesMut::new();
        let packet = ReplyPacket::success::<C>(id, reply).into();
        PacketCodec::default().encode(packet, &mut out).unwrap();
        self.stream.write_all(&out).await.unwrap();
    }
}

const NAME: thread_reference::Name = thread_reference::Name { thread: ThreadId(1) };

#[tokio::test]
async fn pipelined_replies_find_their_callers_in_any_order() {
    let (mut vm, connection, _) = FakeVm::connected().await;
    let first = connection.send(NAME);
    let second = connection.send(NAME);
    let first_id = vm.next_id().await;
    let second_id = vm.next_id().await;
    vm.reply::<thread_reference::Name>(second_id, &"second".into()).await;
    vm.reply::<thread_reference::Name>(first_id, &"first".into()).await;
    assert_eq!([first.await.unwrap(), second.await.unwrap()], ["first", "second"]);
}

#[tokio::test]
async fn narrow_ids_are_refused() {
    let (_vm, opened) = FakeVm::start(IdWidths { method: 4, ..IdWidths::SUPPORTED }).await;
    assert!(matches!(opened, Err(Error::IdWidths(_))));
}

#[tokio::test]
async fn vendor_commands_are_kept_from_other_vms() {
    let (_vm, connection, _) = FakeVm::connected().await;
    let reply = connection.send(fathom::Depth { thread: ThreadId(1) }).await;
    assert!(matches!(reply, Err(Error::NeedsFathom(_))));
}

#[tokio::test]
async fn a_silent_vm_times_out() {
    let (_vm, mut connection, events) = FakeVm::connected().await;
    connection.set_timeout(Duration::from_millis(1));
    assert!(matches!(connection.send(NAME).await, Err(Error::Timeout { .. })));
    assert!(matches!(Session::new(connection, events).wait().await, Err(Error::Timeout { .. })));
}

#[tokio::test]
async fn a_dead_vm_fails_waiting_and_later_commands() {
    let (vm, connection, mut events) = FakeVm::connected().await;
    let waiting = connection.send_without_timeout(NAME);
    drop(vm);
    assert!(matches!(waiting.await, Err(Error::Disconnected)));
    assert!(matches!(connection.send(NAME).await, Err(Error::Disconnected)));
    assert!(matches!(events.next().await, Err(Error::Disconnected)));
}

#[tokio::test]
async fn garbage_is_named_as_such() {
    let (mut vm, connection, _) = FakeVm::connected().await;
    vm.stream.write_all(&[0, 0, 0, 3]).await.unwrap();
    assert!(matches!(connection.send(NAME).await, Err(Error::Malformed(_))));
}

#[tokio::test]
async fn a_vm_that_does_not_start_says_why() {
    let error = Launch::new(["sh", "-c", "echo no JDK >&2; exit 3"]).start().await.unwrap_err();
    assert_eq!(error.to_string(), "the program has ended (exit status: 3)\nno JDK");
    let error = Launch::new(["/no/such/vm"]).start().await.unwrap_err();
    assert!(matches!(error, Error::Spawn { .. }), "{error}");
}

#[tokio::test]
async fn dropping_a_process_kills_it() {
    // The child holds the only writing end, so the pipe ends when the child does.
    let (mut reader, writer) = std::io::pipe().unwrap();
    let mut command = Command::new("sh");
    command
        .args([
            "-c",
            "echo ready; while [ $((n += 1)) -lt 50000000 ]; do :; done; echo survived >&0",
        ])
        .stdin(writer);
    let process = Process::spawn(command).await.unwrap();
    let ready = process.wait_for_output(DEFAULT_TIMEOUT, |output| output.stdout.first().copied());
    ready.await.unwrap();
    drop(process);
    assert_eq!(reader.read(&mut [0]).unwrap(), 0);
}
