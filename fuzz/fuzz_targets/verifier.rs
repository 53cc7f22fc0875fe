#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    fathom_fuzz_checks::verifier::check(input);
});
