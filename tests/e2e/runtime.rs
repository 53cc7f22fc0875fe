//! What the JDK's class library needs of the VM, beside HotSpot.

use fathom_debugger::Output;

use crate::support::{Program, TIMEOUT};

fn program(name: &str) -> Program {
    Program::compile(&format!("runtime/{name}"))
}

#[test]
fn reflection_describes_and_calls() {
    program("Reflection").run_like_hotspot().expect_status(0);
}

#[test]
fn a_full_collection_may_come_when_eden_is_brimful() {
    program("Brimful").option("-Xmx4m").run_like_hotspot().expect_status(0);
}

#[test]
fn an_array_that_c_uses_again_and_again_ends_up_pinned() {
    let run = program("Sipping").vm_option("-verbose:gc").run().expect_status(0);
    assert!(run.stdout.ends_with("true\n"), "{}", run.stdout);
    // An array is old after its second collection.
    assert!(
        (1..=2).contains(&run.stdout.matches("(GCLocker Initiated GC)").count()),
        "{}",
        run.stdout
    );
}

#[test]
fn method_handles_link_and_call() {
    program("Handles").run_like_hotspot().expect_status(0);
}

#[test]
fn traces_and_walkers_show_the_same_frames() {
    program("Stacks").run_like_hotspot().expect_status(1);
}

#[test]
fn loaders_define_refuse_and_unload_classes() {
    program("Loaders")
        .option("-ea")
        .option("-da:Loaders$Guest")
        .run_like_hotspot()
        .expect_status(0);
}

#[test]
fn threads_block_wake_and_end() {
    program("Threads").run_like_hotspot().expect_status(0);
}

#[test]
fn references_are_cleared_in_order() {
    program("References").run_like_hotspot().expect_status(0);
}

#[test]
fn a_program_survives_a_full_heap_and_a_full_stack() {
    program("Exhaustion").option("-Xmx24m").run_like_hotspot().expect_status(0);
}

#[test]
fn signals_reach_handlers_and_shutdown_hooks() {
    program("Signals").run_like_hotspot().expect_status(143);
}

#[test]
fn child_processes_run_and_end() {
    program("Children").run_like_hotspot().expect_status(7);
}

#[test]
fn management_beans_find_deadlocks_and_count() {
    program("Management").run_like_hotspot().expect_status(0);
}

#[test]
fn management_beans_measure_and_notify() {
    let program = program("Monitoring").option("-XX:+UseG1GC").option("-Xms32m").option("-Xmx64m");
    program.run_like_hotspot().expect_status(0);
}

/// An `OutOfMemoryError` says that no more memory could be made available (JVMS 6.3).
#[test]
fn a_full_heap_waits_for_finalisers_that_lag() {
    assert_eq!(
        program("Finalised").option("-Xmx16m").run_and_replay().expect_status(0).stdout,
        "survived\n"
    );
}

#[test]
fn a_finaliser_can_allocate_while_a_full_heap_waits_for_it() {
    let run = program("HungryFinaliser").option("-Xmx16m").run_and_replay().expect_status(0);
    assert_eq!(run.stdout, "survived\n");
}

#[test]
fn live_frames_show_locals_operands_and_monitors() {
    let program = program("LiveFrames").option("--add-opens=java.base/java.lang=ALL-UNNAMED");
    program.run_like_hotspot().expect_status(0);
}

#[tokio::test]
async fn sigquit_prints_stacks_and_held_monitors() {
    let process = program("Dumped").spawn().await;
    let whole = |output: &Output| {
        Some(output.stdout_text()).filter(|text| text.contains("\"Signal Dispatcher\""))
    };
    let dump = process.wait_for_output(TIMEOUT, whole).await.unwrap();
    let after_main = dump.lines().skip_while(|line| !line.starts_with("\tat Dumped.main(")).nth(1);
    let is_held =
        |line: &str| line.starts_with("\t- locked <") && line.ends_with("(a [Ljava.lang.String;)");
    assert!(after_main.is_some_and(is_held), "{dump}");
    process.kill().await;
}

#[test]
fn an_array_class_is_whole_before_another_thread_finds_it() {
    let program = Program::compile("runtime/FirstUse").vm_option("-XX:+CompileEverything");
    program.run_like_hotspot().expect_status(0);
}

#[test]
fn array_copies_tear_no_element() {
    assert_eq!(
        Program::compile("runtime/Tearing").run_and_replay().expect_status(0).stdout,
        "1: 0 torn\n3: 0 torn\n9: 0 torn\n5000: 0 torn\n"
    );
}

#[test]
fn a_full_heap_takes_little_more_memory_than_its_limit() {
    for size in ["24", "2000", "400000"] {
        let program = Program::compile("runtime/Footprint").option("-Xmx128m").arg(size);
        let percent: u32 = program.run().expect_status(0).stdout.trim().parse().unwrap();
        assert!((66..=110).contains(&percent), "{percent}% with arrays of {size} bytes");
    }
}
