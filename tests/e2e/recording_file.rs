//! `fathom record` and `fathom replay` as commands, and what becomes of the file when something goes wrong.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use fathom_debugger::Output;
use tempfile::TempDir;

use crate::support::{Ended, FATHOM, Program, Running, TIMEOUT, jdk_tool, run, spawn};

const FILE: &str = "run.fathom";
/// So many reads make a log of 16 MiB.
const MANY: &str = "256";

/// An empty folder, in which `Noise` is recorded.
struct Folder(TempDir);

fn noise() -> Program {
    Program::compile("recording/Noise")
}

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn size(&self) -> u64 {
        fs::metadata(self.path(FILE)).unwrap().len()
    }

    /// Runs Fathom after a shell command.
    fn fathom(&self, before: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", &format!(r#"{before} && exec "$@""#), "sh", FATHOM]).args(arguments);
        command.current_dir(&self.0).stdin(Stdio::null());
        command
    }

    fn noise(&self, before: &str, options: &[&str], reads: &str) -> Command {
        let mut command = self.fathom(before, options);
        command.args(noise().java_arguments()).arg(reads);
        command
    }

    fn record(&self, reads: &str) -> String {
        run(self.noise(":", &["record", "-o", FILE, "--"], reads)).expect_status(5).stdout
    }

    /// Records a run that never ends, and returns once it has printed all that it will.
    async fn record_forever(&self, reads: &str) -> Running {
        let mut command = self.noise(":", &["-XX:Record=run.fathom"], reads);
        command.arg("wait");
        let process = spawn(command).await;
        let waits = |output: &Output| output.stdout.ends_with(b"waiting\n").then_some(());
        process.wait_for_output(TIMEOUT, waits).await.unwrap();
        process
    }

    fn replay(&self, arguments: &[&str]) -> Ended {
        let mut command = self.fathom(":", &[&["replay"], arguments].concat());
        command.env("JAVA_HOME", "/nowhere");
        run(command)
    }

    /// Asserts that the replay prints some of what was recorded, but not all, and says why.
    #[track_caller]
    fn expect_part(&self, recorded: &str, reason: &str) {
        let part = self.replay(&[FILE]).expect_status(3);
        assert!(part.stderr.contains(reason), "{}", part.stderr);
        assert!(part.stdout.lines().count() > 1 && recorded.starts_with(&part.stdout), "{part:?}");
    }
}

#[test]
fn a_recording_is_private_and_replays_with_no_jdk() {
    let folder = Folder::new();
    for (umask, name) in [("000", "run-1.fathom"), ("377", "run-2.fathom")] {
        let options = ["record", "--", "-showversion", "-XX:-UsePerfData"];
        let recorded = run(folder.noise(&format!("umask {umask}"), &options, "3")).expect_status(5);
        assert_eq!(fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o777, 0o600);
        let replayed = folder.replay(&[name]).expect_status(5);
        assert_eq!(replayed.stdout, recorded.stdout);
        assert_eq!(format!("fathom: recording to {name}\n{}", replayed.stderr), recorded.stderr);
    }
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 2);
}

#[test]
fn the_name_takes_the_process_id_and_info_describes_the_run() {
    let folder = Folder::new();
    let recorded = run(folder.noise(":", &["-XX:Record=run-%p.fathom"], "0")).expect_status(5);
    let name = format!("run-{}.fathom", recorded.stdout.trim());
    let info = folder.replay(&[&name, "--info"]).expect_status(0).stdout;
    let place = folder.0.path().canonicalize().unwrap();
    for part in [" Noise 0\n", place.to_str().unwrap(), "exited with status 5"] {
        assert!(info.contains(part), "{info}");
    }
}

#[test]
fn the_limit_and_a_full_disk_end_the_recording_and_not_the_program() {
    let folder = Folder::new();
    folder.record("0");
    let limit = folder.size() + (8 << 20);
    let option = format!("-XX:RecordLimit={limit}");
    // Past this limit a write fails part of the way, as on a full disk.
    let small_disk = format!("ulimit -f {}", limit / 512);
    for (before, option, reason) in
        [(":", &*option, "reached its limit"), (&*small_disk, "-Xmixed", "cannot be written")]
    {
        let command = folder.noise(before, &["-XX:Record=run.fathom", option], MANY);
        let recorded = run(command).expect_status(5);
        assert_eq!(recorded.stdout.lines().count(), 1 + MANY.parse::<usize>().unwrap());
        assert!(recorded.stderr.contains(reason), "{}", recorded.stderr);
        assert!(folder.size() <= limit);
        folder.expect_part(&recorded.stdout, reason);
    }
}

