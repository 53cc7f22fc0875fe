//! How programs are started and how they end, and what a command that cannot work is told.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::support::{Ended, FATHOM, JDK, Program, jdk_tool, run, vm};

fn life() -> Program {
    Program::compile("launcher/Life")
}

/// A folder with `Life.class` in it.
fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(life().classes().join("Life.class"), folder.path().join("Life.class")).unwrap();
    folder
}

fn make_jar(folder: &Path, arguments: &[&str]) -> PathBuf {
    let mut jar = jdk_tool("jar");
    jar.current_dir(folder).args(["--create", "--file", "life.jar"]).args(arguments);
    run(jar).expect_status(0);
    folder.join("life.jar")
}

/// Runs a command line in `folder`, and asserts that HotSpot does the same with it.
#[track_caller]
fn like_hotspot(folder: &Path, arguments: &[&str]) -> Ended {
    let [expected, actual] = [jdk_tool("java"), vm()].map(|mut command| {
        command.current_dir(folder).args(arguments);
        run(command)
    });
    assert_eq!(actual, expected);
    actual
}

#[track_caller]
fn expect_refusal(run: Ended, words: &str) {
    let run = run.expect_status(1);
    assert!(run.stderr.contains(words) && !run.stderr.contains("panicked"), "{}", run.stderr);
}

#[test]
fn main_gets_its_arguments_properties_and_assertions() {
    let program = life().option("-Dcolour=green").option("-ea").arg("two words").arg("");
    assert!(
        program.run_like_hotspot().expect_status(0).stdout.starts_with("[two words, ] green\n")
    );
}

#[test]
fn the_status_and_the_hooks_follow_the_way_that_a_program_ends() {
    for (way, status, output) in [
        ("throw", 1, "hook\n"),
        ("exit", 3, "hook\n"),
        ("halt", 4, ""),
        ("outlive", 0, "main is TERMINATED\nhook\n"),
    ] {
        assert_eq!(life().arg(way).run_like_hotspot().expect_status(status).stdout, output);
    }
}

#[test]
fn a_jar_runs_and_can_be_put_on_the_boot_class_path() {
    let folder = folder();
    make_jar(folder.path(), &["--main-class", "Life", "Life.class"]);
    like_hotspot(folder.path(), &["-jar", "life.jar", "exit"]).expect_status(3);
    let run = like_hotspot(folder.path(), &["-Xbootclasspath/a:life.jar", "Life", "describe"]);
    assert!(run.expect_status(0).stdout.contains("\nboot\n"));
}

#[test]
fn a_source_file_runs() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/java/launcher");
    like_hotspot(&folder, &["Life.java", "exit"]).expect_status(3);
}

#[test]
fn a_module_runs_and_a_missing_one_is_named() {
    let folder = tempfile::tempdir().unwrap();
    like_hotspot(folder.path(), &["-m", "jdk.jartool/sun.tools.jar.Main", "--version"])
        .expect_status(0);
    let run = like_hotspot(folder.path(), &["-m", "no.such/Main"]).expect_status(1);
    assert!(run.stdout.contains("Module no.such not found"));
}

#[test]
fn a_main_class_that_is_missing_or_has_no_main_is_refused() {
    let folder = folder();
    expect_refusal(
        like_hotspot(folder.path(), &["Missing"]),
        "Could not find or load main class Missing",
    );
    expect_refusal(like_hotspot(folder.path(), &["java.lang.String"]), "Main method not found");
    fs::rename(folder.path().join("Life.class"), folder.path().join("Other.class")).unwrap();
    expect_refusal(like_hotspot(folder.path(), &["Other"]), "wrong name");
}

#[test]
fn a_damaged_class_file_is_refused() {
    let folder = folder();
    let path = folder.path().join("Life.class");
    let whole = fs::read(&path).unwrap();
    let too_new = [&whole[..7], &[99], &whole[8..]].concat();
    for (bytes, words) in [
        (&whole[..whole.len() / 2], "Truncated class file"),
        (b"not a class file", "Incompatible magic value"),
        (&too_new, "class file version 99.0"),
    ] {
        fs::write(&path, bytes).unwrap();
        expect_refusal(like_hotspot(folder.path(), &["Life"]), words);
    }
}

