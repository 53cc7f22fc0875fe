//! Layouts from the specification, and what happens to input that breaks them.

use bytes::BytesMut;
use fathom_protocol::commands::{event_request, object_reference};
use fathom_protocol::handshake::{self, HandshakeError};
use fathom_protocol::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tokio::io::AsyncWriteExt;
use tokio_util::codec::{Decoder, Encoder};

fn frame(packets: &[Packet]) -> BytesMut {
    let mut out = BytesMut::new();
    for packet in packets {
        PacketCodec::default().encode(packet.clone(), &mut out).unwrap();
    }
    out
}

fn counted(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

#[test]
fn a_step_request_has_the_specified_layout() {
    let step = Modifier::Step { thread: ThreadId(9), size: StepSize::Line, depth: StepDepth::Out };
    let command = event_request::Set {
        kind: EventKind::SingleStep,
        suspend_policy: SuspendPolicy::All,
        modifiers: vec![step],
    };
    let header = [0, 0, 0, 34, 0, 0, 0, 5, 0, 15, 1];
    let request = [1, 2, 0, 0, 0, 1];
    let modifier = [10, 0, 0, 0, 0, 0, 0, 0, 9, 0, 0, 0, 1, 0, 0, 0, 2];
    let expected = [&header[..], &request, &modifier].concat();
    assert_eq!(frame(&[CommandPacket::new(5, &command).into()]), expected[..]);
    assert_eq!(to_bytes(&AllCapabilities::default()).len(), 32);
}

#[test]
fn only_regions_of_objects_tag_their_elements() {
    let shorts = ArrayRegion { tag: Tag::Short, values: vec![Value::Short(-2)] };
    assert_eq!(to_bytes(&shorts), b"S\0\0\0\x01\xff\xfe"[..]);
    let objects = ArrayRegion { tag: Tag::Object, values: vec![Value::NULL] };
    assert_eq!(to_bytes(&objects), b"L\0\0\0\x01L\0\0\0\0\0\0\0\0"[..]);
}

#[test]
fn untagged_values_are_read_with_the_types_that_the_server_knows() {
    let assignments = [(FieldId(1), Value::Byte(-1)), (FieldId(2), Value::Double(0.5))];
    let values = UntaggedFields::new(&assignments);
    let sent = to_bytes(&object_reference::SetValues { object: ObjectId(3), values });
    let values = from_bytes::<object_reference::SetValues>(&sent).unwrap().values;
    let type_of = |field| Ok(if field == FieldId(1) { Tag::Byte } else { Tag::Double });
    assert_eq!(values.values::<ErrorCode>(type_of).unwrap(), assignments);
    assert_eq!(values.values(|_| Ok(Tag::Long)), Err(ErrorCode::ILLEGAL_ARGUMENT));
}

#[test]
fn strings_are_written_in_standard_utf8_and_read_in_either_form() {
    let text = String::from("\0\u{1f600}");
    assert_eq!(to_bytes(&text), counted(b"\0\xf0\x9f\x98\x80"));
    assert_eq!(from_bytes(&to_bytes(&text)), Ok(text.clone()));
    assert_eq!(from_bytes(&counted(b"\xc0\x80\xed\xa0\xbd\xed\xb8\x80")), Ok(text));
    let lone_surrogate: String = from_bytes(&counted(b"a\xed\xa0\xbdz")).unwrap();
    assert_eq!(lone_surrogate.replace('\u{fffd}', ""), "az");
}

#[test]
fn an_absent_location_may_have_any_tag() {
    assert_eq!(from_bytes::<Option<Location>>(&[0; 25]), Ok(None));
    assert_eq!(from_bytes::<Option<Location>>(&to_bytes(&None::<Location>)), Ok(None));
}

#[test]
fn unknown_flags_are_kept() {
    let options: InvokeOptions = from_bytes(&[0x40, 0, 0, 1]).unwrap();
    assert!(options.contains(InvokeOptions::SINGLE_THREADED));
    assert_eq!(to_bytes(&options), [0x40, 0, 0, 1][..]);
    assert_eq!(to_bytes(&from_bytes::<ClassStatus>(&[0xff; 4]).unwrap()), [0xff; 4][..]);
}

#[test]
fn lying_counts_are_refused() {
    for count in [-1, i32::MAX] {
        let error = DecodeError::BadCount { count, remaining: 0 };
        assert_eq!(from_bytes::<Vec<Value>>(&count.to_be_bytes()), Err(error.clone()));
        assert_eq!(from_bytes::<String>(&count.to_be_bytes()), Err(error));
    }
}

#[test]
fn undecodable_commands_map_to_error_codes() {
    let code = |set, number, body: &[u8]| {
        ErrorCode::from(commands::Request::decode(CommandId { set, number }, body).unwrap_err())
    };
    assert_eq!(code(99, 1, &[]), ErrorCode::NOT_IMPLEMENTED);
    assert_eq!(code(15, 1, &[77, 0, 0, 0, 0, 0]), ErrorCode::INVALID_EVENT_TYPE);
    assert_eq!(code(11, 14, &[0, 0, 0, 0, 0, 0, 0, 1, b'?']), ErrorCode::INVALID_TAG);
    assert_eq!(code(11, 1, &[0]), ErrorCode::ILLEGAL_ARGUMENT);
}

#[test]
fn a_header_is_judged_before_its_body_and_reserves_nothing() {
    let header = |length: usize, flags: u8| {
        BytesMut::from(
            &[&(length as u32).to_be_bytes()[..], &[0, 0, 0, 1, flags, 1, 1]].concat()[..],
        )
    };
    let mut codec = PacketCodec::default();
    let mut largest = header(MAX_PACKET_BYTES, 0);
    assert_eq!(codec.decode(&mut largest).unwrap(), None);
    assert!(largest.capacity() < 1024);
    assert!(matches!(codec.decode_eof(&mut largest), Err(FramingError::Truncated)));

    let mut refusal = |length, flags| codec.decode(&mut header(length, flags)).unwrap_err();
    assert!(matches!(refusal(MAX_PACKET_BYTES + 1, 0), FramingError::TooLong { .. }));
    assert!(matches!(refusal(10, 0), FramingError::TooShort { length: 10 }));
    assert!(matches!(refusal(100, 1), FramingError::UnknownFlags(1)));
}

fn any_packet() -> impl Strategy<Value = Packet> {
    any::<(bool, u32, u8, u8, Vec<u8>)>().prop_map(|(is_reply, id, set, number, body)| {
        let body = body.into();
        if is_reply {
            ReplyPacket { id, error: ErrorCode(u16::from_be_bytes([set, number])), body }.into()
        } else {
            CommandPacket { id, command: CommandId { set, number }, body }.into()
        }
    })
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(17),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn packets_arrive_whole_however_the_stream_is_cut(
        packets in prop::collection::vec(any_packet(), 0..8),
        chunk in 1..40usize,
    ) {
        let mut buffer = BytesMut::new();
        let mut received = Vec::new();
        for bytes in frame(&packets).chunks(chunk) {
            buffer.extend_from_slice(bytes);
            while let Some(packet) = PacketCodec::default().decode(&mut buffer).unwrap() {
                received.push(packet);
            }
        }
        prop_assert_eq!(received, packets);
    }

    #[test]
    fn any_text_round_trips(characters in any::<Vec<char>>()) {
        let text = String::from_iter(characters);
        prop_assert_eq!(from_bytes(&to_bytes(&text)), Ok(text));
    }
}

#[tokio::test(start_paused = true)]
async fn the_handshake_succeeds_only_between_jdwp_peers() {
    let (mut debugger, mut vm) = tokio::io::duplex(64);
    tokio::try_join!(handshake::as_debugger(&mut debugger), handshake::as_vm(&mut vm)).unwrap();

    assert!(matches!(handshake::as_vm(&mut vm).await, Err(HandshakeError::TimedOut)));
    debugger.write_all(b"GET").await.unwrap();
    assert!(matches!(handshake::as_vm(&mut vm).await, Err(HandshakeError::WrongGreeting(_))));
    drop(debugger);
    assert!(matches!(handshake::as_vm(&mut vm).await, Err(HandshakeError::Closed)));
}
