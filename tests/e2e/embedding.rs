//! `libjvm.so`, in a program that creates the VM itself.

use std::path::{Path, PathBuf};
use std::process::Command;

use fathom_debugger::{Session, Step};
use tempfile::TempDir;

use crate::support::{JDK, Program, SessionExt, TIMEOUT, c_program, listening_port, run, spawn};

const LIBJVM: &str = "lib/server/libjvm.so";

fn guest() -> Program {
    Program::compile("operations/Guest")
}

fn home() -> TempDir {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    run(crate::home::make(folder.path())).expect_status(0);
    folder
}

fn host(home: &Path, options: &[&str]) -> Command {
    let source: PathBuf = [env!("CARGO_MANIFEST_DIR"), "tests/native/host.c"].iter().collect();
    let mut command = Command::new(c_program(&source));
    command
        .arg(home.join(LIBJVM))
        .arg(format!("-Djava.class.path={}", guest().classes().display()));
    command.args(options).env("JAVA_HOME", "/no/such/jdk");
    command
}

#[test]
fn a_host_creates_calls_and_destroys_the_vm_as_it_does_hotspot() {
    let expected = run(host(&JDK, &[])).expect_status(0).stdout;
    let home = home();
    for options in [&[][..], &["-XX:+VerifyDepth", "-XX:+CompileEverything"]] {
        let actual = run(host(home.path(), options)).expect_status(0);
        assert_eq!([&*actual.stdout, &*actual.stderr], [&expected, "Fathom\n"]);
    }
    let [theirs, ours] = [&**JDK, home.path()]
        .map(|home| run(host(home, &["-Dexits=true"])).expect_status(7).stdout);
    assert!(ours == theirs && ours.ends_with("the VM exits with 7\n"), "{ours}");
    for (option, cause) in [
        ("-Xmxplenty", "Invalid maximum heap"),
        ("-XX:Record=never", "cannot be recorded"),
        ("-Xlog:gc:/no/such/folder/log", "log file"),
    ] {
        let output = run(host(home.path(), &[option])).expect_status(2);
        assert!(
            output.stderr.contains(cause) && output.stdout.ends_with("with 0 VMs\n"),
            "{output:?}"
        );
    }
}

#[tokio::test]
async fn a_debugger_steps_out_through_the_host() {
    let home = home();
    let agent = "-agentlib:jdwp=transport=dt_socket,server=y,address=127.0.0.1:0";
    let process = spawn(host(home.path(), &[agent, "-XX:+VerifyDepth"])).await;
    let mut session = Session::attach(&listening_port(&process).await, TIMEOUT).await.unwrap();
    let breakpoint = session.break_at(guest().spot("entered")).await.unwrap();
    for _ in 0..2 {
        session.run_to_stop().await.unwrap();
    }
    session.delete(breakpoint).await.unwrap();
    assert_eq!(session.stack().await, ["Guest.enter", "Guest.inHost", "Guest.enter"]);
    session.step(Step::OUT).await.unwrap();
    assert_eq!(session.stack().await, ["Guest.enter"]);
    session.run_to_exit().await.unwrap();
    assert!(process.ended().await.expect_status(0).stdout.ends_with("destroyed: 0\n0 VMs\n"));
}

#[test]
fn opening_the_library_by_its_path_finds_the_running_vm() {
    let home = home();
    let mut java = Command::new(home.path().join("bin/java"));
    java.args(guest().native("host").java_arguments());
    assert_eq!(run(java).expect_status(0).stdout, "true\n");
}
