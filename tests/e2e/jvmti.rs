//! Native agents and Java agents.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use fathom_test_jdk::needs_jdk;
use tempfile::TempDir;

use crate::jni::dive;
use crate::support::{
    JDK, JDK_FEATURE, Jdb, Program, TIMEOUT, c_library, jdk_tool, listening_port, run, vm,
};

const NATIVE_ACCESS: &str = "--enable-native-access=ALL-UNNAMED";

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn survey() -> Program {
    let library = c_library(&in_repository("tests/native/survey.c"));
    Program::compile("agents/Survey")
        .not_replayable()
        .option(format!("-agentpath:{}=changed", library.display()))
        .option(NATIVE_ACCESS)
        .option("-Dsurvey=given")
        .option("-Xmx64m")
}

#[test]
fn functions_and_events_do_what_hotspots_do() {
    let output =
        survey().option("-Xint").option("-Xlog:disable").run_like_hotspot().expect_status(0).stdout;
    assert!(output.ends_with("every counted event came\ndeath in phase 4\nunload\n"), "{output}");
}

#[test]
fn compiled_frames_answer_as_interpreted_ones_do() {
    let [interpreted, compiled] = ["-Xint", "-XX:+CompileEverything"]
        .map(|tier| survey().vm_option(tier).run().expect_status(0));
    assert_eq!(compiled.stdout, interpreted.stdout);
}

fn profile(scenario: &str) -> Program {
    let library = c_library(&in_repository("tests/native/profiler.c"));
    let option = format!("-agentpath:{}", library.display());
    Program::compile("agents/Profiled")
        .not_replayable()
        .option(option)
        .option(NATIVE_ACCESS)
        .arg(scenario)
}

#[test]
fn machine_code_is_announced_and_replayed() {
    assert_eq!(profile("compiled").run_like_hotspot().expect_status(0).stdout, "replayed true\n");
}

#[test]
fn allocations_are_sampled_by_their_bytes() {
    assert_eq!(
        profile("sampled").run_like_hotspot().expect_status(0).stdout,
        "103 0\ntrue true\n0\n"
    );
}

#[test]
fn sampling_reaches_code_that_is_compiled_already() {
    let program = profile("sampledLate").vm_option("-XX:+CompileEverything");
    assert_eq!(program.run_like_hotspot().expect_status(0).stdout, "true\n");
}

#[test]
fn objects_that_no_bytecode_makes_are_reported() {
    let expected = "bytecodes 0\nothers 5\n";
    assert_eq!(profile("direct").run_like_hotspot().expect_status(0).stdout, expected);
    assert_eq!(
        profile("direct").vm_option("-XX:+CompileEverything").run().expect_status(0).stdout,
        expected
    );
}

#[test]
fn a_callback_for_freed_objects_may_wait_for_a_raw_monitor() {
    assert_eq!(profile("freed").run_like_hotspot().expect_status(0).stdout, "all freed\n");
}

#[test]
fn sampled_stacks_and_states_are_of_one_moment() {
    assert_eq!(profile("stacks").run_like_hotspot().expect_status(0).stdout, "0 misfits\n");
}

#[test]
fn threads_take_turns_to_retransform_a_class_and_a_hook_may_start_again() {
    assert_eq!(
        profile("retransformed").run_like_hotspot().expect_status(0).stdout,
        "0 overlaps in 202\n"
    );
}

#[test]
fn a_frame_pops_once_however_often_it_is_asked_for() {
    assert!(profile("popped").run_like_hotspot().expect_status(0).stdout.starts_with("2 pops\n"));
}

fn corners(scenario: &str) -> Program {
    let library = c_library(&in_repository("tests/native/corners.c"));
    let option = format!("-agentpath:{}", library.display());
    Program::compile("agents/Corners")
        .not_replayable()
        .option(option)
        .option(NATIVE_ACCESS)
        .arg(scenario)
}

#[test]
fn an_id_of_the_wrong_kind_gets_the_error_that_the_specification_names() {
    assert_eq!(corners("kinds").run().expect_status(0).stdout, "done\n");
}

#[test]
fn the_ids_of_an_unloaded_class_are_invalid() {
    assert_eq!(corners("unloaded").run().expect_status(0).stdout, "null\n");
}

#[test]
fn a_callback_may_ask_for_the_later_events_of_its_own_instruction() {
    let expected = "entry\nbreakpoint 0\nstep 3\nbreakpoint 3\n";
    assert_eq!(corners("colocated").run_like_hotspot().expect_status(0).stdout, expected);
}

#[test]
fn heap_walks_clear_no_weak_reference_and_free_no_tag() {
    assert_eq!(corners("walks").run_like_hotspot().expect_status(0).stdout, "2 true\n");
}

#[test]
fn reference_walks_go_through_constant_pools() {
    assert_ne!(corners("constants").run_like_hotspot().expect_status(0).stdout, "0\n");
}

#[needs_jdk(17)]
#[test]
fn agents_and_thread_suspend_share_one_suspension() {
    assert_eq!(corners("suspended").run_like_hotspot().expect_status(0).stdout, "suspended 1\n");
}

