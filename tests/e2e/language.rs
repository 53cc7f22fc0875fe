//! The instruction set, beside HotSpot. Each line of output starts with its line in the source.

use crate::support::Program;

#[test]
fn arithmetic_agrees_on_awkward_values() {
    Program::compile("language/Arithmetic").run_like_hotspot().expect_status(0);
}

#[test]
fn control_flow_dispatch_and_initialisation_agree() {
    Program::compile("language/ControlFlow").run_like_hotspot().expect_status(0);
}

#[test]
fn exceptions_have_the_same_messages() {
    Program::compile("language/Messages").run_like_hotspot().expect_status(0);
}

#[test]
fn bytecode_that_javac_does_not_write_runs_and_links_alike() {
    Program::compile("language/Assembled").run_like_hotspot().expect_status(0);
}
