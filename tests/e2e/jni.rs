//! Programs that cross from Java to C and back, with no debugger.

use crate::support::Program;

/// Java → C → Java. It prints `result 141`.
pub fn dive() -> Program {
    Program::compile("debug/Dive").native("dive")
}

#[test]
fn a_value_comes_back_through_c() {
    assert_eq!(dive().run_like_hotspot().stdout, "result 141\n");
}

#[test]
fn an_exception_passes_through_c() {
    assert!(dive().arg("-1").run_like_hotspot().stdout.contains("at Dive.inC(Native Method)"));
}
