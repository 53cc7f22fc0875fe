//! What a debugger on the JDK's JDI is told, beside HotSpot, and that its commands harm nothing.

use std::fs;

use fathom_classfile::{Checks, ClassFile};
use fathom_test_jdk::needs_jdk;
use tempfile::TempDir;

use crate::modern::mounted;
use crate::support::{Program, Running, jdk_tool, listening_port, run, spawn};

fn observe(port: &str, scenario: &str) -> String {
    let mut observer = jdk_tool("java");
    observer.args(Program::compile("debug/Observer").java_arguments()).args([port, scenario]);
    run(observer).expect_status(0).stdout
}

/// The observer leaves the program running, and it then ends by itself.
async fn observe_to_end(process: Running, port: &str, scenario: &str) -> String {
    let seen = observe(port, scenario);
    process.ended().await.expect_status(0);
    seen
}

async fn on_fathom(program: &Program, scenario: &str) -> String {
    let (process, port) = program.listen().await;
    observe_to_end(process, &port, scenario).await
}

async fn like_hotspot(program: Program, scenario: &str) -> String {
    let program = program.arg(scenario);
    let mut hotspot = jdk_tool("java");
    hotspot.arg("-agentlib:jdwp=transport=dt_socket,server=y,address=127.0.0.1:0");
    hotspot.args(program.java_arguments());
    let hotspot = spawn(hotspot).await;
    let port = listening_port(&hotspot).await;
    let expected = observe_to_end(hotspot, &port, scenario).await;
    let actual = on_fathom(&program, scenario).await;
    assert_eq!(actual.lines().collect::<Vec<_>>(), expected.lines().collect::<Vec<_>>());
    actual
}

fn bystander() -> Program {
    Program::compile("debug/Bystander")
}

#[tokio::test]
async fn each_loader_has_its_unnamed_module_and_the_program_sees_the_core_types() {
    let seen = like_hotspot(bystander(), "loaders").await;
    assert!(seen.contains("PlatformClassLoader") && seen.ends_with("group true\n"), "{seen}");
}

#[tokio::test]
async fn the_results_of_invokes_do_not_fill_the_heap() {
    assert_eq!(like_hotspot(bystander().option("-Xmx48m"), "results").await, "done\n");
}

#[tokio::test]
async fn a_suspensions_pins_give_way_before_soft_references_and_disabled_objects() {
    let program = bystander().option("-Xmx48m").arg("pinnedResults");
    assert_eq!(on_fathom(&program, "pinnedResults").await, "true false\n");
}

#[tokio::test]
async fn an_array_that_does_not_fit_is_the_debuggers_failure_and_not_the_programs() {
    let program =
        bystander().option("-Xmx48m").option("-XX:+ExitOnOutOfMemoryError").arg("tooLarge");
    assert_eq!(on_fathom(&program, "tooLarge").await, "boolean\n");
}

#[tokio::test]
async fn a_redefinition_needs_no_lock_of_the_programs() {
    assert_eq!(like_hotspot(bystander(), "redefinition").await, "redefined\n");
}

#[tokio::test]
async fn heap_queries_find_what_is_weakly_reachable_and_leave_it() {
    assert_eq!(like_hotspot(bystander(), "queries").await, "2 2\n1\ntrue\n");
}

#[tokio::test]
async fn the_end_of_a_wait_is_reported_before_the_monitor_is_taken_again() {
    assert_eq!(like_hotspot(bystander(), "waits").await, "waiter false main []\nwaiter\n");
}

#[tokio::test]
async fn a_watchpoints_count_leaves_out_writes_through_null() {
    let program = bystander().vm_option("-XX:+CompileEverything");
    assert_eq!(like_hotspot(program, "counts").await, "4999\n");
}

#[needs_jdk(17)]
#[tokio::test]
async fn a_thread_that_the_program_has_suspended_shows_so() {
    assert_eq!(like_hotspot(bystander(), "suspended").await, "true 0\n");
}

/// Adds a source map to a class whose first attribute is its source file's name.
fn with_source_map(mut bytes: Vec<u8>, map: &str) -> Vec<u8> {
    let (name, source) = {
        let file = ClassFile::parse(&bytes, Checks::Full).unwrap();
        let index = |text| (1..=u16::MAX).find(|&at| file.pool.utf8(at) == Some(text)).unwrap();
        let source = [index("SourceFile"), 0, 2, index("Bystander.java")].map(u16::to_be_bytes);
        (index("SourceDebugExtension"), source.concat())
    };
    let first_attribute = bytes.windows(source.len()).rposition(|part| part == source).unwrap();
    bytes[first_attribute - 1] += 1;
    bytes.extend(name.to_be_bytes());
    bytes.extend((map.len() as u32).to_be_bytes());
    bytes.extend(map.as_bytes());
    bytes
}

#[tokio::test]
async fn lines_that_a_source_map_leaves_out_belong_to_their_neighbours() {
    let program = bystander();
    let folder = TempDir::new().unwrap();
    let [one, two, three] = [1, 2, 4].map(|offset| program.line("page") + offset);
    let map = format!("SMAP\nB.java\nT\n*S T\n*F\n1 b.t\n*L\n1#1:{one}\n2:{two}\n3:{three}\n*E\n");
    let bytes = fs::read(program.classes().join("Bystander.class")).unwrap();
    fs::write(folder.path().join("Bystander.class"), with_source_map(bytes, &map)).unwrap();
    let path = format!("{}:{}", folder.path().display(), program.classes().display());
    assert_eq!(
        like_hotspot(program.option("-cp").option(path), "mappedLines").await,
        "[1, 2, 3]\n"
    );
}

#[needs_jdk(21..)]
#[tokio::test]
async fn virtual_threads_and_their_carriers_have_hotspots_states_frames_and_monitors() {
    let seen = like_hotspot(mounted(), "virtualThreads").await;
    assert!(
        seen.contains("queued 1 true 1 none [] 0 []\n") && seen.contains("carrier 4"),
        "{seen}"
    );
}

#[needs_jdk(21..)]
#[tokio::test]
async fn no_event_comes_from_a_frame_that_is_not_shown() {
    assert_eq!(on_fathom(&mounted().arg("yielding"), "yielding").await, "0\n");
}
