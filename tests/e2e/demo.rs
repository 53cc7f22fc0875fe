//! `fathom demo`, and the commands that it ends with.

use std::process::Command;

use fathom_debugger::Process;

use crate::support::{FATHOM, Jdb, Run, listening_port, run};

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

    let mut rest = output.as_str();
    for expected in [
        "Demo.inC (native)",
        "counter 8, walk 8, invoke level 0",
        "centimetres = 5500",
        "counter 10, walk 10, invoke level 1",
        "counter 17, walk 17, invoke level 2",
        "inC(11) returned 6",
        "toString() returned \"Demo[soundings=2]\"",
        "counter 1, walk 1, invoke level 0",
        "55 metres is 30 fathoms",
    ] {
        rest = rest.split_once(expected).unwrap_or_else(|| panic!("no `{expected}`: {output}")).1;
    }

    let commands: Vec<_> = rest.lines().filter_map(|line| line.strip_prefix("  $ ")).collect();
    let [vm, jdb] = commands[..] else { panic!("expected two commands: {rest}") };
    // Only the port is changed, since the usual one may be in use here.
    let vm = Process::spawn(shell(&vm.replace(":5005", ":0"))).await.unwrap();
    let port = listening_port(&vm).await;
    let mut jdb = Jdb::start(shell(&jdb.replace(":5005", &format!(":{port}")))).await;
    jdb.ask("stop in Demo.bottom", "Deferring breakpoint").await;
    jdb.ask("cont", "soundings++;").await;
    jdb.ask("where", "[8] Demo.main").await;
    jdb.finish().await;
    Run::of(&vm).await.expect_status(0);
}
