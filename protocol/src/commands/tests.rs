//! Properties that hold for every command and reply in the table.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::{COMMANDS, Command, Request, Visitor, visit_all};
use crate::{Reader, Tag, Wire, from_bytes, to_bytes};

/// Seeded bodies, rich in the zeros, small numbers and tags that well-formed data consists of.
fn bodies() -> Vec<Vec<u8>> {
    let tag = prop::sample::select(Tag::ALL).prop_map(|tag| tag as u8);
    let byte = prop_oneof![14 => Just(0), 3 => 1..13u8, 2 => tag, 1 => any::<u8>()];
    let body = prop::collection::vec(byte, 0..160);
    let mut runner = TestRunner::deterministic();
    (0..4000).map(|_| body.new_tree(&mut runner).unwrap().current()).collect()
}

/// Whatever decodes is encoded to bytes that decode to the same, and none of those bytes is spare.
fn check_round_trips<T: Wire>(bodies: &[Vec<u8>]) -> Vec<T> {
    let decoded: Vec<T> = bodies.iter().filter_map(|body| from_bytes(body).ok()).collect();
    let name = std::any::type_name::<T>();
    assert!(!decoded.is_empty(), "no sample is a {name}");
    for data in &decoded {
        let bytes = to_bytes(data);
        let mut input = Reader::new(&bytes);
        assert_eq!(to_bytes(&input.read::<T>().unwrap()), bytes, "{name}");
        assert_eq!(input.remaining(), 0, "{name}");
    }
    decoded
}

#[test]
fn every_command_and_reply_survives_random_bytes_and_round_trips() {
    struct RoundTrip(Vec<Vec<u8>>);

    impl Visitor for RoundTrip {
        fn visit<C: Command>(&mut self) {
            check_round_trips::<C::Reply>(&self.0);
            let commands = check_round_trips::<C>(&self.0);
            let request = Request::decode(C::INFO.id, &to_bytes(&commands[0])).unwrap();
            let variant = format!("{}({}(", C::INFO.set_name, C::INFO.name);
            assert!(format!("{request:?}").starts_with(&variant), "{request:?}");
        }
    }

    visit_all(&mut RoundTrip(bodies()));
}

#[test]
fn the_table_has_each_standard_command_once() {
    assert!(COMMANDS.is_sorted_by(|a, b| a.id < b.id));
    assert_eq!(COMMANDS.iter().filter(|info| !info.id.is_vendor()).count(), 95);
}
