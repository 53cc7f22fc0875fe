//! What has been unloaded or redefined gives its memory back, and stale ids stay safe.

use std::fs;
use std::path::Path;

use crate::support::{Program, c_library, jdk_tool, run};

/// Far less than a class file with its metadata takes, which is over 6 KiB here.
const MOST_BYTES_LEFT_BY_EACH: u32 = 1000;

fn churn(program: Program, way: &str, count: u32) -> u32 {
    let program = program.option("-Xmx32m").arg(way).arg(count.to_string());
    let output = program.run().expect_status(0).stdout;
    let (result, bytes) = output.trim().split_once('\n').unwrap();
    let mut hotspot = jdk_tool("java");
    hotspot.args(program.java_arguments());
    assert_eq!(run(hotspot).expect_status(0).stdout.lines().next(), Some(result), "{way}");
    bytes.parse().unwrap()
}

#[test]
fn dead_classes_leave_no_memory_behind() {
    for way in ["loaders", "hidden", "proxies", "refused"] {
        let bytes = churn(Program::compile("runtime/Churn"), way, 6000);
        assert!(bytes < MOST_BYTES_LEFT_BY_EACH, "{way}: {bytes} bytes each");
    }
}

#[test]
fn the_static_fields_of_dead_classes_do_not_pile_up_in_a_large_heap() {
    let run =
        Program::compile("runtime/Plugins").option("-Xmx4g").run_and_replay().expect_status(0);
    let mebibytes: u32 = run.stdout.trim().parse().unwrap();
    assert!(mebibytes < 600, "{mebibytes} MiB");
}

#[test]
fn classes_are_unloaded_under_running_compiled_code_that_has_inlined_them() {
    for way in ["loaders", "hidden"] {
        let program = Program::compile("runtime/Churn").vm_option("-XX:+CompileEverything");
        let program = program.vm_option("-XX:+VerifyDepth").vm_option("-XX:CollectEvery=300");
        churn(program, way, 100);
    }
}

#[test]
fn replaced_versions_are_freed_unless_a_stack_trace_holds_them() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("manifest"), "Premain-Class: Churn\nCan-Redefine-Classes: true\n")
        .unwrap();
    let mut jar = jdk_tool("jar");
    jar.current_dir(&folder).args(["cfm", "agent.jar", "manifest"]);
    run(jar).expect_status(0);
    let agent = format!("-javaagent:{}/agent.jar", folder.path().display());
    let program = Program::compile("runtime/Churn").option(agent).option("-Xmx32m");
    let output = program.arg("versions").arg("4000").run().expect_status(0).stdout;
    let (result, bytes) = output.trim().split_once('\n').unwrap();
    let line = Program::compile("runtime/Churn").line("fails");
    assert!(result.ends_with(&format!(" Churn$Part.failure(Churn.java:{line})")), "{result}");
    assert!(bytes.parse::<u32>().unwrap() < MOST_BYTES_LEFT_BY_EACH, "{bytes} bytes each");
}

fn stale() -> Program {
    let library = c_library(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/native/stale.c"));
    Program::compile("agents/Stale")
        .option(format!("-agentpath:{}", library.display()))
        .option("--enable-native-access=ALL-UNNAMED")
}

#[test]
fn jvmti_refuses_the_ids_of_an_unloaded_class_though_its_memory_is_reused() {
    // JVMTI_ERROR_INVALID_METHODID and JVMTI_ERROR_INVALID_FIELDID.
    assert_eq!(stale().run().expect_status(0).stdout, "0 0\n[23 25]\n");
}

#[test]
fn jni_throws_for_the_id_of_an_unloaded_class() {
    let run = stale().arg("call").run().expect_status(1);
    assert!(run.stderr.contains("the jmethodID of a class that has been unloaded"), "{run:?}");
}