#[test]
fn a_jar_that_is_missing_damaged_or_has_no_main_class_is_refused() {
    let folder = folder();
    let launch = || like_hotspot(folder.path(), &["-jar", "life.jar"]);
    expect_refusal(launch(), "Unable to access jarfile life.jar");
    let jar = make_jar(folder.path(), &["Life.class"]);
    expect_refusal(launch(), "no main manifest attribute");
    fs::write(&jar, &fs::read(&jar).unwrap()[..200]).unwrap();
    expect_refusal(launch(), "Invalid or corrupt jarfile life.jar");
}

#[test]
fn a_jdk_that_is_missing_or_unsupported_is_refused() {
    let home = tempfile::tempdir().unwrap();
    let launch = |java_home: &Path| {
        let mut command = vm();
        command.env("JAVA_HOME", java_home).env("PATH", home.path()).arg("Life");
        run(command)
    };
    expect_refusal(launch(Path::new("")), "No JDK was found");
    expect_refusal(launch(home.path()), "is not a usable JDK");
    fs::write(home.path().join("release"), "JAVA_VERSION=\"11.0.2\"\n").unwrap();
    expect_refusal(launch(home.path()), "is version 11.0.2");
}

#[test]
fn options_that_cannot_be_met_are_refused() {
    for (option, words) in [
        ("-Xmx4096t", "The maximum heap is too large"),
        ("-Xmx1m", "Too small maximum heap"),
        ("-XX:+VerifyDeph", "Did you mean '-XX:+VerifyDepth'?"),
        ("-agentpath:/no/such.so", "/no/such.so"),
        (
            "-Djava.system.class.loader=Missing",
            "Caused by: java.lang.ClassNotFoundException: Missing",
        ),
    ] {
        expect_refusal(life().vm_option(option).arg("exit").run(), words);
    }
}

#[test]
fn the_default_heap_fits_a_limited_address_space() {
    let mut shell = Command::new("sh");
    shell.args(["-c", "ulimit -v 3000000 && exec \"$@\"", "sh", FATHOM, "-cp"]);
    shell.arg(life().classes()).args(["Life", "exit"]);
    run(shell).expect_status(3);
}

#[test]
fn the_version_names_the_jdk_and_fathom() {
    let mut command = vm();
    command.arg("--version");
    let output = run(command).expect_status(0).stdout;
    let release = fs::read_to_string(JDK.join("release")).unwrap();
    // The file leaves out a suffix such as `-internal`.
    let version = output.split([' ', '-']).nth(1).unwrap();
    assert!(release.contains(&format!("JAVA_VERSION=\"{version}\"")), "{output}");
    assert!(output.contains("\nFathom 64-Bit VM"), "{output}");
}

#[test]
fn hotspots_flags_change_what_they_change_there() {
    for (flags, status) in [
        ("MaxHeapSize=64m MaxJavaStackTraceDepth=10 +DisableExplicitGC +ExitOnOutOfMemoryError", 3),
        (
            "MaxRAM=1g MaxRAMPercentage=50 MaxJavaStackTraceDepth=0 -ShowCodeDetailsInExceptionMessages",
            0,
        ),
        ("MaxRAM=1g -StackTraceInThrowable", 0),
    ] {
        // With G1, HotSpot tells a program the whole of its heap's size.
        let flags = flags.split(' ').chain(["+UseG1GC", "ActiveProcessorCount=7"]);
        let tuned = Program::compile("launcher/Tuned");
        flags
            .fold(tuned, |tuned, flag| tuned.option(format!("-XX:{flag}")))
            .run_like_hotspot()
            .expect_status(status);
    }
}

#[test]
fn the_final_flags_show_the_heaps_size_in_hotspots_columns() {
    let [expected, actual] = [jdk_tool("java"), vm()].map(|mut command| {
        command.args(["-Xmx64m", "-XX:+PrintFlagsFinal", "-version"]);
        let table = run(command).expect_status(0).stdout;
        let line = table.lines().find(|line| line.contains(" MaxHeapSize ")).unwrap();
        line.split_whitespace().skip(1).collect::<Vec<_>>().join(" ")
    });
    assert_eq!(actual, expected);
}