#[tokio::test]
async fn a_live_recording_is_left_alone_and_outlasts_a_kill() {
    let folder = Folder::new();
    // The VM buffers less than this run logs, so some of it is in the file by the time it waits.
    let process = folder.record_forever(MANY).await;
    let second = run(folder.noise(":", &["-XX:Record=run.fathom"], "0")).expect_status(1);
    assert!(second.stderr.contains("another process is recording"), "{second:?}");

    let recorded = process.output().stdout_text();
    let pid = recorded.lines().next().unwrap();
    let mut jcmd = jdk_tool("jcmd");
    jcmd.arg(format!("-J-Dsun.tools.attach.attachTimeout={}", TIMEOUT.as_millis()));
    let answer = jcmd.args([pid, "VM.start_java_debugging"]).output().unwrap();
    let answer = String::from_utf8([answer.stdout, answer.stderr].concat()).unwrap();
    assert!(answer.contains("is being recorded"), "{answer}");

    run(folder.fathom(&format!("kill -KILL {pid} && exit"), &[])).expect_status(0);
    process.ended().await.expect_signal(9);
    folder.expect_part(&recorded, "cut short");
    let info = folder.replay(&[FILE, "--info"]).expect_status(3);
    assert!(info.stdout.contains("Noise") && info.stderr.contains("cut short"), "{info:?}");
    folder.record("0");
}

#[test]
fn a_damaged_file_replays_what_is_whole_and_a_foreign_one_is_refused() {
    let folder = Folder::new();
    let recorded = folder.record(MANY);
    let whole = fs::read(folder.path(FILE)).unwrap();
    let flip = |at: usize| {
        let mut bytes = whole.clone();
        bytes[at] ^= 2;
        fs::write(folder.path(FILE), bytes).unwrap();
    };
    flip(whole.len() - (4 << 20));
    folder.expect_part(&recorded, "the replay ends here, because the recording is damaged");
    for (at, reason) in [(0, "not a Fathom recording"), (12, "format 3"), (100_000, "damaged")] {
        flip(at);
        let refused = folder.replay(&[FILE]).expect_status(3);
        assert!(refused.stdout.is_empty() && refused.stderr.contains(reason), "{refused:?}");
    }
    for (name, reason) in [("absent", "No such file"), (".", "not a regular file")] {
        assert!(folder.replay(&[name]).expect_status(3).stderr.contains(reason));
    }
}

#[test]
fn what_cannot_be_recorded_is_refused_before_any_file_is_touched() {
    let folder = Folder::new();
    fs::write(folder.path("Main.java"), "class Main {}").unwrap();
    for (option, reason) in [
        ("-agentlib:jdwp=transport=dt_socket,server=y", "a debugger (-agentlib:jdwp)"),
        ("-XX:Record=Main.java", "is not a recording"),
        ("-XX:Record=absent/run.fathom", "No such file"),
    ] {
        let command = folder.noise(":", &["-XX:Record=run.fathom", option], "0");
        let refused = run(command).expect_status(1);
        assert!(refused.stdout.is_empty() && refused.stderr.contains(reason), "{refused:?}");
    }
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 1);
    assert_eq!(fs::read_to_string(folder.path("Main.java")).unwrap(), "class Main {}");
}

#[test]
fn a_replay_takes_only_options_that_the_program_cannot_see() {
    let folder = Folder::new();
    let recorded = folder.record("1");
    let options = ["-Xint", "-XX:+VerifyDepth", "-XX:+PrintDepthChecks"];
    let checked = folder.replay(&[&[FILE, "--"], &options[..]].concat()).expect_status(5);
    assert!(checked.stdout == recorded && checked.stderr.contains("depth"), "{checked:?}");
    for word in ["-Xmx1g", "-Dname=value", "Main", "-XX:CollectEvery=often"] {
        let refused = folder.replay(&[FILE, "--", word]).expect_status(2);
        assert!(refused.stderr.contains(word.trim_start_matches("-XX:")), "{refused:?}");
    }
}

#[test]
fn the_debugger_and_the_checker_open_a_recording() {
    let folder = Folder::new();
    let recorded = folder.record("0");
    let stop = format!("break Noise:{}\nrun\n", noise().line("end"));
    let script = format!("{stop}assert pid == {}\ncontinue\n", recorded.trim());
    fs::write(folder.path("same"), script).unwrap();
    let arguments = ["debug", "--timeout", "120", "--script", "same", "--recording", FILE];
    let shown = run(folder.fathom(":", &arguments)).expect_status(0).stdout;
    assert!(shown.contains("status 5") && !shown.contains("Listening"), "{shown}");

    fs::write(folder.path("any"), format!("{stop}assert pid > 0\n")).unwrap();
    let arguments = ["debug", "--timeout", "120", "--script", "any", "--record", "--"];
    run(folder.noise(":", &arguments, "0")).expect_status(0);

    let arguments = ["check", "--timeout", "120", "--moves", "1", "--recording", FILE];
    // The checker counts any status of the program but 0 as a failure of its target.
    let checked = run(folder.fathom(":", &arguments)).expect_status(3);
    assert!(checked.stderr.contains("ended with exit status: 5"), "{checked:?}");
    assert!(checked.stdout.contains("1 moves, 0 violations"), "{checked:?}");
    assert!(!checked.stdout.contains("Listening"), "{checked:?}");
}
