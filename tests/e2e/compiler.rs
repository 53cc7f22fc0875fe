//! Compiled code gives the interpreter's results, and a debugger cannot tell it from interpreted code.

use std::sync::Mutex;
use std::{env, thread};

use fathom_debugger::protocol::commands::{class_type, reference_type};
use fathom_debugger::protocol::{EventKind, Modifier, ReferenceTypeId, UntaggedFields, Value};
use fathom_debugger::{Action, Output, Spot, Step};

use crate::support::{Program, SessionExt, TIMEOUT, generated, generated_loops};

pub const ITERATIONS: i32 = 3_000_000;

pub fn hot() -> Program {
    Program::compile("compiler/Hot").vm_option("-XX:+CompileEverything").arg(ITERATIONS.to_string())
}

fn total_of_all_but_the_last() -> i64 {
    (0..ITERATIONS - 1).map(|n| i64::from(n.wrapping_mul(n))).sum()
}

fn run_in_every_tier(program: Program) {
    let expected = program.run_like_hotspot();
    let tiers: [&[&str]; 3] = [
        &["-Xint"],
        &["-XX:+CompileEverything"],
        &["-XX:+CompileEverything", "-XX:DeoptimiseEvery=40", "-XX:CollectEvery=500"],
    ];
    for options in tiers {
        let program = options.iter().fold(program.clone(), Program::vm_option);
        program.run_expecting(&expected);
    }
    expected.expect_status(0);
}

#[test]
fn generated_programs_give_hotspots_results_in_every_tier() {
    const PER_CLASS: u32 = 30;
    let count = env::var("FATHOM_TEST_SEEDS").map_or(PER_CLASS, |count| count.parse().unwrap());
    let firsts = Mutex::new((1..=count).step_by(PER_CLASS as usize));
    let take_first = || firsts.lock().unwrap().next();
    let work = || {
        while let Some(first) = take_first() {
            let source = generated::program(first..=count.min(first + PER_CLASS - 1));
            run_in_every_tier(Program::of_source(&source));
        }
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().unwrap().get() {
            scope.spawn(work);
        }
    });
}

#[test]
fn generated_loops_over_arrays_give_hotspots_results_in_every_tier() {
    let source = generated_loops::program(1..=200);
    run_in_every_tier(Program::of_source(&source));
    let eager = Program::of_source(&source).vm_option("-XX:+CompileEverything");
    let log = eager.vm_option("-XX:+PrintCompilation").run().expect_status(0).stderr;
    let has_vectors = |line: &&str| line.contains("Loops.m") && line.contains("1 vector loops");
    assert!(log.lines().filter(has_vectors).count() >= 20, "{log}");
}

#[test]
fn exceptions_that_compiled_code_catches_itself_go_where_hotspots_do() {
    let program = Program::compile("compiler/Catches").vm_option("-XX:+CompileEverything");
    program.run_like_hotspot().expect_status(0);
}

#[test]
fn jumps_casts_and_calls_that_belie_their_profiles_give_hotspots_results() {
    run_in_every_tier(Program::compile("compiler/Speculations"));
}

#[test]
fn counted_loops_fail_where_hotspots_do_and_still_poll() {
    let program = Program::compile("compiler/Strips").vm_option("-XX:+CompileEverything");
    let expected = program.run_like_hotspot().expect_status(0);
    assert_eq!(program.arg("spin").run().expect_status(0), expected);
}

#[tokio::test]
async fn a_late_request_hears_of_exceptions_that_compiled_code_was_catching() {
    let program = Program::compile("compiler/Catches").vm_option("-XX:+CompileEverything");
    let mut session = program.debug_to("warm").await;
    let caught =
        Modifier::ExceptionOnly { class: ReferenceTypeId::NULL, caught: true, uncaught: false };
    session.request(EventKind::Exception, Action::Stop, vec![caught]).await.unwrap();
    session.run_to_stop().await.unwrap();
    assert_eq!(session.stack().await[..2], ["Catches.refuse", "Catches.tidy"]);
    session.exit().await;
}

