//! `fathom demo`, and the commands that it ends with.

use std::process::Command;

use crate::support::{FATHOM, JDK_FEATURE, Jdb, listening_port, run, spawn};

fn shell(line: &str) -> Command {
    let mut command = Command::new("sh");
    command.arg("-c").arg(format!("exec {line}"));
    command
}

#[tokio::test]
async fn the_demo_runs_from_an_empty_folder_and_its_jdb_commands_work() {
    let folder = tempfile::TempDir::with_prefix("it's a folder ").unwrap();
    let mut demo = Command::new(FATHOM);
    demo.arg("demo").current_dir(folder.path()).env("TMPDIR", folder.path());
    let output = run(demo).expect_status(0).stdout;

    // After JDK 17, reflection goes through method handles.
    let depth = if *JDK_FEATURE == 17 { 8 } else { 10 };
    let checked = |depth, level| format!("counter {depth}, walk {depth}, invoke level {level}");
    let mut rest = output.as_str();
    for expected in [
        "is held up before it writes Till.total, at Till.pay(Till.java:6)",
        "Stopped at Till.pay:6 (write, thread cashier-",
        "Demo.inC (native)",
        &checked(depth, 0),
        "centimetres = 5500",
        &checked(depth + 2, 1),
        &checked(2 * depth + 1, 2),
        "inC(11) returned 6",
        "toString() returned \"Demo[soundings=2]\"",
        &checked(1, 0),
        "55 metres is 30 fathoms",
    ] {
        rest = rest.split_once(expected).unwrap_or_else(|| panic!("no `{expected}`: {output}")).1;
    }

    let commands: Vec<_> = rest.lines().filter_map(|line| line.strip_prefix("  $ ")).collect();
    let [vm, jdb] = commands[..] else { panic!("expected two commands: {rest}") };
    // Only the port is changed, since the usual one may be in use here.
    let vm = spawn(shell(&vm.replace(":5005", ":0"))).await;
    let port = listening_port(&vm).await;
    let mut jdb = Jdb::start(shell(&jdb.replace(":5005", &format!(":{port}")))).await;
    jdb.ask("stop in Demo.bottom", "Deferring breakpoint").await;
    jdb.ask("cont", "soundings++;").await;
    jdb.ask("where", &format!("[{depth}] Demo.main")).await;
    jdb.finish().await;
    vm.ended().await.expect_status(0);
}
