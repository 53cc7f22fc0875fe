//! `-Xlog` and `-verbose`.

use std::fs;

use tempfile::TempDir;

use crate::support::{Program, expect_in_order};

fn eventful() -> Program {
    Program::compile("operations/Eventful")
}

#[test]
fn each_topic_is_logged_in_hotspots_layout() {
    let options =
        ["-verbose:class", "-verbose:gc", "-verbose:jni", "-Xlog:safepoint:stderr:level,tags"];
    let output = options.into_iter().fold(eventful(), Program::option).run().expect_status(0);
    expect_in_order(
        &output.stdout,
        &[
            "s][debug][jni,resolve] [Registering JNI native method java.lang.System.nanoTime]\n",
            "s][info][class,load] Eventful source: file:",
            "s][info][class,load] Eventful$Brief source: __JVM_DefineClass__\n",
            "s][info][class,unload] unloading class Eventful$Brief\n",
            ") Pause Full (System.gc()) ",
        ],
    );
    expect_in_order(
        &output.stderr,
        &["[info][safepoint] Safepoint \"Collection\", Reaching safepoint: "],
    );
}

#[test]
fn every_throw_is_one_line_also_in_compiled_code() {
    let program = eventful().option("-Xlog:exceptions::none").vm_option("-XX:+CompileEverything");
    let line = format!(
        "Exception <java.lang.IllegalStateException: two\\nlines> thrown in Eventful.stumble(Eventful.java:{}) for thread \"main\"",
        program.line("throw")
    );
    assert_eq!(
        program.run().expect_status(0).stdout.lines().filter(|each| *each == line).count(),
        200
    );
}

#[test]
fn a_file_is_archived_and_rotated_within_its_count() {
    let folder = TempDir::new().unwrap();
    let file = |name: &str| folder.path().join(name);
    let log = |rest: &str| {
        let option = format!("-Xlog:class+load:file={}{rest}", file("log").display());
        assert_eq!(eventful().option(option).run().expect_status(0).stdout, "");
    };
    fs::write(file("log"), "earlier").unwrap();
    log("");
    assert_eq!(fs::read_to_string(file("log.0")).unwrap(), "earlier");
    expect_in_order(
        &fs::read_to_string(file("log")).unwrap(),
        &["] java.lang.Object source", "] Eventful source"],
    );

    log("::filecount=3,filesize=2k");
    let sizes = ["log", "log.0", "log.1", "log.2"].map(|name| file(name).metadata().unwrap().len());
    assert!(sizes.iter().all(|&size| size < 2500), "{sizes:?}");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 4);

    let nowhere = eventful().option(format!("-Xlog:gc:{}", file("absent/log").display()));
    expect_in_order(
        &nowhere.run().expect_status(1).stderr,
        &["Error opening log file", "absent/log"],
    );
}
