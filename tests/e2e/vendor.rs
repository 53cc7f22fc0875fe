//! The vendor commands: the mixed stack, and invokes that are paused, watched and cancelled.

use std::time::Instant;

use fathom_debugger::protocol::commands::{fathom, reference_type, thread_reference};
use fathom_debugger::protocol::{
    CancelOutcome, ErrorCode, FrameKind, InvokeKind, InvokeOptions, ObjectId, Value, Waiting,
};
use fathom_debugger::{Call, Outcome, Spot};

use crate::jni::dive;
use crate::support::{Program, SessionExt, TIMEOUT};

#[tokio::test]
async fn the_mixed_stack_shows_where_c_called_java() {
    use FrameKind::*;
    let mut session = dive().debug_to("twice").await;
    let frames = session.mixed_stack().await.unwrap();
    let kinds: Vec<_> = frames.iter().map(|frame| frame.kind).collect();
    assert_eq!(kinds, [Java, Java, Break, C, NativeMethod, Java, Break]);
    assert!(frames[3].text.starts_with("Java_Dive_inC(dive.c:11) [libdive.so+0x"), "{frames:?}");
    assert_eq!(frames[2].text, "JNI call");
    assert!(frames.iter().all(|frame| frame.bytes > 0), "{frames:?}");
    session.finish().await;
}

#[tokio::test]
async fn an_invoke_that_waits_for_a_lock_names_its_owner_and_can_be_cancelled() {
    let mut session = Program::compile("debug/Standoff").debug_to("spin").await;
    let connection = session.connection().clone();
    let thread = session.stop().unwrap().thread;
    let cancel = || connection.send(fathom::CancelInvoke { thread });
    assert_eq!(cancel().await.unwrap(), CancelOutcome::NoInvoke);

    session.begin_invoke(Call::of_class("Standoff", "enter", "()V")).await.unwrap();
    let began = Instant::now();
    let state = loop {
        let state = connection.send(fathom::InvokeStatus { thread }).await.unwrap();
        if state.waiting == Waiting::MonitorEnter {
            break state;
        }
        assert!(began.elapsed() < TIMEOUT, "{state:?}");
    };
    assert_eq!(state.level, 1);
    let owner = connection.send(thread_reference::Name { thread: state.owner }).await.unwrap();
    assert_eq!(owner, "holder");

    assert_eq!(cancel().await.unwrap(), CancelOutcome::Cancelled);
    assert!(matches!(session.finish_invoke().await.unwrap(), Outcome::Threw(_)));
    assert_eq!(session.stack().await, ["Standoff.main"]);
    session.invoke(Call::of_class("Standoff", "release", "()I")).await.unwrap();
    assert_eq!(session.finish().await, "released\n");
}

#[tokio::test]
async fn a_stop_and_a_cancellation_both_arrive() {
    let mut session = Program::compile("debug/Standoff").debug_to("spin").await;
    let connection = session.connection().clone();
    let thread = session.stop().unwrap().thread;
    let made = session.invoke(Call::of_class("Standoff", "reason", "()Ljava/lang/Error;")).await;
    let Outcome::Returned(Value::Object(reason)) = made.unwrap() else { panic!("no object") };
    session.break_at(Spot::method("Standoff", "enter")).await.unwrap();
    session.invoke_to_stop(Call::of_class("Standoff", "enter", "()V")).await.unwrap();
    connection.send(thread_reference::Stop { thread, throwable: reason.id }).await.unwrap();
    connection.send(fathom::CancelInvoke { thread }).await.unwrap();

    assert!(
        matches!(session.finish_invoke().await.unwrap(), Outcome::Threw(thrown) if thrown != reason.id)
    );
    session.invoke(Call::of_class("Standoff", "release", "()I")).await.unwrap();
    assert_eq!(session.finish().await, "stopped\n");
}

#[tokio::test]
async fn a_cancellation_outlasts_an_invoke_further_in() {
    let program = Program::compile("debug/Standoff");
    let mut session = program.debug_to("spin").await;
    let connection = session.connection().clone();
    let thread = session.stop().unwrap().thread;
    session.break_at(Spot::method("Standoff", "enter")).await.unwrap();
    session.invoke_to_stop(Call::of_class("Standoff", "enter", "()V")).await.unwrap();
    let cancelled = connection.send(fathom::CancelInvoke { thread }).await.unwrap();
    assert_eq!(cancelled, CancelOutcome::Cancelled);

    let inner = Call::of_class("java.lang.Thread", "interrupted", "()Z");
    assert_eq!(session.invoke(inner).await.unwrap(), Outcome::Returned(Value::Boolean(false)));
    assert!(matches!(session.finish_invoke().await.unwrap(), Outcome::Threw(_)));
    session.invoke(Call::of_class("Standoff", "release", "()I")).await.unwrap();
    assert_eq!(session.finish().await, "released\n");
}

#[tokio::test]
async fn a_paused_thread_can_invoke() {
    let mut session = Program::compile("debug/Standoff").debug_to("spin").await;
    let connection = session.connection().clone();
    let thread = session.stop().unwrap().thread;
    let class = session.classes_named("Standoff").await.unwrap()[0].id;
    let methods = connection.send(reference_type::Methods { class }).await.unwrap();
    let release = fathom::InvokePaused {
        thread,
        kind: InvokeKind::Static,
        class,
        object: ObjectId::NULL,
        method: methods.iter().find(|method| method.name == "release").unwrap().id,
        arguments: Vec::new(),
        options: InvokeOptions::SINGLE_THREADED,
    };
    session.resume().await.unwrap();
    let refusal = connection.send(release.clone()).await.unwrap_err();
    assert_eq!(refusal.code(), Some(ErrorCode::THREAD_NOT_SUSPENDED));

    connection.send(thread_reference::Suspend { thread }).await.unwrap();
    assert_eq!(connection.send(release).await.unwrap().value, Value::Int(7));
    assert_eq!(connection.send(thread_reference::SuspendCount { thread }).await.unwrap(), 1);
    connection.send(thread_reference::Resume { thread }).await.unwrap();
    assert_eq!(session.finish().await, "released\n");
}
