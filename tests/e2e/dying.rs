//! A fatal report is written, to a safe place, and the process ends, whatever state it is in.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use fathom_vm::image::Jdk;
use fathom_vm::tool::{self, Hit, Hook, Interest, Key, Notice, Thread, Tool};
use fathom_vm::{Config, Vm};

use crate::native_faults::{fatal_report, mishap};
use crate::support::{TIMEOUT, run, vm};

/// The VM, about to meet a mishap in `folder`.
fn doomed(folder: &Path, options: &[&str], scene: &str) -> Command {
    let mut command = vm();
    command.current_dir(folder).args(options).args(mishap(scene).java_arguments());
    command
}

/// The one file whose name starts so.
#[track_caller]
fn report_in(folder: &Path, start: &str) -> (String, String) {
    let names = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<_> = names.map(|name| name.into_string().unwrap()).collect();
    names.retain(|name| name.starts_with(start));
    let [name] = &names[..] else { panic!("{names:?}") };
    assert_eq!(fs::metadata(folder.join(name)).unwrap().permissions().mode() & 0o777, 0o600);
    (name.clone(), fs::read_to_string(folder.join(name)).unwrap())
}

#[test]
fn the_report_is_whole_when_malloc_the_stack_or_the_descriptors_are_gone() {
    for (scene, signal) in
        [("spoilHeap", "SIGABRT"), ("overflow", "SIGSEGV"), ("useUpFiles", "SIGABRT")]
    {
        let report = fatal_report(mishap(scene));
        for part in
            [signal, &format!("native  Mishaps.{scene}("), "[libmishaps.so+", "Last crossings"]
        {
            assert!(report.contains(part), "no {part} in {}", &report[..report.len().min(4000)]);
        }
    }
}

#[tokio::test]
async fn the_process_ends_when_standard_error_is_closed_or_full() {
    for is_read_end_kept in [false, true] {
        let folder = tempfile::tempdir().unwrap();
        let (mut stderr, reader) = UnixStream::pair().unwrap();
        stderr.set_nonblocking(true).unwrap();
        while stderr.write(&[0; 4096]).is_ok() {}
        stderr.set_nonblocking(false).unwrap();
        let _reader = is_read_end_kept.then_some(reader);
        let mut command = tokio::process::Command::from(doomed(folder.path(), &[], "giveUp"));
        command.stderr(Stdio::from(std::os::fd::OwnedFd::from(stderr))).kill_on_drop(true);
        let status = tokio::time::timeout(TIMEOUT, command.status()).await.unwrap().unwrap();
        assert_eq!(status.code(), Some(70));
        assert!(report_in(folder.path(), "fathom_err_pid").1.contains("Mishaps.giveUp("));
    }
}

#[test]
fn the_reports_name_has_the_process_id_and_an_old_file_is_made_private() {
    let folder = tempfile::tempdir().unwrap();
    run(doomed(folder.path(), &["-XX:ErrorFile=new-%p-%%p"], "crash")).expect_status(70);
    let name = report_in(folder.path(), "new-").0;
    assert!(name["new-".len()..].strip_suffix("-%p").unwrap().parse::<u32>().is_ok(), "{name}");

    fs::write(folder.path().join("old"), "stale\n".repeat(100_000)).unwrap();
    fs::set_permissions(folder.path().join("old"), Permissions::from_mode(0o644)).unwrap();
    run(doomed(folder.path(), &["-XX:ErrorFile=old"], "crash")).expect_status(70);
    assert!(!report_in(folder.path(), "old").1.contains("stale"));
}

#[test]
fn a_link_is_not_followed_and_the_report_goes_to_the_default_file() {
    for link in
        [|to: &Path, at: &Path| symlink(to, at), |to: &Path, at: &Path| fs::hard_link(to, at)]
    {
        let folder = tempfile::tempdir().unwrap();
        let precious = folder.path().join("precious");
        fs::write(&precious, "kept").unwrap();
        link(&precious, &folder.path().join("link")).unwrap();
        let run = run(doomed(folder.path(), &["-XX:ErrorFile=link"], "crash")).expect_status(70);
        assert!(run.stderr.contains("cannot write link"), "{}", run.stderr);
        assert_eq!(fs::read_to_string(precious).unwrap(), "kept");
        assert!(report_in(folder.path(), "fathom_err_pid").1.contains("Mishaps.crash("));
    }
}

struct PanicsInCollections;

impl Hook for PanicsInCollections {
    fn on_hits(&self, _: &mut Thread, _: &[Hit]) {}

    fn on_notice(&self, _: Key, _: Notice) {
        panic!("in mid-collection");
    }
}

#[test]
#[ignore = "it ends its process, so the next test runs it in one of its own"]
fn a_hidden_thread_panics() {
    let config = Config { error_file: Some("/dev/stderr".into()), ..Config::default() };
    let work = |mut vm: Vm| {
        let tool = Tool::new(Arc::new(PanicsInCollections));
        tool.watch(vm.thread(), Key(1), Interest::Collection).unwrap();
        let hidden = tool::spawn(vm.thread().access(), "hidden", |thread| {
            tool::contain_panic(|| panic!("harmless"));
            tool::contain_panic(|| tool::collect_garbage(thread));
        });
        vm.thread().blocking(|| hidden.unwrap().join()).unwrap();
    };
    Vm::run(Jdk::locate().unwrap(), config, work).unwrap();
}

#[test]
fn a_panic_in_mid_collection_is_fatal_even_where_panics_are_contained() {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--ignored", "--nocapture", "--exact", "dying::a_hidden_thread_panics"]);
    let stderr = run(command).expect_status(70).stderr;
    let report = stderr.split_once("fathom: internal error").unwrap().1;
    assert!(report.contains("in mid-collection") && !report.contains("harmless"), "{stderr}");
}
