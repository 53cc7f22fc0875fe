//! The parts of the class library that rest on natives of the VM's own.

use crate::support::Program;

#[test]
fn method_handles_var_handles_and_buffers_work() {
    Program::compile("library/Handles").run_like_hotspot().expect_status(0);
}

/// The JDK's assertions check what the VM has put in each `MemberName`.
#[test]
fn method_handles_satisfy_the_jdks_assertions() {
    Program::compile("library/Handles").option("-esa").run_like_hotspot().expect_status(0);
}

#[test]
fn trigonometry_is_within_one_ulp_near_multiples_of_a_right_angle() {
    assert_eq!(
        Program::compile("library/Reduction").run_and_replay().expect_status(0).stdout,
        "true 0\n"
    );
}

#[test]
fn lambda_forms_that_the_jdk_interprets_call_their_handles() {
    let program = Program::compile("library/InterpretedForms");
    let expected = program.run_like_hotspot();
    program.vm_option("-XX:+CompileEverything").run_expecting(&expected);
    expected.expect_status(0);
}

#[test]
fn special_handles_and_reflected_access_methods_fail_as_on_hotspot() {
    let output = Program::compile("library/Specials").run_like_hotspot().expect_status(0).stdout;
    assert!(
        output.contains("found, and abstract") && output.contains("superinterface"),
        "{output}"
    );
}
