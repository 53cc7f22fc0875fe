//! Invokes from a stop inside an invoke, which HotSpot refuses.

use fathom_debugger::protocol::{ErrorCode, Value};
use fathom_debugger::{Call, Outcome, Step};

use crate::jni::dive;
use crate::support::{Debuggee, Program, SessionExt};

const LEVELS: i32 = 5;

/// Stops below C, and then goes down through C once more for each level, passing it its number.
async fn nest(program: &Program) -> Debuggee {
    let mut session = program.debug_to("twice").await;
    let this = session.this(0).await.unwrap().unwrap();
    session.break_at(program.spot("twice")).await.unwrap();
    let mut expected = vec!["Dive.twice", "Dive.callback", "Dive.inC", "Dive.main"];
    for level in 1..=LEVELS {
        let call = Call::on(this, "inC", "(I)I").args([Value::Int(level)]);
        session.invoke_to_stop(call).await.unwrap();
        expected.splice(..0, ["Dive.twice", "Dive.callback", "Dive.inC"]);
        assert_eq!(session.stack().await, expected);
    }
    session
}

#[tokio::test]
async fn invokes_nest_through_c_and_unwind_in_order() {
    let program = dive();
    let mut session = nest(&program).await;
    for level in (1..=LEVELS).rev() {
        let depth = 4 + 3 * level as usize;
        assert_eq!(session.local(0, "n").await.unwrap(), Value::Int(level));
        session.step(Step::OUT).await.unwrap();
        assert_eq!(session.expect_line(program.line("callback")).await, depth - 1);

        let outcome = session.finish_invoke().await.unwrap();
        assert_eq!(outcome, Outcome::Returned(Value::Int(2 * level + 101)));
        assert_eq!(session.expect_line(program.line("twice")).await, depth - 3);
    }
    for (mark, depth) in [("callback", 3), ("enter C", 1)] {
        session.step(Step::OUT).await.unwrap();
        assert_eq!(session.expect_line(program.line(mark)).await, depth);
    }
    assert_eq!(session.finish().await, "result 141\n");
}

#[tokio::test]
async fn an_exception_ends_only_the_innermost_invoke() {
    let mut session = nest(&dive()).await;
    session.set_local(0, "n", Value::Int(-1)).await.unwrap();
    assert!(matches!(session.finish_invoke().await.unwrap(), Outcome::Threw(_)));
    let outcome = session.finish_invoke().await.unwrap();
    assert_eq!(outcome, Outcome::Returned(Value::Int(2 * (LEVELS - 1) + 101)));
    assert_eq!(session.finish().await, "result 141\n");
}

#[tokio::test]
async fn a_disconnect_lets_every_level_finish() {
    let process = nest(&dive()).await.detach().await;
    assert_eq!(process.ended().await.expect_status(0).stdout, "result 141\n");
}

#[tokio::test]
async fn an_invoke_past_the_limit_is_refused() {
    const LIMIT: usize = 64;
    let program = dive();
    let mut session = program.debug_to("twice").await;
    let this = session.this(0).await.unwrap().unwrap();
    session.break_at(program.spot("twice")).await.unwrap();
    let call = || Call::on(this, "inC", "(I)I").args([Value::Int(1)]);
    for _ in 0..LIMIT {
        session.invoke_to_stop(call()).await.unwrap();
    }
    assert_eq!(session.invoke(call()).await.unwrap_err().code(), Some(ErrorCode::ALREADY_INVOKING));
    assert_eq!(session.stack().await.len(), 4 + 3 * LIMIT);
    for _ in 0..LIMIT {
        assert_eq!(session.finish_invoke().await.unwrap(), Outcome::Returned(Value::Int(103)));
    }
    assert_eq!(session.finish().await, "result 141\n");
}
