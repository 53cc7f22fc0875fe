//! `fathom debug`: crashes, time-outs, empty scripts, and conversations in JSON.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::Value;

use crate::scripts::{debug, debugger, texts};
use crate::support::Program;

fn endings(how: &str) -> Program {
    Program::compile("debug/Endings").native("endings").arg(how)
}

#[test]
fn a_crash_fails_the_script_and_a_chosen_status_does_not() {
    for (how, script, status) in [
        ("0", "run", 3),
        ("0", "detach", 3),
        ("1", "run\nassert $exit == 70", 3),
        ("2", "run", 3),
        ("5", "run", 3),
        ("5", "run\nassert $exit == 5", 0),
        ("throw", "run", 3),
        ("throw", "run\nassert $exit == 1", 0),
        ("throw", "catch IllegalStateException uncaught\nrun\ncontinue", 0),
        ("throw", "detach", 3),
        ("handled", "run", 3),
        ("silenced", "run", 3),
        ("second", "catch ArithmeticException\nrun\ncontinue", 3),
        ("second", "catch IllegalStateException\nrun\ncontinue", 0),
        ("worker", "run", 0),
        ("exit", "run", 0),
        ("halt", "run", 0),
    ] {
        println!("{how}: {script:?}");
        debug(script, &[], &endings(how).java_arguments()).expect_status(status);
    }
    debug("run", &[], &["Nowhere".into()]).expect_status(3);
}

#[tokio::test]
async fn the_crash_of_an_attached_program_fails_the_script() {
    let (process, port) = endings("throw").listen().await;
    debug("run", &["--attach", &port], &[]).expect_status(3);
    process.ended().await.expect_status(1);
}

#[test]
fn a_script_without_commands_is_wrong() {
    for script in ["", "\u{feff}\r\n  # run\n"] {
        let run = debug(script, &[], &["Nowhere".into()]).expect_status(2);
        assert!(run.stdout.contains("holds no commands"), "{run:?}");
    }
}

#[test]
fn a_time_out_names_the_stuck_threads_with_their_locks_and_owners() {
    let target = endings("hang").java_arguments();
    let script = "break Endings.reached\nrun\ncontinue";
    let run = debug(script, &["--timeout", "8"], &target).expect_status(1);
    let message = &texts(&run, "error", "message")[0];
    let lines: Vec<_> = message.lines().skip(1).collect();
    assert_eq!(lines.len(), 2, "{message}");
    assert!(lines[0].starts_with(r#"  "waiter" is waiting on a java.util.concurrent.locks."#));
    assert!(lines[0].contains(r#"held by "main""#), "{message}");
    assert!(
        lines[1].contains("at Endings.hang:") && lines[1].ends_with("Thread.join"),
        "{message}"
    );
}

#[test]
fn a_time_out_after_detaching_shows_the_threads_too() {
    let script = "break Endings.reached\nrun\ndetach";
    let run =
        debug(script, &["--timeout", "8"], &endings("hang").java_arguments()).expect_status(1);
    assert!(texts(&run, "output", "text").concat().contains("\"waiter\""), "{run:?}");
}

struct Conversation {
    child: Child,
    events: Lines<BufReader<ChildStdout>>,
}

impl Conversation {
    fn open(options: &[&str], target: &[OsString]) -> Self {
        let mut command = debugger(options, target);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { events: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    fn next(&mut self) -> Value {
        serde_json::from_str(&self.events.next().unwrap().unwrap()).unwrap()
    }

    /// The kinds of the events up to the end of the answer.
    fn ask(&mut self, command: &str) -> Vec<String> {
        writeln!(self.child.stdin.as_ref().unwrap(), "{command}").unwrap();
        let mut kinds = Vec::new();
        loop {
            let event = self.next();
            kinds.push(event["event"].as_str().unwrap().to_owned());
            if event["done"] == true {
                return kinds;
            }
        }
    }

    #[track_caller]
    fn expect_status(mut self, status: i32) {
        assert_eq!(self.child.wait().unwrap().code(), Some(status));
    }
}

#[test]
fn a_conversation_survives_errors_and_marks_the_end_of_each_answer() {
    let mut talk = Conversation::open(&[], &endings("reach").java_arguments());
    assert_eq!(talk.ask("# nothing\nbreak Endings.reached"), ["breakpoint"]);
    assert_eq!(talk.ask("print nothing"), ["error"]);
    assert_eq!(talk.ask("repeat 2\ncontinue\nend"), ["stop", "stop", "ok"]);
    assert_eq!(talk.ask("pritn 1"), ["error"]);
    assert_eq!(talk.ask("continue"), ["exit"]);
    talk.expect_status(2);
}

#[test]
fn a_halt_between_two_commands_answers_the_one_that_waits() {
    let mut talk = Conversation::open(&[], &endings("reach").java_arguments());
    talk.ask("break Endings.reached");
    for halt in ["stop", "stop", "exit"] {
        assert_eq!(talk.ask("resume"), ["ok"]);
        assert_eq!(talk.next()["event"], halt);
        assert_eq!(talk.ask("wait"), [halt]);
    }
    talk.expect_status(0);
}

#[test]
fn standard_error_comes_between_answers_too() {
    let mut talk = Conversation::open(&[], &endings("complain").java_arguments());
    writeln!(talk.child.stdin.as_ref().unwrap(), "resume").unwrap();
    let output = std::iter::repeat_with(|| talk.next()).find(|event| event["event"] == "output");
    assert_eq!(output.unwrap()["stream"], "stderr");
    talk.ask("quit");
    talk.expect_status(0);
}

#[tokio::test]
async fn the_first_run_does_not_pass_over_an_attached_programs_stop() {
    let program = Program::compile("debug/Furnace").arg(i64::MAX.to_string());
    let (process, port) = program.listen_with("suspend=n").await;
    let mut talk = Conversation::open(&["--attach", &port], &[]);
    talk.ask("break Furnace.burn hit 1");
    assert_eq!(talk.next()["event"], "stop");
    assert_eq!(talk.ask("run"), ["stop"]);
    talk.expect_status(0);
    process.kill().await;
}
