//! The JDK's own `jstack` and `jcmd`, on a VM that was started with no flags.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::Path;

use fathom_debugger::protocol::{Event, EventKind, Modifier};
use fathom_debugger::{Action, Session};
use fathom_test_jdk::needs_jdk;

use crate::modern::mounted;
use crate::support::{
    JDK_FEATURE, Program, SIGTERM, SessionExt, TIMEOUT, Target, expect_in_order, jdk_tool, run,
};

fn stuck() -> Program {
    Program::compile("attach/Stuck")
}

#[track_caller]
fn expect_deadlock(dump: &str) {
    let parts = [
        "Full thread dump ",
        "\"main\" #",
        " prio=5 ",
        "\"left\" #",
        "\n   java.lang.Thread.State: WAITING (parking)\n",
        "\tat jdk.internal.misc.Unsafe.park(java.base@",
        "/Native Method)\n\t- parking to wait for  <0x",
        "\t- locked <0x",
        "> (a java.lang.Class for Stuck)\n",
        "\"right\" #",
        " waiting for monitor entry",
        "\n   java.lang.Thread.State: BLOCKED (on object monitor)\n",
        "\t- waiting to lock <0x",
        "\"bystander\" #",
        "Found one Java-level deadlock:\n",
        "\"left\":\n  waiting for ownable synchronizer 0x",
        "  which is held by \"right\"\n",
        "\"right\":\n  waiting to lock monitor 0x",
        "  which is held by \"left\"\n",
        "Found 1 deadlock.\n",
    ];
    expect_in_order(dump, &parts);
    assert!(!dump.contains("\"bystander\":"), "{dump}");
}

#[tokio::test]
async fn jstack_and_sigquit_show_states_locks_and_deadlocks() {
    let target = Target::start(&stuck()).await;
    expect_deadlock(&target.dump_by_signal().await);
    assert!(!target.socket().exists());

    let dump = target.tool("jstack", &["-l"], &[]).expect_status(0).stdout;
    expect_deadlock(&dump);
    let held = "Locked ownable synchronizers:\n\t- <0x";
    expect_in_order(&dump, &["\"left\"", "\t- None\n", "\"right\"", held, "\"bystander\""]);
    let os_id = dump.split_once(" nid=0x").unwrap().1.split_once(' ').unwrap().0;
    let task = format!("/proc/{}/task/{}", target.pid, u32::from_str_radix(os_id, 16).unwrap());
    assert!(Path::new(&task).exists(), "{task}");
    assert_eq!(target.socket().metadata().unwrap().permissions().mode() & 0o777, 0o600);
    target.end().await;
}

#[tokio::test]
async fn jcmd_opens_a_running_vm_to_a_debugger() {
    let program = stuck();
    let target = Target::start(&program).await;
    let started = target.jcmd("VM.start_java_debugging");
    let address = started.split_once("Address : ").unwrap().1.trim();
    let port = address.strip_prefix("127.0.0.1:").unwrap();
    expect_in_order(&target.jcmd("VM.start_java_debugging"), &["already active", address]);
    let listener = format!("sun.jdwp.listenerAddress=dt_socket\\:127.0.0.1\\:{port}\n");
    expect_in_order(&target.send(b"1\0agentProperties\0\0\0\0"), &[&listener]);

    let mut session = Session::attach(address, TIMEOUT).await.unwrap();
    session.set_timeout(TIMEOUT);
    session.break_at(program.spot("tick")).await.unwrap();
    session.run_to_stop().await.unwrap();
    assert_eq!(session.expect_line(program.line("tick")).await, 1);
    expect_deadlock(&target.jcmd("Thread.print"));
    session.detach().await.unwrap();
    let only_the_pid = format!("{}\n", target.pid);
    assert_eq!(target.end().await, only_the_pid);
}

#[tokio::test]
async fn jdb_attaches_by_process_id_to_the_port_that_is_for_its_user() {
    let target = Target::start(&stuck()).await;
    target.jcmd("VM.start_java_debugging");
    let mut commands = tempfile::NamedTempFile::new().unwrap();
    writeln!(commands, "threads\nquit").unwrap();
    let mut jdb = jdk_tool("jdb");
    let connector = format!("com.sun.jdi.ProcessAttach:pid={}", target.pid);
    jdb.arg("-connect").arg(connector).stdin(commands.reopen().unwrap());
    expect_in_order(&run(jdb).expect_status(0).stdout, &["bystander"]);
    target.end().await;
}

#[tokio::test]
async fn jcmd_reads_properties_and_collects() {
    let target = Target::start(&stuck().vm_option("-verbose:gc")).await;
    let properties = target.jcmd("VM.system_properties");
    expect_in_order(&properties, &["\na\\ key=\\ caf\\u00E9\\=\\\\\\n\n"]);
    assert_eq!(properties.matches("=collides\n").count(), 16);
    let answers = target.jcmd("help\nhelp GC.run\nVM.version");
    expect_in_order(
        &answers,
        &["Thread.print\n", "Syntax: GC.run\n", &format!("\nJDK {}", *JDK_FEATURE)],
    );

    target.process.take_output();
    target.jcmd("GC.run");
    expect_in_order(&target.end().await, &["Full"]);
}

