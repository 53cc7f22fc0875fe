//! The comparison of the counter with the walk runs, and can fail.

use std::fs;

use crate::jni::dive;

fn count_checks() -> u64 {
    let run = dive().vm_option("-XX:+PrintDepthChecks").run().expect_status(0);
    let count = run.stderr.lines().find_map(|line| line.strip_prefix("depth checks: "));
    count.unwrap_or_else(|| panic!("no count in {run:?}")).parse().unwrap()
}

#[test]
fn an_injected_fault_ends_in_status_70_and_a_report() {
    let checks = count_checks();
    assert!(checks > 2, "only {checks} checks were made");
    for nth in [1, checks / 2] {
        let folder = tempfile::tempdir().unwrap();
        let report = folder.path().join("report.log");
        let program = dive()
            .vm_option(format!("-XX:InjectDepthFault={nth}"))
            .vm_option(format!("-XX:ErrorFile={}", report.display()));

        let run = program.run().expect_status(70);
        assert!(run.stderr.contains("stack depth out of sync"), "{run:?}");
        let report = fs::read_to_string(report).unwrap();
        for part in ["stack depth out of sync", "counter", "walk"] {
            assert!(report.contains(part), "no `{part}` in {report}");
        }
    }
}