#[tokio::test]
async fn a_loop_that_has_hoisted_a_field_sees_the_debugger_write_it() {
    let program = Program::compile("compiler/Spinning").vm_option("-XX:+CompileEverything");
    let mut session = program.debug().await;
    session.resume().await.unwrap();
    let is_spinning = |output: &Output| output.stdout_text().contains("spinning").then_some(());
    session.process().unwrap().wait_for_output(TIMEOUT, is_spinning).await.unwrap();
    let class = session.classes_named("Spinning").await.unwrap()[0].id;
    let vm = session.connection();
    let is_done = vm.send(reference_type::Fields { class }).await.unwrap()[0].id;
    let values = UntaggedFields::new(&[(is_done, Value::Boolean(true))]);
    vm.send(class_type::SetValues { class, values }).await.unwrap();
    session.finish().await;
}

#[test]
fn intrinsics_give_hotspots_results_and_exceptions() {
    Program::compile("compiler/Intrinsics")
        .vm_option("-XX:+CompileEverything")
        .run_like_hotspot()
        .expect_status(0);
}

#[test]
fn intrinsics_for_cryptography_give_hotspots_results() {
    Program::compile("compiler/Cryptography")
        .vm_option("-XX:+CompileEverything")
        .run_like_hotspot()
        .expect_status(0);
}

#[test]
fn type_tests_and_arguments_in_registers_give_hotspots_results() {
    let program = Program::compile("compiler/TypeTests").vm_option("-XX:+CompileEverything");
    program.run_like_hotspot().expect_status(0);
}

#[test]
fn a_frame_with_many_fresh_locals_keeps_them_over_an_interface_call() {
    Program::compile("compiler/Crowded")
        .vm_option("-XX:+CompileEverything")
        .run_like_hotspot()
        .expect_status(0);
}

#[test]
fn a_mapped_file_that_is_cut_short_is_an_error_in_compiled_code() {
    let run =
        Program::compile("compiler/CutShort").vm_option("-XX:+CompileEverything").run_and_replay();
    assert_eq!(run.expect_status(0).stdout, "InternalError\n".repeat(4));
}

#[test]
fn running_code_takes_in_new_classes_and_receivers() {
    Program::compile("compiler/Assumptions").run_like_hotspot().expect_status(0);
    Program::compile("compiler/Assumptions")
        .vm_option("-XX:+CompileEverything")
        .run_like_hotspot()
        .expect_status(0);
}

#[test]
fn a_call_of_handles_goes_on_with_targets_that_it_has_no_guard_for() {
    let program = Program::compile("compiler/HandleTargets");
    program.run_like_hotspot().expect_status(0);
    // Handles then keep the lambda forms that they share.
    let shared = program.option("-Djava.lang.invoke.MethodHandle.CUSTOMIZE_THRESHOLD=-1");
    shared.run_like_hotspot().expect_status(0);
    shared.vm_option("-XX:+CompileEverything").run_like_hotspot().expect_status(0);
}

#[test]
fn what_is_hot_is_compiled_with_its_callees_inlined() {
    let run = hot().vm_option("-XX:+PrintCompilation").run().expect_status(0);
    let is_the_loop =
        |line: &&str| line.contains("Hot.main (loop at") && line.contains("2 methods inlined");
    assert!(run.stderr.lines().any(|line| is_the_loop(&line)), "{}", run.stderr);
    assert_eq!(run.stdout, format!("{} kept\n", total_of_all_but_the_last() - 1));
}

#[tokio::test]
async fn loops_within_inlined_loops_are_not_peeled_level_upon_level() {
    let vm = Program::compile("compiler/Nested").vm_option("-XX:+PrintCompilation").spawn().await;
    let size = |output: &Output| {
        let log = output.stderr_text();
        let (_, rest) = log.split_once("Nested.main (loop at ")?;
        rest.split_once("): ")?.1.split_once(" bytes")?.0.parse::<u32>().ok()
    };
    // A level takes some 500 bytes, so seven that each doubled the next would take over 60,000.
    assert!(vm.wait_for_output(TIMEOUT, size).await.unwrap() < 20_000);
    vm.kill().await;
}

