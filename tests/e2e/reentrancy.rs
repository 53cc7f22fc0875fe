//! An invoke leaves each kind of stop as it was. Watchpoints see writes that bypass the bytecode.

use fathom_debugger::protocol::commands::{object_reference, reference_type};
use fathom_debugger::protocol::{Event, EventKind, Modifier, Value};
use fathom_debugger::{Action, Call, Outcome, Session, Spot, Step};

use crate::support::{Debuggee, Program, SessionExt};

const OUTPUT: &str = "made\nin flight\n5\n4 1\n";

fn moments() -> Program {
    Program::compile("debug/Moments")
}

async fn stir(session: &mut Session) {
    let depth = session.depth().await.unwrap();
    let outcome = session.invoke(Call::of_class("Moments", "stir", "()I")).await.unwrap();
    assert_eq!(outcome, Outcome::Returned(Value::Int(1)));
    assert_eq!(session.depth().await.unwrap(), depth);
}

/// Stops at the first event that the request lets through, invokes there, and runs to the end.
async fn check_invoke_at(mut session: Debuggee, kind: EventKind, mut modifiers: Vec<Modifier>) {
    modifiers.push(Modifier::Count { count: 1 });
    session.request(kind, Action::Stop, modifiers).await.unwrap();
    session.run_to_stop().await.unwrap();
    stir(&mut session).await;
    assert_eq!(session.finish().await, OUTPUT);
}

async fn watched_field(session: &Session) -> Modifier {
    let class = session.classes_named("Moments").await.unwrap()[0].id;
    let fields = session.connection().send(reference_type::Fields { class }).await.unwrap();
    Modifier::FieldOnly {
        class,
        field: fields.iter().find(|field| field.name == "watched").unwrap().id,
    }
}

#[tokio::test]
async fn an_invoke_keeps_the_value_being_returned() {
    let only = Modifier::ClassMatch { pattern: "Moments".into() };
    check_invoke_at(
        moments().debug_to("make").await,
        EventKind::MethodExitWithReturnValue,
        vec![only],
    )
    .await;
}

#[tokio::test]
async fn an_invoke_keeps_the_exception_in_flight() {
    check_invoke_at(moments().debug_to("throw").await, EventKind::Exception, Vec::new()).await;
}

#[tokio::test]
async fn an_invoke_runs_while_a_class_is_being_prepared() {
    let only = Modifier::ClassMatch { pattern: "Moments$Late".into() };
    check_invoke_at(moments().debug_to("start").await, EventKind::ClassPrepare, vec![only]).await;
}

#[tokio::test]
async fn an_invoke_keeps_the_operands_of_a_watched_write() {
    let session = moments().debug_to("start").await;
    let field = watched_field(&session).await;
    check_invoke_at(session, EventKind::FieldModification, vec![field]).await;
}

#[tokio::test]
async fn an_invoke_runs_in_an_initialiser_between_steps_and_next_to_an_overflow() {
    let program = moments();
    let mut session = program.debug_to("start").await;
    for line in 1..=2 {
        session.step(Step::OVER).await.unwrap();
        stir(&mut session).await;
        let skips_try = if line == 2 { 1 } else { 0 };
        session.expect_line(program.line("start") + line + skips_try).await;
    }
    session.break_at(Spot::line("Moments$Late", program.line("initialiser"))).await.unwrap();
    session.break_at(program.spot("overflowed")).await.unwrap();
    for _ in 0..2 {
        session.run_to_stop().await.unwrap();
        stir(&mut session).await;
    }
    assert_eq!(session.finish().await, OUTPUT);
}

#[tokio::test]
async fn a_watchpoint_sees_reflection_var_handles_and_unsafe() {
    let mut session = moments().debug_to("start").await;
    let field = watched_field(&session).await;
    session.request(EventKind::FieldModification, Action::Record, vec![field]).await.unwrap();
    session.finish().await;
    let written = session.take_recorded().into_iter().map(|event| match event {
        Event::FieldModification { value, .. } => value,
        other => panic!("unexpected {other:?}"),
    });
    assert_eq!(written.collect::<Vec<_>>(), [1, 2, 3, 4].map(Value::Int));
}

#[tokio::test]
async fn an_object_that_the_debugger_made_survives_a_collection() {
    let mut session = moments().debug_to("start").await;
    let text = session.new_string("fresh").await.unwrap();
    stir(&mut session).await;
    let object = text.object().unwrap();
    assert!(!session.connection().send(object_reference::IsCollected { object }).await.unwrap());
    assert_eq!(session.string(text).await.unwrap(), "fresh");
    session.finish().await;
}
