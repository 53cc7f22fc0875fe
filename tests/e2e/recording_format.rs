//! Format 1, and the confinement of its engine.
//!
//! The recording here is built byte by byte from `docs/recording-format.md`, around `tests/native/engine.c`.
//! It stands for those that users have stored, so a change that needs it changed is a break.

use std::fs;
use std::io::{self, BufRead, BufReader, Read};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::support::{FATHOM, JDK, SIGTERM, TIMEOUT, c_program, listening_port, run, spawn};

const INFO: &str = r#"{"command": ["-cp", "a b", "Main\u001b[2J"], "folder": "/home/ci",
    "time": "2020-02-03T04:05:06Z", "jdk": "17.0.9", "jdk_home": "/opt/jdk", "fathom": "0.1.0",
    "engine_checksum": 255, "of_a_later_release": [1]}"#;

fn engine() -> PathBuf {
    c_program(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/native/engine.c")))
}

/// A Zstandard frame of one raw block (RFC 8878).
fn frame(data: &[u8]) -> Vec<u8> {
    let length = data.len() as u32;
    let block_header = &(length << 3 | 1).to_le_bytes()[..3];
    [b"\x28\xB5\x2F\xFD\xA0", &length.to_le_bytes()[..], block_header, data].concat()
}

fn format_1(engine: &[u8]) -> Vec<u8> {
    let end = b"\0\0\0\0\x2A\0\0\0\x60\xE3\x16\0\0\0\0\0";
    let records: [(u8, &[u8]); 6] =
        [(1, INFO.as_bytes()), (2, engine), (3, b"launch"), (4, b"one"), (4, b"two"), (5, end)];
    let mut file = b"\x89FATHOM\r\n\x1A\n\0\x01\0\0\0".to_vec();
    let mut sequence = 0;
    for (kind, record) in records {
        let mut pieces = record.chunks(5000).peekable();
        while let Some(piece) = pieces.next() {
            let stored = frame(piece);
            let mut header = vec![kind, 0, pieces.peek().is_some().into(), 0];
            for number in [sequence, stored.len() as u32, piece.len() as u32] {
                header.extend(number.to_le_bytes());
            }
            let checksum = crc32fast::hash(&[&header[..], &stored].concat());
            file.extend([&header, &checksum.to_le_bytes()[..], &stored].concat());
            sequence += 1;
        }
    }
    file
}

/// A folder with such a recording, `run.fathom`.
struct Fixture(TempDir);

impl Fixture {
    fn new() -> Self {
        Self::with_engine(&fs::read(engine()).unwrap())
    }

    fn with_engine(engine: &[u8]) -> Self {
        let fixture = Self(tempfile::tempdir().unwrap());
        fs::write(fixture.path("run.fathom"), format_1(engine)).unwrap();
        fixture
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, program: impl Into<PathBuf>, arguments: &[&str]) -> Command {
        let mut command = Command::new(program.into());
        command.args(arguments).current_dir(&self.0).stdin(Stdio::null());
        command
    }

    fn replay(&self, arguments: &[&str]) -> Command {
        self.command(FATHOM, &[&["replay", "run.fathom"], arguments].concat())
    }
}

#[test]
fn info_reads_format_1_and_runs_nothing() {
    let fixture = Fixture::new();
    let shown = run(fixture.replay(&["--info"])).expect_status(0).stdout;
    let size = format_1(&fs::read(engine()).unwrap()).len();
    let expected = format!(
        "Command:  -cp 'a b' 'Main\\u{{1b}}[2J'\n\
         Folder:   /home/ci\n\
         Started:  2020-02-03T04:05:06Z\n\
         JDK:      17.0.9 in /opt/jdk\n\
         Fathom:   0.1.0 (engine 000000ff)\n\
         Size:     {size} bytes\n\
         Duration: 1s 500ms\n\
         Ended:    the program exited with status 42\n"
    );
    assert_eq!(shown, expected);
}

#[test]
fn the_engine_inherits_the_recording_and_nothing_else() {
    let fixture = Fixture::new();
    let script = r#"echo typed | "$0" replay run.fathom 4>leaked 9<run.fathom"#;
    assert_eq!(
        run(fixture.command("sh", &["-c", script, FATHOM])).expect_status(42).stdout,
        "[fathom][--replay-engine][--]\nenvironment: empty\ndescriptors: 0 1 2 3\n\
         recording: FATHOM, read-only\n"
    );
}

#[tokio::test]
async fn the_engine_is_given_the_socket_the_timeline_and_the_options() {
    let fixture = Fixture::new();
    let replay = spawn(fixture.replay(&["--jdwp", "0", "--", "-Xint", "a b"])).await;
    let port: u16 = listening_port(&replay).await.parse().unwrap();
    let greeting = io::read_to_string(TcpStream::connect(("127.0.0.1", port)).unwrap()).unwrap();
    assert_eq!(greeting, "accepted");
    let shown = replay.ended().await.expect_status(42).stdout;
    let budget = shown.strip_prefix("[fathom][--replay-engine][--jdwp][--][-XX:CheckpointMemory=");
    let rest = budget.expect(&shown).trim_start_matches(char::is_numeric);
    let jdk = JDK.canonicalize().unwrap();
    let wanted = format!(
        "][-Xint][a b]\nenvironment: JAVA_HOME={}\ndescriptors: 0 1 2 3 4\n",
        jdk.display()
    );
    assert!(rest.starts_with(&wanted), "{shown}");

    let shown = run(fixture.replay(&["--timeline", "t.json"])).expect_status(42).stdout;
    assert!(shown.starts_with("[fathom][--replay-engine][--timeline][--]\n"), "{shown}");
    assert!(shown.contains("descriptors: 0 1 2 3 5\n"), "{shown}");
    assert_eq!(fs::read_to_string(fixture.path("t.json")).unwrap(), "{}");

    let refusal = run(fixture.replay(&["--timeline", "run.fathom"])).expect_status(3).stderr;
    assert!(refusal.contains("it is a recording"), "{refusal}");
}

#[test]
fn a_confined_engine_can_change_nothing_outside() {
    let fixture = Fixture::new();
    let folder = fixture.path("files");
    fs::create_dir(&folder).unwrap();
    for name in ["kept", "spare"] {
        fs::write(folder.join(name), "as it was").unwrap();
    }
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port().to_string();
    let mut other = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    let pid = other.id().to_string();
    let arguments = ["--", "trespass", folder.to_str().unwrap(), &port, &pid];

    let confined = run(fixture.replay(&arguments)).expect_status(0).stdout;
    assert!(!confined.contains("allowed"), "{confined}");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    assert_eq!(fs::read_to_string(folder.join("kept")).unwrap(), "as it was");
    assert_eq!(listener.accept().unwrap_err().kind(), io::ErrorKind::WouldBlock);

    // Each attempt is one that only the confinement stops.
    let mut free = fixture.command("sh", &["-c", r#"exec "$@" 3<run.fathom"#, "sh"]);
    free.arg(engine()).args(arguments);
    assert_eq!(run(free).expect_status(0).stdout, confined.replace("refused", "allowed"));
    assert!(listener.accept().is_ok() && !folder.join("spare").exists());
    assert!(other.wait().unwrap().success());
}

#[test]
fn a_confined_engine_reads_no_file_of_the_users_where_there_is_landlock() {
    let fixture = Fixture::new();
    let has_landlock = run(fixture.command(engine(), &["--", "has-landlock"])).expect_status(0);
    fs::write(fixture.path("secret"), "").unwrap();
    let expected = if has_landlock.stdout == "1" { "read: refused\n" } else { "read: allowed\n" };
    assert_eq!(run(fixture.replay(&["--", "snoop", "secret"])).expect_status(0).stdout, expected);
}

#[test]
fn a_confined_engine_can_do_what_a_vm_needs() {
    let fixture = Fixture::new();
    let ended = run(fixture.replay(&["--", "work"])).expect_status(128 + SIGTERM);
    assert_eq!(ended.stdout, "all works\n");
    assert!(ended.stderr.contains("killed by signal 15"), "{}", ended.stderr);
}

#[test]
fn no_process_of_the_engine_outlives_the_replay() {
    let fixture = Fixture::new();
    for (task, status) in [("leave", Some(0)), ("linger", None)] {
        let mut replay = fixture.replay(&["--", task]).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(replay.stdout.take().unwrap());
        let mut child = String::new();
        output.read_line(&mut child).unwrap();
        assert!(child.trim().parse::<u32>().unwrap() > 0);
        if status.is_none() {
            replay.kill().unwrap();
        }
        assert_eq!(replay.wait().unwrap().code(), status);
        // The pipe ends only when every process that has it is gone.
        let (sender, ended) = std::sync::mpsc::channel();
        std::thread::spawn(move || sender.send(output.read(&mut [0]).unwrap()));
        assert_eq!(ended.recv_timeout(TIMEOUT), Ok(0), "{task}: {child}");
    }
}

#[test]
fn no_engine_runs_without_seccomp_or_through_an_interpreter() {
    let fixture = Fixture::new();
    let arguments = ["--", "without-seccomp", FATHOM, "replay", "run.fathom"];
    let ended = run(fixture.command(engine(), &arguments)).expect_status(3);
    assert!(ended.stdout.is_empty() && ended.stderr.contains("needs seccomp"), "{ended:?}");

    let script = Fixture::with_engine(b"#!/bin/sh\necho ran\n");
    let ended = run(script.replay(&[])).expect_status(3);
    assert!(ended.stdout.is_empty() && ended.stderr.contains("not an executable"), "{ended:?}");
}
