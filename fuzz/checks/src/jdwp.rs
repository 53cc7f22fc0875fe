//! The JDWP codec. The input is a stream of packets, which must be framed alike however it is cut.
//! Each body is decoded as its command and as that command's reply, and must survive a round trip.

use bytes::BytesMut;
use fathom_protocol::commands::{Visitor, visit_all};
use fathom_protocol::{
    Command, CommandId, Packet, PacketCodec, Reader, Wire, from_bytes, to_bytes,
};
use tokio_util::codec::{Decoder, Encoder};

pub fn check(input: &[u8]) -> bool {
    let packets = split(&[input]);
    let (head, tail) = input.split_at(input.len() / 2);
    assert_eq!(split(&[head, tail]), packets);

    let mut encoded = BytesMut::with_capacity(input.len());
    let mut latest = None;
    let mut is_accepted = false;
    for packet in packets {
        match &packet {
            Packet::Command(packet) => {
                let is_command = check_body(packet.command, &packet.body);
                assert_eq!(packet.request().is_ok(), is_command);
                is_accepted |= is_command;
                latest = Some(packet.command);
            }
            Packet::Reply(reply) => drop(latest.map(|command| check_body(command, &reply.body))),
        }
        PacketCodec::default().encode(packet, &mut encoded).unwrap();
    }
    assert!(input.starts_with(&encoded));
    is_accepted
}

/// The packets up to the first framing error, when the bytes arrive in these pieces.
fn split(pieces: &[&[u8]]) -> Vec<Packet> {
    let mut buffer = BytesMut::new();
    let mut packets = Vec::new();
    for piece in pieces {
        buffer.extend_from_slice(piece);
        while let Ok(Some(packet)) = PacketCodec::default().decode(&mut buffer) {
            packets.push(packet);
        }
    }
    packets
}

/// Returns whether the body is the data of the command.
fn check_body(id: CommandId, body: &[u8]) -> bool {
    struct Body<'a> {
        id: CommandId,
        bytes: &'a [u8],
        is_command: bool,
    }

    impl Visitor for Body<'_> {
        fn visit<C: Command>(&mut self) {
            if C::INFO.id == self.id {
                self.is_command = round_trip::<C>(self.bytes);
                round_trip::<C::Reply>(self.bytes);
            }
        }
    }

    let mut body = Body { id, bytes: body, is_command: false };
    visit_all(&mut body);
    body.is_command
}

/// Decoding normalises booleans and strings, so it is the second encoding that must equal the first.
/// Bytes are compared, since a NaN does not equal itself.
fn round_trip<T: Wire>(body: &[u8]) -> bool {
    let Ok(data) = from_bytes::<T>(body) else { return false };
    let encoded = to_bytes(&data);
    let mut reader = Reader::new(&encoded);
    assert_eq!(to_bytes(&reader.read::<T>().unwrap()), encoded);
    assert_eq!(reader.remaining(), 0);
    true
}
