//! Programs that cross from Java to C and back, with no debugger.

use crate::support::Program;

/// Java → C → Java. It prints `result 141`.
pub fn dive() -> Program {
    Program::compile("debug/Dive").native("dive")
}

#[test]
fn a_value_comes_back_through_c() {
    assert_eq!(dive().run_like_hotspot().expect_status(0).stdout, "result 141\n");
}

#[test]
fn an_exception_passes_through_c() {
    assert!(
        dive()
            .arg("-1")
            .run_like_hotspot()
            .expect_status(0)
            .stdout
            .contains("at Dive.inC(Native Method)")
    );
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
    let output = crossings("attach").run_like_hotspot().expect_status(0).stdout;
    assert!(output.starts_with("failures 0\n") && output.ends_with("] 1600\n"), "{output}");
}

#[test]
fn endless_recursion_through_c_overflows_the_stack_and_the_thread_goes_on() {
    // A stack overflow inside C ends a recording.
    let output = crossings("overflow").not_replayable().run_like_hotspot().expect_status(0).stdout;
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
    assert_eq!(
        program.run_and_replay().expect_status(0).stdout,
        "cargo true\n".repeat(3) + "held true\n"
    );
}

fn lodgers(scene: &str) -> Program {
    Program::compile("jni/Lodgers").native("lodgers").arg(scene)
}

#[test]
fn a_c_thread_attaches_and_detaches_in_its_destructors() {
    for scene in ["attachedInDestructor", "detachedInDestructor"] {
        assert_eq!(
            lodgers(scene).run_like_hotspot().expect_status(0).stdout,
            "0 0, alive: false\n"
        );
    }
}

/// HotSpot would wait for it for ever.
#[test]
fn a_c_thread_that_ends_attached_is_detached() {
    assert_eq!(
        lodgers("neverDetaches").run_and_replay().expect_status(0).stdout,
        "0, alive: false\n"
    );
}

#[test]
fn a_c_thread_gets_its_signal_stack_and_mask_back() {
    for scene in ["ownSignalStack", "noSignalStack"] {
        let output = lodgers(scene).run_like_hotspot().expect_status(0).stdout;
        assert_eq!(output, "same stack: 1, signals changed: 0, alive: false\n");
    }
}

/// The numbers are `JNI_EDETACHED` and `JNI_ERR`.
#[test]
fn exit_handlers_run_after_daemons_have_stopped_and_can_clean_up() {
    for (way, status) in [("return", 0), ("exit", 3)] {
        let output = lodgers(way).run().expect_status(status).stdout;
        assert_eq!(output, "daemon stopped: 1, GetEnv: -2, attach: -1\n");
    }
}

/// The language requires subnormal numbers, and C's calling convention that a callee keeps the mode.
#[test]
fn java_and_c_each_keep_their_floating_point_mode() {
    let output =
        lodgers("mode").run_and_replay().expect_status(0).stdout.replace("9.9E-324", "1.0E-323");
    assert_eq!(output, "1.0E-323\n".repeat(3) + "true\n");
}

#[test]
fn deleted_references_are_reused_and_critical_regions_tell_the_truth() {
    let loans = Program::compile("jni/Loans").native("loans");
    let output = loans.run_like_hotspot().expect_status(0).stdout;
    assert!(!output.contains("false"), "{output}");
    let checked = loans.vm_option("-Xcheck:jni").run().expect_status(0);
    assert_eq!((checked.stdout, checked.stderr), (output, String::new()));
}
