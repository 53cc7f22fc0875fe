//! `fathom hunt` and `-XX:ScheduleSeed`.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::scripts::{events, texts};
use crate::support::{Ended, FATHOM, Program, jdk_tool, run};

/// Hunts in a folder, with the seed 1.
fn hunt(folder: &TempDir, options: &[&str], target: &[OsString]) -> Ended {
    let mut command = Command::new(FATHOM);
    command.args(["hunt", "--seed", "1"]).args(options).arg("--").args(target).current_dir(folder);
    run(command)
}

fn replay(folder: &TempDir) -> Ended {
    let mut command = Command::new(FATHOM);
    command.args(["replay", "run-1.fathom"]).current_dir(folder);
    run(command)
}

/// Compiles `tests/java/races`, and returns the folder of the classes and the programs' names.
fn bugs() -> (TempDir, Vec<String>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/java/races");
    let mut sources: Vec<PathBuf> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    sources.sort();
    let classes = TempDir::new().unwrap();
    let mut javac = jdk_tool("javac");
    javac.args(["-g", "-Xlint:all", "-Werror", "-d"]).arg(classes.path()).args(&sources);
    run(javac).expect_status(0);
    (
        classes,
        sources.iter().map(|path| path.file_stem().unwrap().to_str().unwrap().into()).collect(),
    )
}

#[test]
fn a_bug_of_each_kind_is_found_and_replays_and_no_twin_fails() {
    let (classes, names) = bugs();
    assert!(names.len() >= 25);
    let target = |words: &[&str]| -> Vec<OsString> {
        ["-cp".into(), classes.path().into()]
            .into_iter()
            .chain(words.iter().map(Into::into))
            .collect()
    };
    for name in [
        "ProgressListener",
        "AuditTrail",
        "LicenceLimit",
        "SensorPoller",
        "ThreePhilosophers",
        "DefaultCodec",
        "ReplyMailbox",
        "CacheWarmUp",
    ] {
        let folder = TempDir::new().unwrap();
        let hunted = hunt(&folder, &["--json", "--runs", "200"], &target(&[name])).expect_status(1);
        let replayed = replay(&folder).expect_status(1);
        assert_eq!(
            texts(&hunted, "output", "text").concat(),
            replayed.stdout + &replayed.stderr,
            "{name}"
        );
    }
    let folder = TempDir::new().unwrap();
    for name in names {
        hunt(&folder, &["--runs", "2"], &target(&[&name, "fixed"])).expect_status(0);
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn a_race_is_shrunk_whatever_the_number_of_processors() {
    let target = Program::compile("races/TicketCounter").java_arguments();
    let failure_with = |jobs| -> Value {
        let folder = TempDir::new().unwrap();
        let output = hunt(&folder, &["--json", "--jobs", jobs, "--junit", "hunt.xml"], &target)
            .expect_status(1);
        assert_eq!(events(&output, "summary")[0]["failed"], 1);
        assert!(
            fs::read_to_string(folder.path().join("hunt.xml"))
                .unwrap()
                .contains("was issued twice")
        );
        events(&output, "failure").remove(0)
    };
    let failure = failure_with("1");
    // The desk that starts second can be overtaken only if the first is held up at its start.
    let ([switch] | [_, switch]) = &failure["switches"].as_array().unwrap()[..] else {
        panic!("{failure}")
    };
    assert_eq!(switch["held"]["action"], "writes TicketCounter$Buggy.next");
    assert_eq!(switch["held"]["at"], "TicketCounter$Buggy.getAsInt(TicketCounter.java:10)");
    assert_ne!(switch["held"]["thread"], switch["meanwhile"]["thread"]);
    assert_eq!(failure_with("3"), failure);
}

fn oddity(name: impl Into<OsString>) -> Vec<OsString> {
    Program::compile("hunt/Oddities").arg(name).java_arguments()
}

#[test]
fn a_thread_that_dies_quietly_fails_the_run() {
    let output = hunt(&TempDir::new().unwrap(), &[], &oddity("uncaught")).expect_status(1);
    assert!(
        output.stdout.contains("died of an exception") && !output.stdout.contains('\x1b'),
        "{output:?}"
    );
    assert!(output.stdout.contains("It needs no switch"), "{output:?}");
}

#[test]
fn a_run_may_sleep_for_an_hour_but_not_compute_for_ever() {
    let folder = TempDir::new().unwrap();
    hunt(&folder, &["--runs", "2"], &oddity("patient")).expect_status(0);
    let output =
        hunt(&folder, &["--timeout", "0.5", "--jobs", "1"], &oddity("endless")).expect_status(1);
    assert!(output.stdout.contains("it took more than 500ms"), "{output:?}");
}

#[test]
fn a_wait_for_c_a_signal_or_another_process_takes_real_time() {
    for name in ["thread", "nap", "signal", "child"] {
        let target = Program::compile("hunt/Outsiders").native("outsiders").arg(name);
        let output = hunt(&TempDir::new().unwrap(), &["--runs", "2"], &target.java_arguments());
        assert_eq!(output.expect_status(0).stderr, "", "{name}");
    }
}

#[test]
fn runs_that_fail_each_other_are_no_failure() {
    let folder = TempDir::new().unwrap();
    let mut mkfifo = Command::new("mkfifo");
    mkfifo.arg(folder.path().join("pipe"));
    run(mkfifo).expect_status(0);
    let output =
        hunt(&folder, &["--runs", "3", "--jobs", "2"], &oddity(folder.path())).expect_status(0);
    assert!(output.stderr.contains("one at a time"), "{output:?}");
}

#[test]
fn what_keeps_a_hunt_from_starting_has_its_own_status() {
    let folder = TempDir::new().unwrap();
    let missing = hunt(&folder, &[], &["Missing".into()]).expect_status(3);
    assert!(missing.stderr.contains("Could not find or load main class Missing"), "{missing:?}");
    hunt(&folder, &["--runs", "0"], &oddity("patient")).expect_status(2);
    hunt(&folder, &["-o", "no/such/folder"], &oddity("patient")).expect_status(2);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    let miscounted =
        [&["-XX:+VerifyDepth".into(), "-XX:InjectDepthFault=100".into()], &oddity("patient")[..]]
            .concat();
    hunt(&folder, &[], &miscounted).expect_status(70);
}

#[test]
fn a_schedule_seed_gives_one_run() {
    let with =
        |seed| Program::compile("replay/Racing").vm_option(format!("-XX:ScheduleSeed={seed}"));
    let recording = with(5).record(0);
    recording.replay(&["-Xint"]);
    let looks = |output: &str| output.lines().take(10).collect::<String>();
    assert_eq!(looks(&with(5).run().expect_status(0).stdout), looks(&recording.output.stdout));
}