#[tokio::test]
async fn bad_requests_are_refused_and_keep_nobody_out() {
    // With this option the socket is there from the start.
    let target = Target::start(&stuck().vm_option("-Xrs")).await;
    let _silent = UnixStream::connect(target.socket()).unwrap();
    let refusals: [(&[u8], _, _); 6] = [
        (b"2\0", "101\n", "version 1"),
        (b"1\0jcmd\0he", "-1\n", "cut short"),
        (&[b'1'; 8192], "-1\n", "longer than"),
        (b"1\0datadump\0\0\0\0", "-1\n", "\"datadump\""),
        (b"1\0jcmd\0GC.walk\0\0\0", "-1\n", "\"GC.walk\""),
        (b"1\0jcmd\0GC.run fast\0\0\0", "-1\n", "\"fast\""),
    ];
    for (request, status, cause) in refusals {
        let answer = target.send(request);
        assert!(answer.starts_with(status) && answer.contains(cause), "{answer}");
    }
    expect_in_order(&target.send(b"1\0properties\0\0\0\0"), &["0\n", "\njava.home="]);
    // With `-Xrs`, the signal kills it, and it cannot tidy up.
    target.signal("TERM");
    target.process.ended().await.expect_signal(SIGTERM);
    fs::remove_file(target.socket()).unwrap();
}

#[tokio::test]
async fn a_disabled_vm_only_prints_its_threads() {
    let target = Target::start(&stuck().vm_option("-XX:+DisableAttachMechanism")).await;
    let request = format!("{}/.attach_pid{}", env!("CARGO_TARGET_TMPDIR"), target.pid);
    fs::write(&request, "").unwrap();
    target.dump_by_signal().await;
    fs::remove_file(request).unwrap();
    assert!(!target.socket().exists());
    target.end().await;
}

#[tokio::test]
async fn jps_and_jcmd_list_the_vm_unless_it_opts_out() {
    // The arguments take the file past one page.
    let long = "x".repeat(5000);
    let target = Target::start(&stuck().vm_option("-Xss2m").arg(&long)).await;
    assert!(target.has_performance_data());
    let line = target.listed_by("jps", "-mv").unwrap();
    expect_in_order(&line, &["Stuck ", &long, " -Xss2m"]);
    assert_eq!(target.listed_by("jcmd", "-l"), Some(format!("Stuck {long}")));
    target.end().await;

    let target = Target::start(&stuck().vm_option("-XX:-UsePerfData")).await;
    assert_eq!(target.listed_by("jps", "-l"), None);
    target.end().await;
}

#[tokio::test]
async fn the_first_jstack_reaches_a_program_that_a_debugger_has_stopped() {
    let program = stuck();
    let session = program.debug_to("tick").await;
    let process = session.process().unwrap();
    let pid = process.wait_for_output(TIMEOUT, |output| {
        Some(output.stdout_text().split_once('\n')?.0.to_owned())
    });
    let mut jstack = jdk_tool("jstack");
    jstack.arg(format!("-J-Dsun.tools.attach.attachTimeout={}", TIMEOUT.as_millis()));
    let pid = pid.await.unwrap();
    jstack.arg(&pid);
    expect_in_order(&run(jstack).expect_status(0).stdout, &["\"main\" #", " at breakpoint\n"]);
    assert!(!process.output().stdout_text().contains("Full thread dump"));
    session.exit().await;
    assert!(!Path::new(&format!("/tmp/.java_pid{pid}")).exists());
}

#[tokio::test]
async fn the_heading_of_a_dump_says_how_code_is_run() {
    for (option, mode) in [("-Xmixed", " mixed mode):\n"), ("-Xint", " interpreted mode):\n")] {
        let target = Target::start(&stuck().vm_option(option)).await;
        expect_in_order(&target.dump_by_signal().await, &["Full thread dump", mode]);
        target.end().await;
    }
}

#[needs_jdk(21..)]
#[tokio::test]
async fn dumps_show_virtual_threads_with_their_carriers_and_deadlocks() {
    let target = Target::start(&mounted().arg("dump")).await;
    let dump = target.jcmd("Thread.print");
    let carried = [
        "   Carrying virtual thread #",
        "\n\tat jdk.internal.vm.Continuation.run(",
        "   Mounted virtual thread #",
        "\tat Mounted$Pinning.<clinit>(",
    ];
    expect_in_order(&dump, &carried);
    let cycle = ["\"first\":\n  waiting for ownable", "held by \"second\"", "Found 1 deadlock."];
    expect_in_order(&dump, &cycle);
    assert!(!dump.contains("doYield") && !dump.contains("enterSpecial"), "{dump}");

    let folder = tempfile::TempDir::new().unwrap();
    let file = folder.path().join("all threads");
    let command = format!("Thread.dump_to_file -format=json '{}'", file.display());
    expect_in_order(&target.jcmd(&command), &["Created "]);
    expect_in_order(&fs::read_to_string(&file).unwrap(), &["\"threadDump\"", "\"sleeping\""]);
    expect_in_order(&target.jcmd(&command), &["-overwrite"]);
    target.end().await;
}

#[needs_jdk(21..)]
#[tokio::test]
async fn a_debugger_hears_of_a_class_that_only_a_dump_needs() {
    let program = stuck();
    let target = Target::start(&program).await;
    let started = target.jcmd("VM.start_java_debugging");
    let address = started.split_once("Address : ").unwrap().1.trim();
    let mut session = Session::attach(address, TIMEOUT).await.unwrap();
    session.set_timeout(TIMEOUT);
    let dumper = vec![Modifier::ClassMatch { pattern: "jdk.internal.vm.ThreadDumper".into() }];
    session.request(EventKind::ClassPrepare, Action::Record, dumper).await.unwrap();

    let folder = tempfile::TempDir::new().unwrap();
    let command = format!("Thread.dump_to_file {}", folder.path().join("dump").display());
    expect_in_order(&target.jcmd(&command), &["Created "]);
    session.break_at(program.spot("tick")).await.unwrap();
    session.run_to_stop().await.unwrap();
    assert!(matches!(session.take_recorded()[..], [Event::ClassPrepare { .. }]));
    session.detach().await.unwrap();
    target.end().await;
}
