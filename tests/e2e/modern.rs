//! What JDK 17 lacks: virtual threads and foreign functions.

use fathom_debugger::Step;
use fathom_debugger::protocol::commands::thread_reference::{
    Interrupt, IsVirtual, Stop, ThreadGroup,
};
use fathom_debugger::protocol::{ErrorCode, Value};
use fathom_test_jdk::needs_jdk;

use crate::support::{JDK_FEATURE, Program, SessionExt};

/// It has just as many carriers as its virtual threads keep.
pub fn mounted() -> Program {
    let carriers = if *JDK_FEATURE < 25 { 5 } else { 2 };
    Program::compile("modern/Mounted")
        .option(format!("-Djdk.virtualThreadScheduler.parallelism={carriers}"))
        .option(format!("-Djdk.virtualThreadScheduler.maxPoolSize={carriers}"))
}

#[needs_jdk(21..)]
#[test]
fn the_thread_bean_shows_a_carrier_as_waiting_for_its_virtual_thread() {
    let output = mounted().arg("bean").run_like_hotspot().expect_status(0).stdout;
    assert!(output.contains("spinning WAITING run\n") && output.ends_with("null\n"), "{output}");
}

#[needs_jdk(21..)]
#[test]
fn parked_virtual_threads_keep_their_objects() {
    let program = Program::compile("modern/Fibers").vm_option("-XX:CollectEvery=1000").arg("500");
    assert_eq!(program.run_and_replay().expect_status(0).stdout, "125250\n");
}

#[needs_jdk(25..)]
#[test]
fn foreign_functions_pass_every_kind_of_value() {
    Program::compile("modern/Foreign")
        .option("--enable-native-access=ALL-UNNAMED")
        .run_like_hotspot()
        .expect_status(0);
}

#[needs_jdk(25..)]
#[test]
fn an_os_thread_keeps_its_jni_env_and_its_thread_object() {
    let program = Program::compile("modern/Carried").native("carried");
    let run = program
        .option("-Djdk.virtualThreadScheduler.parallelism=1")
        .run_like_hotspot()
        .expect_status(0);
    assert_eq!(run.stdout, "true\n".repeat(3) + "true true false\n");
}

#[needs_jdk(21..)]
#[tokio::test]
async fn a_step_follows_a_virtual_thread_across_a_yield() {
    let program = Program::compile("modern/Fibers").arg("1");
    let mut session = program.debug_to("before").await;
    let thread = session.stop().unwrap().thread;
    let depth = session.stack().await.len();
    assert!(session.connection().send(IsVirtual { thread }).await.unwrap());
    while session.step(Step::OVER).await.unwrap().place.unwrap().line != Some(program.line("after"))
    {
    }
    assert_eq!((session.stop().unwrap().thread, session.stack().await.len()), (thread, depth));
    assert_eq!(session.local(0, "number").await.unwrap(), Value::Int(1));
    assert_eq!(session.finish().await, "1\n");
}

#[needs_jdk(25..)]
#[test]
fn virtual_threads_give_their_carrier_up_at_monitors_and_show_in_dumps() {
    for carriers in [1, 4] {
        let program =
            Program::compile("modern/Monitors").vm_option("-XX:CollectEvery=5000").arg("100");
        let program = program
            .option("-esa")
            .option(format!("-Djdk.virtualThreadScheduler.parallelism={carriers}"));
        assert!(program.run_like_hotspot().expect_status(0).stdout.contains("waiting to lock"));
    }
}

#[needs_jdk(21..)]
#[tokio::test]
async fn a_sleeping_virtual_thread_can_be_interrupted_but_not_stopped() {
    let program = Program::compile("modern/Sleeper");
    let mut session = program.debug_to("asleep").await;
    let connection = session.connection().clone();
    let thread = session.static_thread("Sleeper", "sleeper").await;
    let throwable = session.static_object("Sleeper", "REASON").await;
    let refusal = connection.send(Stop { thread, throwable }).await.unwrap_err();
    assert_eq!(refusal.code(), Some(ErrorCode::OPAQUE_FRAME));

    session.break_at(program.spot("ended")).await.unwrap();
    connection.send(Interrupt { thread }).await.unwrap();
    session.run_to_stop().await.unwrap();
    assert!(connection.send(ThreadGroup { thread }).await.unwrap().is_null());
    assert_eq!(session.finish().await, "interrupted\njoined\n");
}

#[needs_jdk(21..)]
#[test]
fn hot_frames_go_on_after_they_have_been_frozen() {
    Program::compile("modern/Thawing").run_like_hotspot().expect_status(0);
    let stressed = Program::compile("modern/Thawing").vm_option("-XX:+CompileEverything");
    stressed.vm_option("-XX:CollectEvery=3000").run_like_hotspot().expect_status(0);
}

fn resumed() -> Program {
    Program::compile("modern/Resumed").vm_option("-XX:+CompileEverything")
}

#[needs_jdk(21..)]
#[test]
fn thawed_frames_go_back_to_compiled_code_after_their_calls() {
    resumed().run_like_hotspot().expect_status(0);
    resumed().vm_option("-XX:DeoptimiseEvery=7").run_like_hotspot().expect_status(0);
    let log = resumed().vm_option("-XX:+PrintCompilation").run().expect_status(0).stderr;
    for method in ["pause", "mix", "round"] {
        assert!(log.contains(&format!("Resumed.{method} (after the call at ")), "{log}");
    }
}

#[needs_jdk(21..)]
#[tokio::test]
async fn a_step_ends_in_a_frame_that_was_compiled_after_it_was_thawed() {
    let program = resumed();
    let mut session = program.debug_to("last").await;
    let depth = session.stack().await.len();
    let place = session.step(Step::OUT).await.unwrap().place.unwrap();
    assert_eq!(place.line, Some(program.line("marking")));
    assert_eq!(session.stack().await.len(), depth - 1);
    assert_eq!(session.local(0, "round").await.unwrap(), Value::Int(300));
    assert!(session.finish().await.ends_with(" 1\n"));
}

#[track_caller]
fn expect_cheap_multitude(way: &str) {
    let run = Program::compile("modern/Multitude").option("-Xmx128m").arg("70000").arg(way).run();
    let output = run.expect_status(0).stdout;
    let figures: Vec<u32> = output.split_whitespace().map(|each| each.parse().unwrap()).collect();
    let [sum, bytes_each, mappings] = figures[..] else { panic!("{output}") };
    assert_eq!(sum, 1400 * 2000 + 68_600);
    // There are more threads than Linux allows mappings, and a stack would take a page at least.
    assert!(bytes_each < 4096 && mappings < 1000, "{output}");
}

#[needs_jdk(21..)]
#[test]
fn a_parked_virtual_thread_takes_no_mapping_and_less_than_a_page() {
    expect_cheap_multitude("park");
}

#[needs_jdk(25..)]
#[test]
fn so_does_one_that_waits_for_a_monitor() {
    expect_cheap_multitude("wait");
}

#[needs_jdk(25..)]
#[test]
fn a_wakeup_is_not_lost_to_a_thread_that_cannot_get_a_carrier() {
    let program = Program::compile("modern/Starved")
        .option("-Djdk.virtualThreadScheduler.parallelism=1")
        .option("-Djdk.virtualThreadScheduler.maxPoolSize=1");
    assert_eq!(program.run_and_replay().expect_status(0).stdout, "both went on\n");
}
