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

pub fn table() -> Program {
    Program::compile("jni/Table").native("table")
}

pub fn crossings(scene: &str) -> Program {
    Program::compile("jni/Crossings").native("crossings").arg(scene)
}

#[test]
fn every_function_of_the_table_does_what_hotspots_does() {
    table().run_like_hotspot().expect_status(0);
}

#[test]
fn threads_attach_from_c_call_java_and_detach() {
    let output = crossings("attach").run_like_hotspot().stdout;
    assert!(output.starts_with("failures 0\n") && output.ends_with("] 1600\n"), "{output}");
}

#[test]
fn endless_recursion_through_c_overflows_the_stack_and_the_thread_goes_on() {
    let output = crossings("overflow").run_like_hotspot().stdout;
    assert_eq!(output, "overflowed, and then came back from 10\n".repeat(6));
}

#[test]
fn a_fatal_error_in_c_ends_the_process_with_its_message_and_a_report() {
    let report = tempfile::NamedTempFile::new().unwrap();
    let option = format!("-XX:ErrorFile={}", report.path().display());
    let run = crossings("fatal").vm_option(option).run().expect_status(70);
    assert!(run.stderr.contains("FATAL ERROR in native method: C gives up"), "{}", run.stderr);
    assert!(std::fs::read_to_string(report).unwrap().contains("Crossings.giveUp(Native Method)"));
}

/// HotSpot 17 cannot run this, as it collects nothing while a critical region is open.
#[test]
fn the_room_below_arrays_that_c_holds_is_used_again() {
    let program = Program::compile("jni/Anchor").native("anchor").option("-Xmx64m");
    assert_eq!(program.run().expect_status(0).stdout, "cargo true\n".repeat(3) + "held true\n");
}
