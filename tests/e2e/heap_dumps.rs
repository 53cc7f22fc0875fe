//! Heap dumps by each way of asking for one, and the other things that running out of heap can set off.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::support::{FATHOM, HeapDump, Program, Target, expect_in_order, jdk_tool, run};

pub fn depot(what: &str) -> Program {
    Program::compile("operations/Depot").arg(what)
}

#[track_caller]
fn expect_depot(path: &Path) -> HeapDump {
    let dump = HeapDump::read(path);
    assert_eq!(dump.count("Depot$Parcel"), 1234);
    assert_eq!(dump.static_field("Depot", "number"), 77);
    let first = dump.static_field("Depot", "first");
    let fields = ["tiny", "wide", "letter", "weight"].map(|name| dump.field(first, name));
    assert_eq!(fields, [0xFE, 0x0102_0304_0506_0708, 0x20AC, 1.5_f32.to_bits().into()]);
    assert_eq!(dump.elements(dump.field(first, "sizes")), [1, 0xFFFE]);
    assert_eq!(dump.elements(dump.static_field("Depot", "LARGE"))[99_998..], [0, 258]);
    assert_eq!(dump.elements(dump.static_field("Depot", "MANY"))[99_998..], [0, first]);
    assert_eq!(dump.field(dump.static_field("Depot", "weak"), "referent"), 0);
    assert!(dump.methods.contains("main"));
    assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o777, 0o600);
    dump
}

#[test]
fn the_bean_dumps_what_hotspots_does_and_overwrites_nothing() {
    let folder = TempDir::new().unwrap();
    let [theirs, ours, recorded] =
        ["1.hprof", "2.hprof", "3.hprof"].map(|name| folder.path().join(name));
    let dumping = |path: &Path| depot("dump").option("-XX:HeapDumpPath=here").arg(path);
    let mut hotspot = jdk_tool("java");
    hotspot.args(dumping(&theirs).java_arguments());
    let expected = run(hotspot).expect_status(0);
    expect_depot(&theirs);
    assert_eq!(dumping(&ours).run().expect_status(0), expected);
    assert_eq!(expect_depot(&ours).dangling(), [0; 0]);

    let recording = dumping(&recorded).record(0);
    fs::remove_file(&recorded).unwrap();
    recording.replay(&[]);
    assert!(!recorded.exists());
}

#[tokio::test]
async fn jcmd_and_jmap_dump_and_count() {
    let folder = TempDir::new().unwrap();
    let file = |name: &str| folder.path().join(name);
    let target = Target::start(&depot("wait")).await;
    let dump = |options: &str, name: &str| {
        target.jcmd(&format!("GC.heap_dump {options} {}", file(name).display()))
    };
    expect_in_order(&dump("", "asked"), &["Heap dump file created ["]);
    expect_depot(&file("asked"));
    dump("-gz=1", "packed.gz");
    let mut unpack = Command::new("gzip");
    unpack.arg("-d").arg(file("packed.gz"));
    run(unpack).expect_status(0);
    expect_depot(&file("packed"));

    fs::write(file("mine"), "mine").unwrap();
    let again = format!("-dump:live,file={}", file("mine").display());
    expect_in_order(&target.tool("jmap", &[&again], &[]).expect_status(1).stderr, &["File exists"]);
    let forced = format!("1\0jcmd\0GC.heap_dump -overwrite {}\0\0\0", file("mine").display());
    expect_in_order(&target.send(forced.as_bytes()), &["-1\n", "never overwrites"]);
    assert_eq!(fs::read_to_string(file("mine")).unwrap(), "mine");

    for histogram in [
        target.jcmd("GC.class_histogram"),
        target.tool("jmap", &["-histo:live"], &[]).expect_status(0).stdout,
    ] {
        let row = histogram.lines().find(|line| line.ends_with("  Depot$Parcel")).unwrap();
        assert_eq!(row.split_whitespace().nth(1), Some("1234"));
        expect_in_order(&histogram, &["#instances", "[B (java.base@", "\nTotal "]);
        assert!(!histogram.contains("Depot$Wrapper"));
    }
    target.end().await;
}

#[test]
fn a_dump_that_does_not_fit_is_reported_and_removed() {
    let folder = TempDir::new().unwrap();
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -f 512; exec "$@""#, "sh", FATHOM]);
    command.args(depot("dump").arg(folder.path().join("large.hprof")).java_arguments());
    expect_in_order(&run(command).expect_status(1).stderr, &["IOException", "File too large"]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn the_first_exhaustion_dumps_runs_the_commands_and_may_end_the_process() {
    let folder = TempDir::new().unwrap();
    let place = folder.path().display();
    let filling = || depot("fill").option("-Xmx32m");
    let output = filling()
        .option("-XX:+HeapDumpOnOutOfMemoryError")
        .option(format!("-XX:HeapDumpPath={place}"))
        .option(format!(
            "-XX:OnOutOfMemoryError=ls {place} >> {place}/seen; echo %p >> {place}/seen"
        ))
        .run()
        .expect_status(0);
    expect_in_order(
        &output.stdout,
        &["Java heap space\nDumping heap to ", "created", "caught\ncaught\n"],
    );
    let seen = fs::read_to_string(folder.path().join("seen")).unwrap();
    let [name, "seen", pid] = Vec::from_iter(seen.lines())[..] else { panic!("{seen}") };
    assert_eq!(name, format!("java_pid{pid}.hprof"));
    assert_eq!(expect_depot(&folder.path().join(name)).dangling(), [0; 0]);

    let begun = folder.path().join("begun");
    let command =
        format!("-XX:OnOutOfMemoryError=touch {}; ls -R /usr/include > /dev/null", begun.display());
    let outliving = depot("outlive").arg(begun).option("-Xmx32m").option(command);
    outliving.option("-XX:+ExitOnOutOfMemoryError").run().expect_status(3);

    let crashing =
        filling().option("-XX:+CrashOnOutOfMemoryError").option("-XX:+ErrorFileToStderr");
    expect_in_order(&crashing.run().expect_status(70).stderr, &["OutOfMemoryError", "Depot.fill"]);
}
