//! The comparison of the counter with the walk runs, and can fail.

use std::fs;

use fathom_debugger::Output;
use fathom_debugger::protocol::CompiledFrameCounts;
use fathom_debugger::protocol::commands::{fathom, thread_reference};

use crate::compiler::hot;
use crate::jni::dive;
use crate::support::{Ended, Program, SessionExt, TIMEOUT};

fn count_checks() -> u64 {
    let run = dive().vm_option("-XX:+VerifyDepth").vm_option("-XX:+PrintDepthChecks");
    let run = run.run().expect_status(0);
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

/// Hot code that calls the interpreter, catches, is entered in mid-loop and deoptimises.
fn crossings() -> Program {
    let report = concat!("-XX:ErrorFile=", env!("CARGO_TARGET_TMPDIR"), "/miscount.log");
    Program::compile("compiler/Catches").vm_option("-XX:+CompileEverything").vm_option(report)
}

#[track_caller]
fn expect_mismatch(run: Ended, place: &str) {
    let run = run.expect_status(70);
    assert!(run.stderr.contains("stack depth out of sync"), "{run:?}");
    assert!(run.stderr.contains(&format!("found at: {place}")), "{run:?}");
}

#[test]
fn a_miscount_at_each_crossing_of_compiled_code_is_found() {
    for (crossing, place) in [
        ("call", ""),
        ("catch", "compilation"),
        ("osr", "change of tier"),
        ("deoptimisation", "change of tier"),
    ] {
        let program = crossings().vm_option(format!("-XX:MiscountAt={crossing}"));
        expect_mismatch(program.vm_option("-XX:+VerifyDepth").run(), place);
    }
}

#[test]
fn a_return_to_compiled_code_erases_no_drift_even_without_the_flag() {
    let program = crossings().vm_option("-XX:MiscountAt=deoptimisation");
    expect_mismatch(program.vm_option("-XX:-VerifyDepth").run(), "return to compiled code");
}

#[test]
fn the_flag_changes_nothing_that_the_compiler_makes() {
    let sizes = |flag: &str| -> Vec<String> {
        let run =
            crossings().vm_option("-XX:+PrintCompilation").vm_option(flag).run().expect_status(0);
        let log = run.stderr;
        let own = log.lines().filter(|line| line.starts_with("[compile] Catches."));
        own.map(|line| line.rsplit_once(',').unwrap().0.to_owned()).collect()
    };
    let checked = sizes("-XX:+VerifyDepth");
    assert!(checked.iter().any(|line| line.contains("Catches.sum")), "{checked:?}");
    assert_eq!(checked, sizes("-XX:-VerifyDepth"));
}

#[tokio::test]
async fn a_thread_that_is_suspended_while_it_rests_is_compared() {
    for rest in ["sleep", "wait", "park", "read"] {
        let program = Program::compile("debug/Resting").arg(rest);
        let program = program.vm_option("-XX:-VerifyDepth").vm_option("-XX:+PrintDepthChecks");
        let mut checks = Vec::new();
        for suspensions in [0, 3] {
            let mut session = program.debug().await;
            session.resume().await.unwrap();
            let rests = |output: &Output| output.stdout_text().contains("resting").then_some(());
            session.process().unwrap().wait_for_output(TIMEOUT, rests).await.unwrap();
            let thread = session.static_thread("Resting", "rester").await;
            let vm = session.connection();
            for _ in 0..suspensions {
                vm.send(thread_reference::Suspend { thread }).await.unwrap();
                vm.send(thread_reference::Resume { thread }).await.unwrap();
            }
            let log = session.exit().await.stderr;
            let count = log.lines().find_map(|line| line.strip_prefix("  debugger stop: "));
            checks.push(count.unwrap().parse::<u32>().unwrap());
        }
        assert!(checks[1] >= 3 && checks[1] > checks[0], "{rest}: {checks:?}");
    }
}

#[tokio::test]
async fn a_stop_tells_how_many_frames_were_compiled() {
    for (tier, compiled, inlined) in [("-Xmixed", 1, 2), ("-Xint", 0, 0)] {
        let mut session = hot().vm_option(tier).debug_to("last").await;
        let thread = session.stop().unwrap().thread;
        let counts = session.connection().send(fathom::CompiledFrames { thread }).await.unwrap();
        assert_eq!(counts, CompiledFrameCounts { compiled, inlined });
        session.finish().await;
    }
}
