//! The clock of recordings: a program takes the same ticks, at the same places, in every tier and under a debugger.
//!
//! With no log, the time, other threads and the clearing of references would differ between runs. So the programs
//! use neither of the first two, and have a heap in which nothing is collected.

use fathom_debugger::protocol::{EventKind, Modifier, ReferenceTypeId};
use fathom_debugger::{Action, Spot, Step};

use crate::support::{Program, Run, generated, generated_loops};

const COMPILING_TIERS: [&[&str]; 3] =
    [&[], &["-XX:+CompileEverything"], &["-XX:+CompileEverything", "-XX:DeoptimiseEvery=40"]];

fn counting(program: Program, options: &[&str]) -> Program {
    let all = ["-XX:+PrintTicks", "-Xms8g", "-Xmx8g"].iter().chain(options);
    all.fold(program, |program, option| program.vm_option(option))
}

fn interpreted(program: Program) -> Run {
    let run = counting(program, &["-Xint"]).run().expect_status(0);
    assert!(run.stderr.starts_with("[ticks] "), "{}", run.stderr);
    run
}

#[track_caller]
fn expect_alike(program: impl Fn() -> Program, tiers: &[&[&str]]) {
    let expected = interpreted(program());
    for options in tiers {
        assert_eq!(counting(program(), options).run().expect_status(0), expected, "{options:?}");
    }
}

/// Stops at the spot again and again, and each time looks at the locals and takes some steps.
async fn expect_alike_when_debugged(program: impl Fn() -> Program, spot: Spot) {
    let mut session = counting(program(), &["-XX:+CompileEverything"]).debug().await;
    let any =
        Modifier::ExceptionOnly { class: ReferenceTypeId::NULL, caught: true, uncaught: true };
    session.request(EventKind::Exception, Action::Record, vec![any]).await.unwrap();
    session.break_at(spot).await.unwrap();
    for _ in 0..4 {
        session.run_to_stop().await.unwrap();
        session.locals(0).await.unwrap();
        for step in [[Step::INTO; 12].as_slice(), &[Step::OVER; 4]].concat() {
            session.step(step).await.unwrap();
            session.this(0).await.unwrap();
        }
    }
    assert_eq!(session.ended().await.expect_status(0), interpreted(program()));
}

fn mixture() -> Program {
    Program::compile("ticks/Mixture").vm_option("-Xss256k")
}

fn ticks_of(iterations: u32) -> u64 {
    let program = Program::compile("ticks/Definition").arg(iterations.to_string());
    let line = interpreted(program).stderr;
    line["[ticks] ".len()..].split_once(',').unwrap().0.parse().unwrap()
}

#[test]
fn a_tick_is_a_backward_jump_or_an_entry_to_a_method_with_two_calls() {
    assert_eq!(ticks_of(3000) - ticks_of(2000), 1000 * 2);
}

#[test]
fn generated_programs_count_alike_in_every_tier() {
    let source = generated::program(1..=12);
    expect_alike(|| Program::of_source(&source), &COMPILING_TIERS);
}

#[test]
fn vector_loops_count_like_the_interpreter() {
    let source = generated_loops::program(1..=40);
    expect_alike(|| Program::of_source(&source), &COMPILING_TIERS);
    let eager = ["-XX:+CompileEverything", "-XX:+PrintCompilation"];
    let log = counting(Program::of_source(&source), &eager).run().expect_status(0).stderr;
    let has_vectors = |line: &str| line.contains("Loops.m") && line.contains("1 vector loops");
    assert!(log.lines().any(has_vectors), "{log}");
}

#[test]
fn handles_reflection_hashes_and_a_stack_overflow_count_alike_in_every_tier() {
    expect_alike(mixture, &COMPILING_TIERS);
}

#[test]
fn switches_and_subroutines_count_alike_in_every_tier() {
    expect_alike(|| Program::compile("ticks/Jumps"), &COMPILING_TIERS);
}

#[test]
fn javac_counts_alike_in_every_tier() {
    expect_alike(|| Program::compile("ticks/Javac"), &COMPILING_TIERS);
}

#[tokio::test]
async fn a_debugger_changes_no_tick_and_no_identity_hash() {
    expect_alike_when_debugged(mixture, mixture().spot("key")).await;
}

#[tokio::test]
async fn generated_programs_count_alike_under_a_debugger() {
    let source = generated::program(13..=18);
    expect_alike_when_debugged(|| Program::of_source(&source), Spot::method("Generated", "m3"))
        .await;
}

#[tokio::test]
async fn javac_counts_alike_under_a_debugger() {
    let spot = Spot::method("com.sun.tools.javac.comp.Attr", "visitIdent");
    expect_alike_when_debugged(|| Program::compile("ticks/Javac"), spot).await;
}

#[test]
fn a_fault_outside_the_heap_is_one_access_in_compiled_code_too() {
    let program = || Program::compile("compiler/CutShort");
    program().vm_option("-XX:+CompileEverything").record(0).replay(&["-Xint"]);
    program().vm_option("-Xint").record(0).replay(&["-XX:+CompileEverything"]);
}
