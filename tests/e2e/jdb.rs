//! The JDK's own debugger, attached to a program that goes through JNI.

use crate::jni::dive;
use crate::support::Jdb;

#[tokio::test]
async fn jdb_stops_below_c_steps_invokes_and_steps_out_to_main() {
    let program = dive();
    let at = |method: &str, mark: &str| format!("Dive.{method}(), line={} ", program.line(mark));
    let (process, port) = program.listen().await;
    let mut jdb = Jdb::attach(&port).await;

    jdb.ask("stop in Dive.callback", "Deferring breakpoint").await;
    jdb.ask("cont", &at("callback", "callback")).await;
    jdb.ask("step", &at("twice", "twice")).await;
    jdb.ask("next", &at("twice", "check")).await;
    let stack = jdb.ask("where", "[4] Dive.main").await;
    assert!(stack.contains("[3] Dive.inC (native method)"), "{stack}");

    jdb.ask("locals", "n = 20").await;
    jdb.ask("print this.toString()", "= \"visits=1\"").await;
    jdb.ask("clear Dive.callback", "Removed").await;
    jdb.ask("print this.inC(1)", "= 103").await;
    jdb.ask("set n = 5", "= 5").await;

    jdb.ask("step up", &at("callback", "callback")).await;
    jdb.ask("step up", &at("main", "enter C")).await;
    jdb.finish().await;
    assert!(process.ended().await.expect_status(0).stdout.contains("result 111\n"));
}
