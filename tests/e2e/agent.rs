//! Starting the JDWP server, and debuggers that come and go.

use std::net::TcpListener;

use fathom_debugger::Session;

use crate::jni::dive;
use crate::support::{SessionExt, TIMEOUT};

#[tokio::test]
async fn a_debugger_that_detaches_leaves_the_program_running() {
    let program = dive();
    let mut session = program.debug_to("callback").await;
    session.break_at(program.spot("print")).await.unwrap();
    let process = session.detach().await;
    assert_eq!(process.ended().await.expect_status(0).stdout, "result 141\n");
}

#[tokio::test]
async fn a_debugger_that_vanishes_leaves_the_program_running() {
    let program = dive();
    let (process, port) = program.listen().await;
    let mut session = Session::attach(&port, TIMEOUT).await.unwrap();
    session.set_timeout(TIMEOUT);
    session.break_at(program.spot("twice")).await.unwrap();
    session.break_at(program.spot("print")).await.unwrap();
    session.run_to_stop().await.unwrap();
    assert_eq!(session.expect_line(program.line("twice")).await, 4);

    drop(session);
    assert!(process.ended().await.expect_status(0).stdout.contains("result 141\n"));
}

#[tokio::test]
async fn onthrow_waits_for_a_debugger_at_the_throw() {
    let program = dive().arg("-1");
    let options = "onthrow=java.lang.IllegalArgumentException,launch=/bin/true";
    let (process, port) = program.listen_with(options).await;
    let mut session = Session::attach(&port, TIMEOUT).await.unwrap();
    session.run_to_stop().await.unwrap();
    assert_eq!(session.expect_line(program.line("throw")).await, 4);
    session.detach().await.unwrap();
    assert!(process.ended().await.expect_status(0).stdout.contains("negative"));
}

/// The VM must fail before the program starts, with a message that contains `cause`.
#[track_caller]
fn check_refused(options: &str, cause: &str) {
    let run = dive().vm_option(format!("-agentlib:jdwp={options}")).run().expect_status(1);
    let message = format!("{}{}", run.stdout, run.stderr);
    assert!(message.contains(cause), "{message}");
    assert!(!message.contains("panicked") && !message.contains("result 141"), "{message}");
}

#[test]
fn a_port_in_use_is_named_as_the_cause() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    check_refused(&format!("transport=dt_socket,server=y,address={address}"), "in use");
}

#[test]
fn a_wrong_agent_option_is_named_as_the_cause() {
    check_refused("transport=dt_socket,server=y,address=127.0.0.1:0,suspnd=n", "suspnd");
    check_refused("transport=dt_socket,server=maybe,address=127.0.0.1:0", "maybe");
    check_refused("transport=dt_socket,server=n", "address");
}

#[test]
fn onthrow_without_suspend_lets_the_program_go_on() {
    let options = "server=y,suspend=n,onthrow=java.lang.IllegalArgumentException,launch=/bin/true";
    let program = dive().arg("-1").option(format!("-agentlib:jdwp=transport=dt_socket,{options}"));
    let output = program.run().expect_status(0).stdout;
    assert!(output.contains("Listening for transport") && output.contains("negative"), "{output}");
}
