//! `fathom debug`: the example scripts, expressions against `javac`, answers and exit statuses.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::jni::dive;
use crate::support::{Ended, FATHOM, Program, Run, jdk_tool, run};

const THROUGH_JNI: &str = include_str!("../../examples/scripts/through_jni.fathom");
const NESTED_CALLS: &str = include_str!("../../examples/scripts/nested_calls.fathom");

pub fn debugger(options: &[&str], target: &[std::ffi::OsString]) -> Command {
    let mut command = Command::new(FATHOM);
    command.args(["debug", "--json"]).args(options).current_dir(env!("CARGO_TARGET_TMPDIR"));
    if !target.is_empty() {
        command.arg("--").args(target);
    }
    command
}

pub fn debug(script: &str, options: &[&str], target: &[std::ffi::OsString]) -> Ended {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, script).unwrap();
    run(debugger(&[&["--script", file.path().to_str().unwrap()], options].concat(), target))
}

pub fn events(run: &Run, kind: &str) -> Vec<Value> {
    let all = run.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    all.filter(|event| event["event"] == kind).collect()
}

pub fn texts(run: &Run, kind: &str, field: &str) -> Vec<String> {
    events(run, kind).iter().map(|event| event[field].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_jni_example_gives_one_transcript_on_both_vms() {
    let target = dive().java_arguments();
    let hotspot = format!("'{}' -Xint", jdk_tool("java").get_program().display());
    // HotSpot's agent now and then aborts while its VM dies.
    let (before_exit, _) = THROUGH_JNI.rsplit_once("continue").unwrap();
    let expected = debug(before_exit, &["--vm", &hotspot], &target).expect_status(0);
    assert_eq!(texts(&expected, "value", "value"), ["visits=2"]);
    let whole = debug(THROUGH_JNI, &[], &target).expect_status(0);
    assert!(whole.stdout.starts_with(&expected.stdout), "{whole:?} {expected:?}");
}

#[test]
fn the_nested_example_unwinds_in_order() {
    let run = debug(NESTED_CALLS, &[], &dive().java_arguments()).expect_status(0);
    assert_eq!(texts(&run, "value", "value"), ["107", "105", "103"]);
}

#[test]
fn the_session_example_invokes_through_c() {
    let mut example = Command::new(Path::new(FATHOM).with_file_name("examples/session"));
    example.arg(FATHOM).args(dive().java_arguments());
    assert_eq!(run(example).expect_status(0).stdout, "143 at depth 4\n");
}

#[test]
fn expressions_have_the_types_and_values_that_javac_gives_them() {
    let mut expressions: Vec<String> =
        include_str!("../java/debug/expressions.txt").lines().map(String::from).collect();
    let numbers = ["b", "s", "c", "i", "l", "boxed", "f", "d"];
    for (index, left) in numbers.iter().enumerate() {
        for (other, right) in numbers.iter().enumerate() {
            let whole = if index.max(other) < 6 { &["<<", ">>", ">>>", "^"][..] } else { &[] };
            let operators = ["-", "*", "/", "%", "<="].iter().chain(whole);
            expressions.extend(operators.map(|operator| format!("{left} {operator} {right}")));
        }
    }
    let shows: String = expressions.iter().map(|text| format!("show({text});\n")).collect();
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("Scope.java");
    let template = include_str!("../java/debug/Scope.java.in");
    std::fs::write(&source, template.replace("// EXPRESSIONS", &shows)).unwrap();
    let mut javac = jdk_tool("javac");
    javac.args(["-g", "-encoding", "UTF-8"]).arg(&source);
    run(javac).expect_status(0);
    let target =
        ["-Dfile.encoding=UTF-8".into(), "-cp".into(), folder.path().into(), "Scope".into()];
    let mut hotspot = jdk_tool("java");
    hotspot.args(&target);
    let expected = run(hotspot).expect_status(0).stdout;

    let prints: String = expressions.iter().map(|text| format!("print {text}\n")).collect();
    let run = debug(&format!("break Scope.ready\nrun\nframe 1\n{prints}"), &[], &target);
    let run = run.expect_status(0);
    let types = texts(&run, "value", "type");
    let values = texts(&run, "value", "value");
    assert_eq!(values.len(), expected.lines().count());
    for (index, expected) in expected.lines().enumerate() {
        // JDK 17 writes some floats with more digits than identify them.
        if let (Some(digits), "float") = (expected.strip_prefix("float "), types[index].as_str()) {
            let bits = |text: &str| text.parse::<f32>().unwrap().to_bits();
            assert_eq!(bits(&values[index]), bits(digits), "{}", expressions[index]);
            continue;
        }
        assert_eq!(
            format!("{} {}", types[index], values[index]),
            expected,
            "{}",
            expressions[index]
        );
    }
}

#[test]
fn each_kind_of_failure_has_its_status() {
    let program = dive();
    let target = program.java_arguments();
    let failed = debug("break Dive.twice\nrun\nassert n == 3", &[], &target).expect_status(1);
    assert!(failed.stdout.contains(":3: assertion `n == 3` failed: left is 20, right is 3"));
    assert_eq!(events(&debug("run\nprint 1 +", &[], &target).expect_status(2), "exit").len(), 0);

    // A socket that is bound and does not listen refuses connections.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = closed.local_addr().unwrap().to_string();
    debug("run", &["--attach", &address, "--wait", "0"], &[]).expect_status(3);

    let faulty = program.option("-XX:InjectDepthFault=100").java_arguments();
    debug("run", &[], &faulty).expect_status(70);
}

#[test]
fn a_deadlock_and_a_hung_call_name_the_owners() {
    let target = Program::compile("debug/Stuck").java_arguments();
    let script = "break Stuck.stuck\nrun\nthreads\ncontinue\nassert $exit == 70";
    let run = debug(script, &[], &target).expect_status(0);
    assert_eq!(events(&run, "threads")[0]["deadlocks"], serde_json::json!([["one", "two"]]));
    assert_eq!(run.stdout.matches(r#""method":"take""#).count(), 2);

    let script = "break Stuck.stuck\nrun\nprint take(LEFT)";
    let run = debug(script, &["--timeout", "5"], &target).expect_status(1);
    let expected = "java.lang.StringBuilder, which thread \"one\" holds. It was cancelled";
    assert!(texts(&run, "error", "message")[0].ends_with(expected), "{run:?}");
}

#[test]
fn a_blocked_thread_says_why_it_cannot_call() {
    let target = Program::compile("debug/Stuck").java_arguments();
    let script = "break Stuck.stuck\nrun\nthread one\nprint LEFT.length()";
    let run = debug(script, &[], &target).expect_status(1);
    assert!(texts(&run, "error", "message")[0].contains("a thread that is blocked"), "{run:?}");
}

#[test]
fn points_of_each_kind_fire_or_say_why_not() {
    let program = dive().arg("-1");
    let script = format!(
        "break Nowhere:1\nbreak Dive:1\nbreak Dive.twice if n > 0\ntrace Dive.inC\n\
         log Dive.java:{} \"n is {{n}}\"\nwatch Dive.visits\n\
         catch java.lang.IllegalArgumentException\nrun\ncontinue\n\
         assert $exception.getMessage().equals(\"negative\") && $entries == 1",
        program.line("callback")
    );
    let run = debug(&script, &[], &program.java_arguments()).expect_status(0);
    assert_eq!(texts(&run, "log", "text"), ["n is -1"]);
    assert_eq!(texts(&run, "stop", "reason"), ["watch", "exception"]);
    let reasons = ["class never loaded", "no code on that line", "its condition was never true"];
    assert_eq!(texts(&run, "unhit", "reason"), reasons);
}

#[test]
fn a_pipe_is_answered_a_command_at_a_time() {
    let mut command = debugger(&[], &dive().java_arguments());
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for (command, expected) in [
        ("break Dive.twice", r#""event":"breakpoint""#),
        ("run", r#""method":"twice""#),
        ("set n = 'a'", r#""value":"97""#),
        ("return n + 1", r#""method":"callback""#),
        ("print \"\\33\\233\"", r#""value":"\u001b\u009b""#),
        ("continue", "result 199"),
    ] {
        writeln!(input, "{command}").unwrap();
        let answer = answers.next().unwrap().unwrap();
        assert!(answer.contains(expected), "{command}: {answer}");
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_piped_script_is_parsed_before_anything_starts() {
    for options in [&["debug"][..], &["debug", "--json"]] {
        let (input, mut writer) = std::io::pipe().unwrap();
        writer.write_all(b"run\nprint 1 +\n").unwrap();
        drop(writer);
        let mut command = Command::new(FATHOM);
        // Starting this VM would give status 3.
        command.args(options).args(["--vm", "false", "--", "Main"]).stdin(input);
        let output = command.output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{output:?}");
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(text.contains("<stdin>:2:"), "{text}");
    }
}

#[tokio::test]
async fn an_attached_program_waits_at_its_start_between_commands() {
    let (process, port) = dive().listen().await;
    let mut command = debugger(&["--attach", &port], &[]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut ask = |command: &str| {
        writeln!(input, "{command}").unwrap();
        answers.next().unwrap().unwrap()
    };
    ask("break Dive.main");
    for _ in 0..10 {
        let answer = ask("breaks");
        assert!(answer.contains("class not loaded yet"), "{answer}");
    }
    assert!(ask("run").contains(r#""method":"main""#));
    assert!(ask("quit").contains(r#""command":"quit""#));
    assert!(child.wait().unwrap().success());
    process.ended().await.expect_status(0);
}

#[tokio::test]
async fn a_vm_that_opens_at_an_uncaught_exception_stops_there() {
    let program = Program::compile("debug/Crowd").arg("fail");
    let (process, port) = program.listen_with("onuncaught=y,launch=true").await;
    let run = debug("wait\nprint $exception.getMessage()", &["--attach", &port], &[]);
    let run = run.expect_status(0);
    assert_eq!(texts(&run, "stop", "reason"), ["exception"]);
    assert_eq!(texts(&run, "value", "value"), ["fail"]);
    process.ended().await.expect_status(1);
}

#[test]
fn a_process_that_is_no_jvm_is_left_alone() {
    let mut other = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    let run = debug("threads", &["--pid", &other.id().to_string()], &[]).expect_status(3);
    assert!(run.stdout.contains("is not a Java virtual machine"), "{run:?}");
    assert!(other.wait().unwrap().success());
}

#[test]
fn a_frame_in_redefined_code_says_so_and_can_be_popped() {
    let program = Program::compile("debug/Swap");
    let class_file = Program::compile("debug/second/Swap").classes().join("Swap.class");
    let start = format!(
        "break Swap:{}\nrun\ndelete 1\nredefine {}",
        program.line("inside"),
        class_file.display()
    );
    let hotspot = format!("'{}' -Xint", jdk_tool("java").get_program().display());
    for options in [&[][..], &["--vm", &hotspot]] {
        let target = program.java_arguments();
        let run = debug(&format!("{start}\nlocals"), options, &target).expect_status(1);
        assert!(texts(&run, "error", "message")[0].contains("has been redefined"), "{run:?}");
        let run = debug(&format!("{start}\npop\ncontinue"), options, &target).expect_status(0);
        assert_eq!(texts(&run, "output", "text"), ["new one\n"; 2]);
    }
}

#[test]
fn no_thread_loses_a_stop_while_another_invokes() {
    let script = "break Crowd.visit if same(n) == n\nrepeat 40\ncontinue\ncall same(n)\nend\n\
                  continue\nassert $exit == 0";
    let run = debug(script, &[], &Program::compile("debug/Crowd").java_arguments());
    let run = run.expect_status(0);
    let mut visits: Vec<u32> =
        texts(&run, "value", "value").iter().map(|text| text.parse().unwrap()).collect();
    visits.sort_unstable();
    assert_eq!(visits, Vec::from_iter(0..40));
}
