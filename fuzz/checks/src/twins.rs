//! The quick twin of each fuzz target: seeded mutations of its seeds, without coverage guidance.

use std::panic::catch_unwind;

use fastrand::Rng;

use crate::{class_reader, jdwp, script, seeds, verifier};

const INPUTS: usize = 10_000;

fn mutate(bytes: &mut Vec<u8>, donor: &[u8], rng: &mut Rng) {
    let at = rng.usize(..bytes.len());
    match rng.u8(..8) {
        0..2 => bytes[at] = rng.u8(..),
        2..5 => bytes[at] = bytes[at].wrapping_add_signed(rng.i8(-4..=4)),
        5 => bytes[at] = donor[rng.usize(..donor.len())],
        _ => {
            let piece = donor[rng.usize(..donor.len())..].iter().take(rng.usize(1..8));
            let end = bytes.len().min(at + rng.usize(..8));
            bytes.splice(at..end, piece.copied());
        }
    }
}

fn fuzz(check: fn(&[u8]) -> bool, seeds: &[Vec<u8>]) {
    let mut rng = Rng::with_seed(1);
    let mut accepted = 0;
    for _ in 0..INPUTS {
        let mut input = rng.choice(seeds).unwrap().clone();
        for _ in 0..rng.u8(1..4) {
            mutate(&mut input, rng.choice(seeds).unwrap(), &mut rng);
        }
        let outcome = catch_unwind(|| check(&input));
        accepted +=
            usize::from(outcome.unwrap_or_else(|_| panic!("on b\"{}\"", input.escape_ascii())));
    }
    // Inputs that were all refused, or all accepted, would exercise little.
    assert!((INPUTS / 50..INPUTS * 49 / 50).contains(&accepted), "{accepted} were accepted");
}

#[test]
fn the_class_reader_survives_mutated_classes() {
    fuzz(class_reader::check, &seeds::CLASSES);
}

#[test]
fn the_verifier_survives_mutated_classes() {
    fuzz(verifier::check, &seeds::CLASSES);
}

#[test]
fn the_codec_survives_mutated_packets() {
    fuzz(jdwp::check, &seeds::packets());
}

#[test]
fn the_script_parser_survives_mutated_scripts() {
    let seeds = seeds::scripts();
    assert!(seeds.iter().all(|seed| script::check(seed)));
    fuzz(script::check, &seeds);
}
