//! `jcmd`'s reports, `jinfo`, `jstat` and JMX.

use crate::heap_dumps::depot;
use crate::support::{Program, Target, expect_in_order, jdk_tool, run};

const ON_LOOPBACK: &str = "-Djava.rmi.server.hostname=127.0.0.1";

#[tokio::test]
async fn the_commands_of_a_runbook_give_this_vms_figures() {
    let target =
        Target::start(&depot("wait").option("-Xmx64m").option("-XX:+DisableExplicitGC")).await;
    expect_in_order(
        &target.jcmd("VM.flags\nVM.flags -all\nVM.command_line\nVM.uptime\nGC.heap_info\nVM.classloader_stats"),
        &[
            "-XX:+DisableExplicitGC ",
            "-XX:MaxHeapSize=67108864",
            "bool UseCompressedOops ",
            "jvm_args: ",
            "-Xmx64m",
            "\njava_command: Depot wait\n",
            " s\n",
            "max 65536K\n",
            "<boot class loader>\n",
            "AppClassLoader\n",
        ],
    );
    let flag = |word: &str| target.tool("jinfo", &["-flag", word], &[]);
    assert_eq!(flag("MaxHeapSize").expect_status(0).stdout, "-XX:MaxHeapSize=67108864\n");
    expect_in_order(&flag("+DisableExplicitGC").expect_status(1).stderr, &["cannot be changed"]);
    flag("+HeapDumpOnOutOfMemoryError").expect_status(0);
    assert_eq!(
        flag("HeapDumpOnOutOfMemoryError").expect_status(0).stdout,
        "-XX:+HeapDumpOnOutOfMemoryError\n"
    );
    target.end().await;
}

#[tokio::test]
async fn jstat_follows_the_collections() {
    let target = Target::start(&depot("wait")).await;
    target.jcmd("GC.run\nGC.run");
    let mut jstat = jdk_tool("jstat");
    jstat.args(["-gccause", &target.pid, "50"]);
    let jstat = crate::support::spawn(jstat).await;
    let has_counted = |output: &fathom_debugger::Output| {
        let text = output.stdout_text();
        let column = text.lines().next()?.split_whitespace().position(|name| name == "FGC")?;
        let is_current = |row: &&str| {
            row.split_whitespace().nth(column) == Some("2") && row.contains("System.gc()")
        };
        text.lines().find(is_current).map(drop)
    };
    jstat.wait_for_output(crate::support::TIMEOUT, has_counted).await.unwrap();
    jstat.kill().await;
    let sizes = target.tool("jstat", &["-gc"], &[]).expect_status(0);
    assert!(sizes.stderr.is_empty() && !sizes.stdout.contains(" - "), "{sizes:?}");
    target.end().await;
}

#[tokio::test]
async fn the_local_agent_starts_on_request_and_the_remote_one_by_its_properties() {
    let target = Target::start(&depot("wait").option(ON_LOOPBACK)).await;
    let mut watcher = jdk_tool("java");
    watcher.args(Program::compile("operations/Watcher").arg(&target.pid).java_arguments());
    assert_eq!(run(watcher).expect_status(0).stdout, format!("Fathom {}\n", target.pid));
    target.end().await;

    let properties = ["host=127.0.0.1", "port=0", "authenticate=false", "ssl=false"];
    let options = properties.map(|property| format!("-Dcom.sun.management.jmxremote.{property}"));
    let target = Target::start(
        &options.into_iter().fold(depot("wait").option(ON_LOOPBACK), Program::option),
    )
    .await;
    let is_remote = || target.jcmd("ManagementAgent.status").contains("Connection Type: remote");
    assert!(is_remote());
    target.jcmd("ManagementAgent.stop");
    assert!(!is_remote());
    target.jcmd(&format!("ManagementAgent.start jmxremote.{}", properties.join(" jmxremote.")));
    assert!(is_remote());
    target.end().await;
}

#[test]
fn an_agent_that_cannot_start_ends_the_run() {
    let output =
        depot("fill").option("-Dcom.sun.management.jmxremote.port=none").run().expect_status(1);
    assert!(output.stderr.contains("none") && output.stdout.is_empty(), "{output:?}");
}

#[test]
fn one_allocation_past_the_threshold_is_told() {
    let program = Program::compile("operations/Alarm").option("-Xms256m").option("-Xmx256m");
    assert_eq!(program.run().expect_status(0).stdout, "true 1\n");
    program.record(0).replay(&[]);
}
