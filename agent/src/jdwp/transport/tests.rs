use std::io::{Read, Write};
use std::net::TcpStream;

use bytes::Bytes;
use fathom_protocol::handshake::GREETING;
use fathom_protocol::{ErrorCode, ReplyPacket};

use super::*;
use crate::jdwp::options::Allowed;

const VERSION_COMMAND: [u8; 11] = [0, 0, 0, 11, 0, 0, 0, 7, 0, 1, 1];

fn listen(more: &str) -> Transport {
    Transport::bind(&Options::parse(&format!("transport=dt_socket,server=y{more}")).unwrap())
        .unwrap()
}

fn connect(transport: &Transport, greeting: &[u8]) -> TcpStream {
    let mut stream = TcpStream::connect(format!("127.0.0.1:{}", transport.address())).unwrap();
    stream.write_all(greeting).unwrap();
    stream
}

fn attach(transport: &Transport) -> (TcpStream, Link) {
    let mut stream = connect(transport, GREETING);
    let link = transport.open().unwrap();
    let mut answer = [0; GREETING.len()];
    stream.read_exact(&mut answer).unwrap();
    assert_eq!(&answer, GREETING);
    (stream, link)
}

fn is_closed_unanswered(mut stream: TcpStream) -> bool {
    !matches!(stream.read(&mut [0]), Ok(1))
}

#[test]
fn silent_and_wrong_connections_keep_no_debugger_out() {
    let transport = listen("");
    let _silent: Vec<_> = (0..100).map(|_| connect(&transport, b"")).collect();
    let wrong = connect(&transport, b"GET / HTTP/1.1");
    let (mut debugger, link) = attach(&transport);
    debugger.write_all(&VERSION_COMMAND).unwrap();
    assert!(matches!(link.inbox.next(), Delivery::Command(command, _) if command.id == 7));
    assert!(is_closed_unanswered(wrong));
}

#[test]
fn a_second_debugger_is_turned_away_and_a_later_one_let_in() {
    let transport = listen("");
    let (first, link) = attach(&transport);
    assert!(is_closed_unanswered(connect(&transport, GREETING)));
    drop(first);
    assert!(matches!(link.inbox.next(), Delivery::End));
    attach(&transport);
}

#[test]
fn a_port_for_one_user_is_closed_to_others() {
    let for_user = |user| {
        let options = Options::parse("transport=dt_socket,server=y,timeout=2000").unwrap();
        Transport::bind(&Options { allow: Allowed::User(user), ..options }).unwrap()
    };
    let own = rustix::process::geteuid().as_raw();
    let foreign = for_user(own + 1);
    let turned_away = connect(&foreign, GREETING);
    assert!(matches!(foreign.open(), Err(Error::Timeout(_))));
    assert!(is_closed_unanswered(turned_away));
    attach(&for_user(own));
}

#[test]
fn a_packet_over_the_limit_ends_the_link() {
    let (mut debugger, link) = attach(&listen(""));
    debugger.write_all(&i32::MAX.to_be_bytes()).unwrap();
    assert!(matches!(link.inbox.next(), Delivery::End));
}

#[test]
fn a_debugger_that_stops_reading_loses_nothing() {
    const BODY: usize = 1 << 16;
    let (mut debugger, link) = attach(&listen(""));
    let mut sent = 0;
    while link.outbox.admits_events() {
        link.outbox.send(ReplyPacket {
            id: sent,
            error: ErrorCode::NONE,
            body: Bytes::from_static(&[0; BODY]),
        });
        sent += 1;
    }
    let mut packet = vec![0; 11 + BODY];
    for id in 0..sent {
        debugger.read_exact(&mut packet).unwrap();
        assert_eq!(packet[4..8], id.to_be_bytes());
    }
    link.outbox.wait_to_admit_events();
}

#[test]
fn allow_is_enforced() {
    let transport = listen(",allow=127.0.0.2,timeout=300");
    let stranger = connect(&transport, GREETING);
    assert!(matches!(transport.open(), Err(Error::Timeout(_))));
    assert!(is_closed_unanswered(stranger));
    attach(&listen(",allow=127.0.0.2+127.0.0.0/31"));
}

#[test]
fn a_port_in_use_is_named() {
    let port = listen("");
    let options =
        Options::parse(&format!("transport=dt_socket,server=y,address={}", port.address()))
            .unwrap();
    let message = Transport::bind(&options).err().unwrap().to_string();
    assert!(message.contains(&port.address()) && message.contains("in use"), "{message}");
}
