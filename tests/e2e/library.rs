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