#[test]
fn a_redefinition_may_give_a_native_method_a_body_and_take_it_away() {
    let expected = "100000\n0 200000 false\n0 100000 true\n";
    assert_eq!(corners("natives").run_like_hotspot().expect_status(0).stdout, expected);
    assert_eq!(
        corners("natives").vm_option("-XX:+CompileEverything").run().expect_status(0).stdout,
        expected
    );
}

fn strands(scenario: &str) -> Program {
    let library = c_library(&in_repository("tests/native/strands.c"));
    let option = format!("-agentpath:{}", library.display());
    let program =
        Program::compile("agents/Strands").not_replayable().option(option).option(NATIVE_ACCESS);
    // On JDK 21, each one that holds a monitor keeps a carrier.
    program.option("-Djdk.virtualThreadScheduler.parallelism=4").arg(scenario)
}

#[needs_jdk(21..)]
#[test]
fn virtual_threads_are_announced_and_described_as_on_hotspot() {
    // JDK 21 cannot clear the first two requests for a frame's pop.
    let pops = if *JDK_FEATURE < 25 { 2 } else { 1 };
    let output = strands("events").run_like_hotspot().expect_status(0).stdout;
    assert!(output.ends_with(&format!("\n2 33{pops}\n")));
}

#[needs_jdk(21..)]
#[test]
fn suspending_all_virtual_threads_covers_those_that_start_later() {
    // HotSpot 21 calls a suspended thread both parked and runnable, which the specification rules out.
    let program = strands("suspension");
    let run = if *JDK_FEATURE < 25 { program.run() } else { program.run_like_hotspot() };
    assert_eq!(run.expect_status(0).stdout, "10 0\n291 100291\nresuming\nlate\n0 291\n");
}

#[needs_jdk(21..)]
#[test]
fn a_virtual_thread_is_alive_before_its_first_run() {
    let program = strands("queued");
    let run = if *JDK_FEATURE < 25 { program.run() } else { program.run_like_hotspot() };
    let output = run.expect_status(0).stdout;
    assert!(output.contains("): 14\n100005\n0 5 100005\n0 5\n"), "{output}");
    assert!(output.ends_with("resuming\nkept\n0 10\n") && !output.contains(": 15"), "{output}");
}

#[test]
fn the_survey_calls_every_function_of_jvmti_17() {
    let page = fs::read_to_string(in_repository("docs/jvmti-support.md")).unwrap();
    let source = fs::read_to_string(in_repository("tests/native/survey.c")).unwrap();
    let functions = page.split_once("| Event |").unwrap().0.lines();
    let names = functions.filter_map(|row| row.strip_prefix("| `")?.split('`').next());
    let is_called =
        |name: &&str| [",", ")"].iter().any(|end| source.contains(&format!("({name}{end}")));
    let missing: Vec<_> = names.filter(|name| !is_called(name)).collect();
    assert_eq!(
        missing,
        ["ClearAllFramePops", "SuspendAllVirtualThreads", "ResumeAllVirtualThreads"]
    );
}

#[test]
fn stale_and_made_up_ids_get_the_errors_that_the_specification_names() {
    let output = survey().arg("made-up").run().expect_status(0).stdout;
    let codes: Vec<_> =
        output.lines().filter_map(|line| Some(line.rsplit_once("): ")?.1)).collect();
    assert_eq!(
        codes,
        ["112", "21", "20", "10", "10", "10", "23", "25", "50", "98", "116"],
        "{output}"
    );
}

#[test]
fn a_quit_signal_asks_agents_for_their_data() {
    assert!(survey().arg("dump").run().expect_status(0).stdout.contains("Full thread dump"));
}

fn example_library() -> PathBuf {
    c_library(&in_repository("examples/agents/exceptions.c"))
}

#[test]
fn the_example_in_c_reports_exceptions() {
    let option = format!("-agentpath:{}=java/lang/Math", example_library().display());
    let program = Program::compile("examples/Calls").not_replayable().option(option);
    let run = program.run_like_hotspot().expect_status(0);
    assert!(run.stderr.contains("Exception; in multiplyExact at depth 4"), "{}", run.stderr);
}

#[test]
fn the_example_in_rust_reports_classes() {
    let folder = TempDir::new().unwrap();
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "--crate-type=cdylib", "-Dwarnings", "--out-dir"]);
    rustc.arg(folder.path()).arg(in_repository("examples/agents/classes.rs"));
    run(rustc).expect_status(0);
    let option = format!("-agentpath:{}/libclasses.so=Calls", folder.path().display());
    let program = Program::compile("examples/Calls").not_replayable().option(option);
    let run = program.run_like_hotspot().expect_status(0);
    assert_eq!(run.stderr, "prepared Calls\n");
}

