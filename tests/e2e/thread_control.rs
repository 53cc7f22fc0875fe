//! Suspending, interrupting and redirecting threads that are not at an event.

use fathom_debugger::protocol::commands::thread_reference::{
    ForceEarlyReturn, Interrupt, Resume, Status, Suspend, SuspendCount, ThreadGroup,
};
use fathom_debugger::protocol::{ErrorCode, SuspendStatus, ThreadId, Value};
use fathom_debugger::{Call, Outcome, Session};

use crate::support::{Debuggee, Program, SessionExt};

async fn count(session: &Session, thread: ThreadId) -> i32 {
    session.connection().send(SuspendCount { thread }).await.unwrap()
}

#[tokio::test]
async fn a_suspension_before_the_start_outlasts_other_stops() {
    let program = Program::compile("debug/Lives");
    let mut session = program.debug_to("first").await;
    let thread = session.static_thread("Lives", "unstarted").await;
    assert_eq!(count(&session, thread).await, 0);
    session.connection().send(Suspend { thread }).await.unwrap();
    let state = session.connection().send(Status { thread }).await.unwrap();
    assert_eq!(state.suspend_status, SuspendStatus::NotSuspended);
    for mark in ["second", "started"] {
        // One is its own, and one is the whole VM's.
        assert_eq!(count(&session, thread).await, 2);
        session.break_at(program.spot(mark)).await.unwrap();
        session.run_to_stop().await.unwrap();
    }
    assert_eq!(count(&session, thread).await, 2);
    session.connection().send(Resume { thread }).await.unwrap();
    assert_eq!(session.finish().await, "first\nran\n");
}

/// The program counts them, since a debugger that asks about a thread brings its count up to date.
#[tokio::test]
async fn a_stop_suspends_every_one_of_many_threads() {
    let program = Program::compile("debug/Throng");
    let mut session = program.debug().await;
    for mark in ["first", "second"] {
        session.break_at(program.spot(mark)).await.unwrap();
        session.run_to_stop().await.unwrap();
        let outcome = session.invoke(Call::of_class("Throng", "suspended", "()I")).await.unwrap();
        assert_eq!(outcome, Outcome::Returned(Value::Int(200)), "{mark}");
    }
    assert_eq!(session.finish().await, "0\nall wait\n0\n");
}

#[tokio::test]
async fn only_a_live_thread_can_be_interrupted() {
    let mut session = Program::compile("debug/Lives").debug_to("first").await;
    for name in ["ended", "unstarted"] {
        let thread = session.static_thread("Lives", name).await;
        let refusal = session.connection().send(Interrupt { thread }).await.unwrap_err();
        assert_eq!(refusal.code(), Some(ErrorCode::INVALID_THREAD));
    }
    session.finish().await;
}

#[tokio::test]
async fn a_thread_has_a_group_until_it_ends() {
    let mut session = Program::compile("debug/Lives").debug_to("first").await;
    for (name, has_group) in [("unstarted", true), ("ended", false)] {
        let thread = session.static_thread("Lives", name).await;
        let group = session.connection().send(ThreadGroup { thread }).await.unwrap();
        assert_eq!(!group.is_null(), has_group, "{name}");
    }
    session.finish().await;
}

async fn deadlocked() -> (Debuggee, ThreadId) {
    let session = Program::compile("debug/Deadlock").debug_to("stuck").await;
    let thread = session.static_thread("Deadlock", "first").await;
    (session, thread)
}

/// HotSpot refuses this, as it does the next.
#[tokio::test]
async fn a_forced_return_ends_the_wait_for_a_monitor() {
    let (mut session, thread) = deadlocked().await;
    let value = session.new_string("forced").await.unwrap();
    session.connection().send(ForceEarlyReturn { thread, value }).await.unwrap();
    assert_eq!(session.finish().await, "forced\n");
}

#[tokio::test]
async fn a_pop_ends_the_wait_for_a_monitor() {
    let (mut session, thread) = deadlocked().await;
    session.focus(thread).await.unwrap();
    session.pop(0).await.unwrap();
    assert_eq!(session.stack().await[0], "Deadlock.outer");
    assert_eq!(session.finish().await, "gave way\n");
}
