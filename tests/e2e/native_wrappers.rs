//! A native method that has been compiled to a wrapper behaves as it did in the interpreter.

use fathom_debugger::Step;

use crate::native_faults::{assert_in_order, fatal_report};
use crate::support::{Program, SessionExt};

fn wrappers() -> Program {
    // Without this option HotSpot leaves the floating-point mode as C has set it.
    Program::compile("jni/Wrappers")
        .native("wrappers")
        .option("-XX:+RestoreMXCSROnJNICalls")
        .option("-XX:+IgnoreUnrecognizedVMOptions")
        .vm_option("-XX:+CompileEverything")
}

#[test]
fn arguments_results_exceptions_and_new_bindings_are_as_on_hotspot() {
    let expected = wrappers().run_like_hotspot().expect_status(0);
    let run = wrappers().vm_option("-XX:+PrintCompilation").run().expect_status(0);
    assert_eq!(run.stdout, expected.stdout);
    let is_compiled = |method| run.stderr.contains(&format!("[compile] Wrappers.{method}: "));
    assert_eq!(["turn", "selfOr", "misbehave"].map(is_compiled), [true; 3]);
    // These are inlined into `turn`. Otherwise its calls would make them hot.
    assert_eq!(["spread", "asBoolean", "around", "version"].map(is_compiled), [false; 4]);
}

#[test]
fn a_crash_is_reported_with_the_c_frames_in_their_place() {
    let frames =
        ["C       Java_Wrappers_misbehave(", "native  Wrappers.misbehave(", "Wrappers.main("];
    assert_in_order(&fatal_report(wrappers().arg("1")), &frames);
}

#[test]
fn damage_to_the_wrappers_frame_names_the_native_method() {
    let headline = "'void Wrappers.misbehave(int)' has overwritten its caller's stack";
    assert_in_order(&fatal_report(wrappers().arg("2")), &[headline]);
}

#[tokio::test]
async fn a_step_leaves_a_callback_through_the_wrapper() {
    let program = wrappers();
    let mut session = program.debug_to("last").await;
    assert_eq!(
        session.stack().await[..3],
        ["Wrappers.callBack", "Wrappers.around", "Wrappers.turn"]
    );
    session.step(Step::OUT).await.unwrap();
    assert_eq!(session.stack().await, ["Wrappers.turn", "Wrappers.main"]);
    assert!(session.finish().await.ends_with(" made\n"));
}