#[tokio::test]
async fn inlined_frames_show_their_locals_and_take_new_values_and_steps() {
    let program = hot();
    let mut session = program.debug_to("last").await;
    assert_eq!(session.stack().await, ["Hot.square", "Hot.add", "Hot.main"]);
    assert_eq!(session.local(1, "n").await.unwrap(), Value::Int(ITERATIONS - 1));
    assert_eq!(session.local(2, "i").await.unwrap(), Value::Int(ITERATIONS - 1));
    let changed = session.new_string("changed").await.unwrap();
    session.set_local(2, "kept", changed).await.unwrap();
    session.step(Step::OUT).await.unwrap();
    assert_eq!(session.expect_line(program.line("add")).await, 2);
    assert_eq!(session.finish().await, format!("{} changed\n", total_of_all_but_the_last() - 1));
}

#[tokio::test]
async fn a_count_that_compiled_code_keeps_is_exact() {
    let program = hot();
    let mut session = program.debug_to("turn").await;
    let location = session.stop().unwrap().events[0].location().unwrap();
    let modifiers =
        vec![Modifier::LocationOnly { location }, Modifier::Count { count: ITERATIONS / 2 }];
    session.request(EventKind::Breakpoint, Action::Stop, modifiers).await.unwrap();
    session.run_to_stop().await.unwrap();
    assert_eq!(session.local(0, "i").await.unwrap(), Value::Int(ITERATIONS / 2));
    session.finish().await;
}

#[test]
fn calls_from_the_vm_dead_casts_contention_and_unloading_are_as_on_hotspot() {
    let run = Program::compile("compiler/Rarities")
        .option("-Xmx16m")
        .option("-Dsun.reflect.inflationThreshold=2147483647")
        .vm_option("-XX:+CompileEverything")
        .run_and_replay()
        .expect_status(0);
    // As `java -Xint` prints it. HotSpot's own compiler may hold on to the loader for a while.
    assert_eq!(run.stdout, "0\n300000\n277200\nunloaded true\n2000 rows\n");
}

fn settled() -> Program {
    Program::compile("compiler/Settled").vm_option("-XX:+CompileEverything")
}

#[tokio::test]
async fn a_watchpoint_sees_the_first_write_ever() {
    let program = settled();
    let mut session = program.debug().await;
    session.break_at(Spot::Write { class: "Settled".into(), field: "cold".into() }).await.unwrap();
    session.run_to_stop().await.unwrap();
    session.expect_line(program.line("write")).await;
    session.exit().await;
}

#[tokio::test]
async fn a_breakpoint_is_hit_in_what_an_intrinsic_had_replaced() {
    let mut session = settled().debug_to("warm").await;
    session.break_at(Spot::method("java.lang.Integer", "numberOfLeadingZeros")).await.unwrap();
    session.run_to_stop().await.unwrap();
    assert_eq!(session.stack().await[1..3], ["java.lang.Long.numberOfLeadingZeros", "Settled.sum"]);
    session.exit().await;
}

#[tokio::test]
async fn so_is_one_that_the_replaced_method_reaches_by_a_virtual_call_or_a_handle() {
    let program = Program::compile("compiler/Sealing").vm_option("-XX:+CompileEverything");
    for (class, method, replaced) in [
        ("com.sun.crypto.provider.AESCrypt", "implEncryptBlock", "CounterMode.implCrypt"),
        ("java.lang.invoke.VarHandleByteArrayAsInts$ArrayHandle", "get", "SHA2.implCompress0"),
    ] {
        let mut session = program.debug_to("warm").await;
        session.break_at(Spot::method(class, method)).await.unwrap();
        session.run_to_stop().await.unwrap();
        let stack = session.stack().await;
        assert!(stack.iter().any(|frame| frame.ends_with(replaced)), "{stack:?}");
        session.exit().await;
    }
}

#[tokio::test]
async fn a_new_value_for_a_final_field_reaches_code_that_had_folded_it() {
    let mut session = settled().debug_to("warm").await;
    let class = session.classes_named("Settled").await.unwrap()[0].id;
    let vm = session.connection();
    let step = vm.send(reference_type::Fields { class }).await.unwrap()[0].id;
    let values = UntaggedFields::new(&[(step, Value::Int(3))]);
    vm.send(class_type::SetValues { class, values }).await.unwrap();
    assert_eq!(session.finish().await, "300000\n");
}

#[test]
fn release_and_opaque_stores_are_neither_dropped_nor_merged() {
    let run = Program::compile("compiler/Ordered").vm_option("-XX:+CompileEverything").run();
    assert_eq!(run.expect_status(0).stdout, "release stores were seen\nopaque stores were seen\n");
}