#[test]
fn an_agent_that_cannot_start_ends_the_vm_with_the_reason() {
    let cases = [
        ("-agentlib:nowhere".to_owned(), "Could not load the agent library nowhere: libnowhere.so"),
        ("-agentlib:zip".to_owned(), "zip has no function Agent_OnLoad"),
        (format!("-agentpath:{}", example_library().display()), "Agent_OnLoad returned -6"),
        ("-javaagent:/no/such.jar".to_owned(), "/no/such.jar"),
    ];
    for (option, reason) in cases {
        let mut command = vm();
        command.args([&option, "-version"]);
        let stderr = run(command).expect_status(1).stderr;
        assert!(stderr.contains(reason), "{option}: {stderr}");
    }
}

const INSTRUMENTED: &str = "transformed\nhit\nhit\nspoilt\nhit\nhit\nrestored\n";

/// The program, and a folder with its `agent.jar`.
pub fn instrumented() -> (Program, TempDir) {
    let program = Program::compile("agents/Instrumented");
    let folder = TempDir::new().unwrap();
    let manifest = "Premain-Class: Instrumented\nAgent-Class: Instrumented\n\
                    Can-Retransform-Classes: true\nBoot-Class-Path: boot.jar\n";
    fs::write(folder.path().join("manifest"), manifest).unwrap();
    let jars = [
        (&["cfm", "agent.jar", "manifest"][..], "Instrumented.class"),
        (&["cf", "boot.jar"], "Instrumented$Probe.class"),
    ];
    for (words, class) in jars {
        let mut jar = jdk_tool("jar");
        jar.current_dir(&folder).args(words).arg("-C").arg(program.classes()).arg(class);
        run(jar).expect_status(0);
    }
    (program.option("-Xshare:off"), folder)
}

pub fn java_agent(folder: &TempDir) -> String {
    format!("-javaagent:{}/agent.jar=early", folder.path().display())
}

#[test]
fn a_java_agent_retransforms_the_jdk_and_a_bad_class_leaves_the_old_one() {
    let (program, folder) = instrumented();
    let run = program.option(java_agent(&folder)).run_like_hotspot().expect_status(0);
    assert_eq!(run.stdout, format!("started with early\n{INSTRUMENTED}"));
}

#[test]
fn a_program_attaches_a_java_agent_to_itself() {
    let (program, folder) = instrumented();
    let program =
        program.option("-Djdk.attach.allowAttachSelf").arg(folder.path().join("agent.jar"));
    assert_eq!(program.run().expect_status(0).stdout, format!("started with late\n{INSTRUMENTED}"));
}

#[tokio::test]
async fn jcmd_loads_a_native_agent() {
    let process = Program::compile("agents/Throwing").spawn().await;
    let pid = process.wait_for_output(TIMEOUT, |output| {
        Some(output.stdout_text().split_once('\n')?.0.to_owned())
    });
    let mut jcmd = jdk_tool("jcmd");
    jcmd.arg(format!("-J-Dsun.tools.attach.attachTimeout={}", TIMEOUT.as_millis()));
    jcmd.arg(pid.await.unwrap()).arg("JVMTI.agent_load").arg(example_library()).arg("Throwing");
    assert!(run(jcmd).expect_status(0).stdout.ends_with("return code: 0\n"));
    let report = "Ljava/lang/IllegalStateException; in main at depth 1";
    let is_reported = process
        .wait_for_output(TIMEOUT, |output| output.stderr_text().contains(report).then_some(()));
    is_reported.await.unwrap();
    process.kill().await;
}

#[tokio::test]
async fn a_native_agent_a_java_agent_and_a_debugger_share_a_run() {
    let (program, folder) = instrumented();
    let native = format!("-agentpath:{}=sun/instrument", example_library().display());
    let mut session =
        program.option(java_agent(&folder)).option(native).debug_to("transformed").await;
    let stdout = session.finish().await;
    let stderr = session.process().unwrap().output().stderr_text();
    assert_eq!(stdout, format!("started with early\n{INSTRUMENTED}"));
    assert!(stderr.contains("ClassFormatError; in retransformClasses"), "{stderr}");
}

#[tokio::test]
async fn the_jdks_own_debug_agent_stops_below_c_invokes_pops_and_steps_out() {
    let options = "transport=dt_socket,server=y,address=127.0.0.1:0";
    let program = dive().option(format!("-agentpath:{}/lib/libjdwp.so={options}", JDK.display()));
    let at = |method: &str, mark: &str| format!("Dive.{method}(), line={} ", program.line(mark));
    let process = program.spawn().await;
    let mut jdb = Jdb::attach(&listening_port(&process).await).await;

    jdb.ask("stop in Dive.callback", "Deferring breakpoint").await;
    jdb.ask("cont", &at("callback", "callback")).await;
    jdb.ask("clear Dive.callback", "Removed").await;
    jdb.ask("step", &at("twice", "twice")).await;
    jdb.ask("print this.inC(1)", "= 103").await;
    jdb.ask("pop", "").await;
    jdb.ask("where", "[2] Dive.inC (native method)").await;
    jdb.ask("step up", &at("main", "enter C")).await;
    jdb.finish().await;
    assert!(process.ended().await.expect_status(0).stdout.contains("result 141\n"));
}
