//! `fathom check`: seeded moves, what they leave of the program's result, and the exit statuses.

use std::fs;
use std::process::Command;

use crate::scripts::events;
use crate::support::{Ended, FATHOM, Program, jdk_tool, run};

fn warren(threads: &str, status: &str) -> Program {
    Program::compile("debug/Warren").native("warren").arg(threads).arg(status)
}

fn fathom_check(options: &[&str]) -> Command {
    let mut command = Command::new(FATHOM);
    command.args(["check", "--timeout", "120"]).args(options);
    command.current_dir(env!("CARGO_TARGET_TMPDIR"));
    command
}

fn check(options: &[&str], program: &Program) -> Ended {
    let mut command = fathom_check(options);
    command.arg("--").args(program.java_arguments());
    run(command)
}

#[test]
fn a_seeded_check_holds_and_leaves_the_output_as_it_was() {
    for threads in ["1", "3"] {
        let program = warren(threads, "0");
        let output = program.run_like_hotspot().expect_status(0).stdout;
        let run = check(&["--seed", "7", "--from", "Warren.turn"], &program).expect_status(0);
        let lines: Vec<_> = run.stdout.lines().collect();
        assert!(matches!(lines[..], [own, _, _] if own == output), "{run:?}");
        // The program is short, and ends in one of the untraced runs among the last hundred moves.
        let moves = lines[2].strip_suffix(" moves, 0 violations").unwrap();
        assert!(moves.parse::<u32>().unwrap() > 900, "{run:?}");
    }
}

#[tokio::test]
async fn a_check_stops_in_compiled_and_inlined_frames() {
    let endless = Program::compile("debug/Furnace").arg(i64::MAX.to_string());
    let (process, port) = endless.listen().await;
    let folder = tempfile::tempdir().unwrap();
    let junit = folder.path().join("check.xml");
    let options = ["--json", "--junit", junit.to_str().unwrap(), "--attach", &port];
    let run = run(fathom_check(&options)).expect_status(0);
    let summary = &events(&run, "summary")[0];
    assert_eq!(summary["moves"], 1000);
    for name in ["stretches", "compiled_stops", "inlined_stops"] {
        assert!(summary[name].as_u64().unwrap() > 0, "{summary}");
        let property = format!(r#"name="{name}" value="{}""#, summary[name]);
        assert!(fs::read_to_string(&junit).unwrap().contains(&property));
    }
    process.kill().await;
}

#[test]
fn a_check_starts_at_a_line_of_a_class_or_a_file() {
    let program = warren("1", "0");
    for name in ["Warren", "Warren.java"] {
        let from = format!("{name}:{}", program.line("throw"));
        let run = check(&["--from", &from, "--moves", "10"], &program).expect_status(0);
        assert!(run.stdout.ends_with("\n10 moves, 0 violations\n"), "{run:?}");
    }
}

#[test]
fn the_rules_hold_on_hotspots_interpreter() {
    let java = format!("'{}' -Xint", jdk_tool("java").get_program().display());
    let run = check(&["--vm", &java, "--moves", "500"], &warren("1", "0")).expect_status(0);
    assert!(run.stdout.ends_with(" moves, 0 violations\n"), "{run:?}");
    assert!(!run.stdout.contains("compiled frames"), "{run:?}");
}

#[test]
fn a_programs_own_status_70_gives_3() {
    let run = check(&["--json", "--moves", "20"], &warren("1", "70")).expect_status(3);
    assert!(run.stdout.lines().all(|line| line.starts_with(r#"{"event":"#)), "{run:?}");
    assert!(run.stdout.contains(r#"{"event":"exit","status":70}"#), "{run:?}");
    assert!(run.stdout.contains(r#""moves":20,"violations":0"#), "{run:?}");
}

#[test]
fn a_check_that_makes_no_move_fails() {
    let run = check(&["--from", "Warren.nowhere"], &warren("1", "0")).expect_status(1);
    assert!(run.stderr.contains("ended before it reached Warren.nowhere"), "{run:?}");
}

#[test]
fn a_wrong_command_line_gives_2() {
    for options in [["--moves", "0"], ["--from", "Warren:x"], ["--junit", "no/such/folder.xml"]] {
        let run = check(&options, &warren("1", "0")).expect_status(2);
        assert!(run.stderr.contains(options[0]), "{run:?}");
    }
}

#[test]
fn an_injected_depth_fault_gives_70_and_fails_the_ci_job() {
    let folder = tempfile::tempdir().unwrap();
    let program = warren("1", "0").option("-XX:InjectDepthFault=1");
    let run = ci_job(&program, &folder).expect_status(70);
    assert!(run.stderr.contains("stack depth out of sync"), "{run:?}");
    let junit = fs::read_to_string(folder.path().join("reports/check-1.xml")).unwrap();
    assert!(junit.contains("stack depth out of sync"), "{junit}");
}

#[test]
fn the_ci_job_writes_a_report_for_each_seed() {
    let folder = tempfile::tempdir().unwrap();
    ci_job(&warren("1", "0"), &folder).expect_status(0);
    for seed in [1, 2] {
        let path = folder.path().join(format!("reports/check-{seed}.xml"));
        let junit = fs::read_to_string(path).unwrap();
        assert!(junit.contains(r#"errors="0" failures="0""#), "{junit}");
        assert!(junit.contains(r#"name="moves" value="40""#), "{junit}");
    }
}

fn ci_job(program: &Program, folder: &tempfile::TempDir) -> Ended {
    let mut job = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/ci/check.sh"));
    job.envs([("FATHOM", FATHOM), ("SEEDS", "1 2"), ("MOVES", "40")]);
    job.args(program.java_arguments()).current_dir(folder);
    run(job)
}

#[tokio::test]
async fn an_attached_program_is_left_running() {
    let program = warren("1", "0");
    let (process, port) = program.listen().await;
    let checked = run(fathom_check(&["--moves", "40", "--attach", &port])).expect_status(0);
    assert!(checked.stdout.ends_with("\n40 moves, 0 violations\n"), "{checked:?}");
    let output = process.ended().await.expect_status(0).stdout;
    assert!(output.contains(&program.run().expect_status(0).stdout), "{output}");
}

#[test]
fn javac_counts_as_a_program() {
    let mut check = Command::new(FATHOM);
    check.args([
        "check",
        "--moves=300",
        "--json",
        "--",
        "-m",
        "jdk.compiler/com.sun.tools.javac.Main",
        "--version",
    ]);
    assert!(events(&run(check).expect_status(0), "summary")[0]["moves"].as_u64().unwrap() > 270);
}

#[test]
fn a_miscount_at_each_crossing_of_compiled_code_is_found_during_the_moves() {
    for crossing in ["call", "catch", "osr", "deoptimisation"] {
        let program = Program::compile("debug/Furnace").arg(i64::MAX.to_string());
        let program = program.option(format!("-XX:MiscountAt={crossing}"));
        // The compiler then keeps up with the check, however busy the machine is.
        let program = program.option("-XX:+CompileEverything");
        let run = check(&[], &program).expect_status(70);
        assert!(run.stdout.contains("during this move"), "{crossing}: {run:?}");
    }
}
