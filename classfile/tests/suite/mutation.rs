//! No damage to a class file makes anything panic.

use fathom_classfile::{Checks, ClassFile, bytecode, descriptor};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::SAMPLES;

fn read_everything(class: &ClassFile<'_>) {
    for (_, index) in class.pool.iter().zip(0..) {
        let text = class.pool.utf8(index).unwrap_or_default();
        let _ =
            (descriptor::is_method(text), descriptor::is_field(text), descriptor::java_name(text));
        let _ = (class.pool.member(index), class.pool.dynamic(index));
    }
    for method in &class.methods {
        method.has_annotation(&class.pool, "LAbsent;");
        let Some(code) = &method.code else { continue };
        let _ = (code.local_variables(), code.line_at(3));
        for bci in 0..=code.bytecode.len() {
            let _ = bytecode::switch_at(code.bytecode, bci);
            if let Ok((_, next)) = bytecode::decode(code.bytecode, bci) {
                assert!(bci < next && next <= code.bytecode.len());
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 20_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damaged_classes_are_read_or_refused(
        sample in any::<Index>(),
        edits in vec((any::<Index>(), prop_oneof![any::<u8>(), 0..32u8]), 1..4),
    ) {
        let mut bytes = sample.get(&*SAMPLES).clone();
        for (place, byte) in edits {
            *place.get_mut(&mut bytes) = byte;
        }
        match ClassFile::parse(&bytes, Checks::Trusted) {
            Ok(class) => read_everything(&class),
            Err(_) => prop_assert!(ClassFile::parse(&bytes, Checks::Full).is_err()),
        }
        if let Ok(class) = ClassFile::parse(&bytes, Checks::Full) && !class.access.is_module() {
            for method in &class.methods {
                prop_assert!(class.pool.utf8(method.descriptor).is_some_and(descriptor::is_method));
            }
        }
    }
}

#[test]
fn every_proper_prefix_is_truncated() {
    for length in 0..SAMPLES[0].len() {
        let error = ClassFile::parse(&SAMPLES[0][..length], Checks::Full).unwrap_err();
        assert_eq!(error.to_string(), "Truncated class file", "at {length}");
    }
}
