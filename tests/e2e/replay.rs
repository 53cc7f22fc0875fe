//! A replay does what the recorded run did, in any tier and under a debugger.

use std::collections::HashSet;
use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::scripts::{debug, texts};
use crate::support::{FATHOM, Program, Recording, run};

#[track_caller]
fn replays_in_every_tier(program: &Program, status: i32) -> Recording {
    let recording = program.record(status);
    recording.replay_in_each_tier();
    recording
}

#[test]
fn races_come_out_as_they_were_recorded() {
    let program = Program::compile("replay/Racing");
    let compiled = replays_in_every_tier(&program, 0);
    let interpreted = program.vm_option("-Xint").record(0);
    interpreted.replay(&[]);
    assert_ne!(compiled.output.stdout, interpreted.output.stdout);
}

#[test]
fn a_replay_needs_nothing_from_outside_and_repeats_no_effect() {
    let folder = TempDir::new().unwrap();
    let recording = Program::compile("replay/Outside").arg(folder.path()).record(9);
    assert!(recording.output.stdout.ends_with("through a channel\nin two parts\n"));
    fs::remove_file(folder.path().join("noise")).unwrap();
    recording.replay_in_each_tier();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn a_mapping_reads_as_an_array_does_across_pages_and_under_the_kernels_writes() {
    let folder = TempDir::new().unwrap();
    let recording =
        replays_in_every_tier(&Program::compile("replay/OffHeap").arg(folder.path()), 0);
    // As HotSpot prints it.
    assert_eq!(recording.output.stdout, "5637927443055104624 true\n");
}

#[test]
fn references_and_exhaustion_do_not_depend_on_the_replays_collector() {
    let recording =
        replays_in_every_tier(&Program::compile("replay/Collected").option("-Xmx24m"), 0);
    assert_eq!(recording.output.stdout.lines().count(), 6);
    recording.replay(&["-XX:CollectEvery=50000"]);
}

#[test]
fn calls_from_c_are_replayed_without_the_library() {
    replays_in_every_tier(&Program::compile("jni/Loans").native("loans"), 0);
    crate::jni::dive().record(0).replay(&[]);
}

#[test]
fn what_c_code_prints_is_printed_again_in_its_place() {
    let recording = replays_in_every_tier(&Program::compile("replay/Voices").native("voices"), 0);
    // As HotSpot prints it.
    assert_eq!(
        recording.output.stdout,
        "first\nbefore the callback\nin the callback\na thread of C's\nlast in Java\nleft in the buffer\n"
    );
    assert_eq!(recording.output.stderr, "wide, on descriptor 2\n");
}

#[test]
fn a_java_agent_transforms_and_retransforms_again() {
    let (program, folder) = crate::jvmti::instrumented();
    let recording = program.option(crate::jvmti::java_agent(&folder)).record(0);
    assert!(recording.output.stdout.contains("restored"));
    recording.replay(&[]);

    let (program, _) = crate::jvmti::instrumented();
    let late = program
        .option("-Djdk.attach.allowAttachSelf")
        .arg(folder.path().join("agent.jar"))
        .record(0);
    assert!(late.output.stdout.starts_with("started with late"));
    drop(folder);
    late.replay(&[]);
}

#[test]
fn a_planted_divergence_is_named() {
    let recording = Program::compile("replay/Racing").record(0);
    let mut replay = Command::new(FATHOM);
    replay.arg("replay").arg(recording.path()).args(["--", "-XX:InjectDivergence=3000"]);
    let output = run(replay).expect_status(3);
    assert!(
        output.stderr.contains("diverged in thread \"main\": the recording has "),
        "{output:?}"
    );
    assert!(output.stderr.contains("\n\tat "), "{output:?}");
    assert!(recording.output.stdout.starts_with(&output.stdout));
}

#[test]
fn a_debugger_sees_the_recorded_values_and_changes_nothing() {
    let program = Program::compile("replay/Racing");
    let recording = program.record(0);
    let mixed = recording.output.stdout.lines().last().unwrap().strip_prefix("mixed=").unwrap();
    let script = format!(
        "break Racing.fibonacci if n == 13\nrun\n\
         assert Racing.fibonacci(5) == 5\nassert new Object().hashCode() != 0\n\
         print new StringBuilder().append(n).append(\"th\").toString()\n\
         print String.format(\"%04d\", n)\n\
         step\nnext\nfinish\ndelete 1\n\
         watch Racing.done\ncontinue\nassert !Racing.done\ndelete 2\n\
         break Racing.java:{}\ncontinue\nassert Racing.mixed == {mixed}L\ncontinue\nassert $exit == 0\n",
        program.line("end")
    );
    let options = ["--recording", recording.path().to_str().unwrap()];
    let session = debug(&script, &options, &[]).expect_status(0);
    assert_eq!(texts(&session, "value", "value"), ["13th", "0013"]);
}

#[test]
fn a_recorded_source_file_has_its_local_variables() {
    let folder = TempDir::new().unwrap();
    let source = folder.path().join("Tiny.java");
    fs::write(&source, "class Tiny { public static void main(String[] words) {} }").unwrap();
    let script = "break Tiny.main\nrun\nassert words.length == 0\n";
    debug(script, &["--record"], &[source.into()]).expect_status(0);
}

#[test]
fn a_call_that_needs_the_outside_and_a_write_are_refused() {
    let recording = Program::compile("replay/Racing").record(0);
    let options = ["--recording", recording.path().to_str().unwrap()];
    for (command, reason) in [
        (
            "print new java.io.File(\"/\").exists()",
            "needs native code that the recording does not have",
        ),
        ("set Racing.mixed = 1", "replay"),
    ] {
        let session =
            debug(&format!("break Racing.work\nrun\n{command}\n"), &options, &[]).expect_status(1);
        assert!(session.stdout.contains(reason), "{session:?}");
    }
}

#[test]
fn random_steps_and_invokes_leave_the_run_as_it_was() {
    let recording = Program::compile("replay/Racing").record(0);
    let mut check = Command::new(FATHOM);
    check.args(["check", "--seed", "1", "--moves", "150", "--recording"]).arg(recording.path());
    let output = run(check).expect_status(0);
    let last = recording.output.stdout.lines().last().unwrap();
    assert!(output.stdout.contains(last), "{output:?}");
}

#[test]
fn the_timeline_has_threads_waits_output_and_exceptions() {
    let recording = Program::compile("replay/Racing").record(0);
    let file = recording.path().with_extension("json");
    let mut replay = Command::new(FATHOM);
    replay.arg("replay").arg(recording.path()).arg("--timeline").arg(&file);
    assert_eq!(run(replay).expect_status(0), recording.output);

    let entries: Vec<Value> = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    let texts = |pointer: &str| -> Vec<&str> {
        entries.iter().filter_map(|entry| entry.pointer(pointer)?.as_str()).collect()
    };
    assert_eq!(texts("/args/text").concat(), recording.output.stdout);
    assert!(["main", "Thread-0", "Thread-2"].iter().all(|name| texts("/args/name").contains(name)));
    let names: HashSet<_> = texts("/name").into_iter().collect();
    assert!(
        names.contains("running")
            && names.iter().any(|name| name.starts_with("in java.lang.Thread.sleep"))
    );
    assert!(names.contains("java.lang.NumberFormatException"), "{names:?}");
    assert!(entries.iter().all(|entry| entry["ph"] == "M" || entry["args"]["moment"].is_string()));
}
