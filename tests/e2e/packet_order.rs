//! The order of replies and events on the wire, which a client's connection does not keep.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use fathom_debugger::protocol::commands::{event_request, virtual_machine};
use fathom_debugger::protocol::{Command, EventKind, Modifier, SuspendPolicy, to_bytes};

use crate::support::{Program, TIMEOUT};

const HANDSHAKE: &[u8; 14] = b"JDWP-Handshake";
const HEADER_SIZE: usize = 11;

#[derive(PartialEq, Debug)]
enum Packet {
    Reply,
    Event,
}

struct Wire(TcpStream);

impl Wire {
    fn attach(port: &str) -> Self {
        let mut stream = TcpStream::connect(format!("127.0.0.1:{port}")).unwrap();
        stream.set_read_timeout(Some(TIMEOUT)).unwrap();
        stream.write_all(HANDSHAKE).unwrap();
        stream.read_exact(&mut [0; HANDSHAKE.len()]).unwrap();
        Self(stream)
    }

    /// Sends a command, and gives the first packet that comes after it.
    fn send<C: Command>(&mut self, command: &C) -> Packet {
        let body = to_bytes(command);
        let length = (HEADER_SIZE + body.len()) as u32;
        let id_and_flags = [0, 0, 0, 1, 0];
        let name = [C::INFO.id.set, C::INFO.id.number];
        self.0
            .write_all(&[&length.to_be_bytes()[..], &id_and_flags, &name, &body].concat())
            .unwrap();
        self.next()
    }

    fn next(&mut self) -> Packet {
        let mut header = [0; HEADER_SIZE];
        self.0.read_exact(&mut header).unwrap();
        let length = u32::from_be_bytes(header[..4].try_into().unwrap()) as usize;
        self.0.read_exact(&mut vec![0; length - HEADER_SIZE]).unwrap();
        match header[8..] {
            [0x80, 0, 0] => Packet::Reply,
            [0, 64, 100] => Packet::Event,
            _ => panic!("unexpected header {header:?}"),
        }
    }
}

#[tokio::test]
async fn an_event_follows_the_reply_to_the_command_that_made_it_possible() {
    let (process, port) = Program::compile("debug/Busy").arg("4").listen().await;
    let mut wire = Wire::attach(&port);
    assert_eq!(wire.next(), Packet::Event);
    let entries = |more: &[Modifier]| event_request::Set {
        kind: EventKind::MethodEntry,
        suspend_policy: SuspendPolicy::All,
        modifiers: [&[Modifier::ClassMatch { pattern: "Busy".into() }], more].concat(),
    };
    let resume = virtual_machine::Resume {};
    for _ in 0..500 {
        assert_eq!(wire.send(&resume), Packet::Reply);
        assert_eq!(wire.send(&entries(&[Modifier::Count { count: 1 }])), Packet::Reply);
        assert_eq!(wire.next(), Packet::Event);
    }
    assert_eq!(wire.send(&entries(&[])), Packet::Reply);
    for _ in 0..2000 {
        assert_eq!(wire.send(&resume), Packet::Reply);
        assert_eq!(wire.next(), Packet::Event);
    }
    process.kill().await;
}

/// HotSpot keeps it open for some 300 ms, which Eclipse relies on. Load only lengthens the time.
#[tokio::test]
async fn the_connection_outlasts_the_death_event() {
    let (process, port) = Program::compile("debug/Busy").arg("0").listen().await;
    let mut wire = Wire::attach(&port);
    assert_eq!(wire.next(), Packet::Event);
    let death = event_request::Set {
        kind: EventKind::VmDeath,
        suspend_policy: SuspendPolicy::All,
        modifiers: Vec::new(),
    };
    assert_eq!(wire.send(&death), Packet::Reply);
    assert_eq!(wire.send(&virtual_machine::Resume {}), Packet::Reply);
    assert_eq!(wire.next(), Packet::Event);
    let resumed = Instant::now();
    assert_eq!(wire.send(&virtual_machine::Resume {}), Packet::Reply);
    assert_eq!(wire.0.read(&mut [0]).unwrap(), 0);
    assert!(resumed.elapsed() >= Duration::from_millis(100));
    process.ended().await.expect_status(0);
}
