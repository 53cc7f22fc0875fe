//! What the VM says when C code goes wrong. Each mishap happens under Java → C → Java.

use std::fs;
use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, BufReader};

use crate::jni::{crossings, table};
use crate::support::{Program, TIMEOUT, vm};

const CHECK: &str = "-Xcheck:jni";

pub fn mishap(scene: &str) -> Program {
    Program::compile("jni/Mishaps").native("mishaps").arg(scene)
}

pub fn fatal_report(program: Program) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    let run = program.vm_option(format!("-XX:ErrorFile={}", file.path().display())).run();
    let report = fs::read_to_string(file).unwrap();
    let stderr = run.expect_status(70).stderr;
    assert!(stderr.contains(report.lines().next().unwrap()), "{stderr}");
    report
}

#[track_caller]
pub fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| {
        rest.split_once(part).unwrap_or_else(|| panic!("no `{part}` in its place in:\n{text}")).1
    });
}

const OUTER_FRAMES: [&str; 7] = [
    "Java    Mishaps.inner(",
    "break   Jni",
    "C       call_back(mishaps.c:",
    "C       Java_Mishaps_outer(mishaps.c:",
    "native  Mishaps.outer(",
    "Java    Mishaps.main(",
    "break   Main",
];

#[test]
fn a_crash_or_fatal_error_is_reported_with_all_frames_in_order() {
    for (scene, headline, innermost) in [
        ("crash", "SIGSEGV at address 0x0 in the native method", "C       store_through_null("),
        ("callNull", "SIGSEGV at address 0x0 in the native method", "innermost first:"),
        ("abort", "SIGABRT in the native method", "[libc.so"),
        ("giveUp", "FATAL ERROR in native method: no way on", "VM      "),
    ] {
        let c = format!("C       Java_Mishaps_{scene}(");
        let native = format!("Mishaps.{scene}(");
        let parts = [&[headline, innermost, &c, &native][..], &OUTER_FRAMES].concat();
        assert_in_order(&fatal_report(mishap(scene)), &parts);
    }
}

#[test]
fn damage_to_either_stack_names_the_native_method() {
    for (scene, headline) in [
        ("trample", "'void Mishaps.trample(java.lang.Object)' has overwritten its caller's stack"),
        ("smash", "in the native method 'void Mishaps.smash(java.lang.Object)'"),
        ("jump", "'void Mishaps.outer(java.lang.Object)' has returned while Java code"),
        ("unlink", "no break frame from the native method 'void Mishaps.outer(java.lang.Object)'"),
    ] {
        let report = fatal_report(mishap(scene).vm_option("-XX:+VerifyDepth"));
        assert_in_order(&report, &[headline, "Java    Mishaps.inner("]);
    }
}

#[test]
fn misuse_that_would_corrupt_the_vm_is_fatal_at_the_call() {
    for (scene, problem, function) in [
        (
            "useKept",
            "GetStringLength was given a stale or invalid reference as argument 2",
            "useKept",
        ),
        (
            "passKept",
            "stale or invalid reference as argument 2 of 'void Mishaps.inner(",
            "call_back",
        ),
        (
            "useDeleted",
            "IsSameObject was given a stale or invalid reference as argument 3",
            "useDeleted",
        ),
        (
            "deleteLocalAsGlobal",
            "DeleteGlobalRef was given a local reference",
            "deleteLocalAsGlobal",
        ),
        ("lendReference", "was given a local reference of thread \"main\"", "borrow_reference"),
        ("lendEnv", "GetObjectClass was called with the JNIEnv of another thread", "borrow_env"),
        ("lendEnvUnattached", "by a thread that is not attached", "borrow_env_unattached"),
    ] {
        let report = fatal_report(mishap(scene).vm_option(CHECK));
        assert_in_order(&report, &["JNI misuse", problem, &format!("{function}(mishaps.c:")]);
    }
}

#[test]
fn a_broken_rule_is_a_warning_with_the_stack() {
    for (scene, problem) in [
        (
            "ignoreException",
            "GetObjectClass was called with a java.lang.NoClassDefFoundError pending",
        ),
        ("callWhileCritical", "GetArrayLength was called inside a critical region"),
    ] {
        let run = mishap(scene).vm_option(CHECK).run().expect_status(0);
        let function = format!("C       Java_Mishaps_{scene}(");
        assert_in_order(&run.stderr, &[&[problem, &function][..], &OUTER_FRAMES].concat());
        assert_eq!(run.stderr.matches("JNI misuse").count(), 1, "{}", run.stderr);
    }
}

#[test]
fn correct_code_runs_the_same_when_it_is_checked() {
    assert_eq!(
        table().vm_option(CHECK).run().expect_status(0).stdout,
        table().run().expect_status(0).stdout
    );
    assert_eq!(crossings("attach").vm_option(CHECK).run().expect_status(0).stderr, "");
}

#[tokio::test]
async fn a_thread_that_holds_up_a_safepoint_is_named_and_waited_for() {
    let mut command = tokio::process::Command::from(vm());
    command.arg("-XX:SafepointTimeoutDelay=200").args(mishap("stall").java_arguments());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.kill_on_drop(true).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    let mut said = String::new();
    let read_then_release = async {
        while !said.contains("Mishaps.stall(Native Method)") {
            said += &lines.next_line().await.unwrap().unwrap_or_else(|| panic!("{said}"));
        }
        child.wait_with_output().await.unwrap()
    };
    let output = tokio::time::timeout(TIMEOUT, read_then_release).await.unwrap();
    let headline = "thread \"laggard\" has not reached a safepoint";
    assert_in_order(&said, &[headline, "state is Vm", "C       page_in(", "Java_Mishaps_stall("]);
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(0), &b"survived\n"[..]));
}

#[test]
fn stack_usage_has_each_threads_deepest_stack_and_the_cost_of_crossings() {
    let run = mishap("recurse").vm_option("-XX:+PrintStackUsage").run().expect_status(0);
    let figures = |label: &str| -> Vec<usize> {
        let line = run.stderr.lines().find_map(|line| line.trim().strip_prefix(label));
        let line = line.unwrap_or_else(|| panic!("no {label} in {}", run.stderr));
        line.split(' ').filter_map(|word| word.parse().ok()).collect()
    };
    // Under the 500 calls are the lambda, its hidden class's method, and one or two of `Thread`.
    let diver = figures("thread \"diver\":");
    assert!((503..=504).contains(&diver[0]) && diver[1] > 500 * 8, "{diver:?}");
    assert!(figures("thread \"main\":")[2] >= figures("Java to C to Java:")[2]);
    assert!(figures("Java to C to Java:").iter().all(|&figure| figure > 0), "{}", run.stderr);
}

#[test]
fn touching_a_truncated_mapped_file_throws() {
    let run = mishap("truncate").run().expect_status(0);
    assert_eq!(run.stdout, "InternalError\n".repeat(3) + "survived\n");
}
