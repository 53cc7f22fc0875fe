//! Method, field and exception events.

use fathom_debugger::Action;
use fathom_debugger::protocol::commands::{reference_type, thread_reference};
use fathom_debugger::protocol::{Event, EventKind, Modifier, Value};

use crate::jni::dive;
use crate::support::{Program, SessionExt};

/// The entries to and exits from `Dive`'s methods between two marked lines.
async fn trace(argument: &str, until: &str) -> Vec<String> {
    let program = dive().arg(argument);
    let mut session = program.debug_to("enter C").await;
    for kind in [EventKind::MethodEntry, EventKind::MethodExitWithReturnValue] {
        let only_dive = vec![Modifier::ClassMatch { pattern: "Dive".into() }];
        session.request(kind, Action::Record, only_dive).await.unwrap();
    }
    session.break_at(program.spot(until)).await.unwrap();
    session.run_to_stop().await.unwrap();

    let mut trace = Vec::new();
    for event in session.take_recorded() {
        let method = session.place(event.location().unwrap()).await.unwrap().method;
        trace.push(match event {
            Event::MethodEntry { .. } => format!("> {method}"),
            Event::MethodExitWithReturnValue { value: Value::Int(value), .. } => {
                format!("< {method} {value}")
            }
            other => panic!("unexpected {other:?}"),
        });
    }
    session.finish().await;
    trace
}

#[tokio::test]
async fn every_method_reports_its_entry_and_its_value_once() {
    let expected = ["> inC", "> callback", "> twice", "< twice 4", "< callback 104", "< inC 105"];
    assert_eq!(trace("2", "print").await, expected);
}

#[tokio::test]
async fn a_method_that_throws_reports_no_exit() {
    assert_eq!(trace("-1", "handler").await, ["> inC", "> callback", "> twice"]);
}

#[tokio::test]
async fn a_method_is_on_the_stack_at_its_entry_and_at_its_exit() {
    let mut session = dive().debug_to("enter C").await;
    for kind in [EventKind::MethodEntry, EventKind::MethodExit] {
        let only_dive = vec![Modifier::ClassMatch { pattern: "Dive".into() }];
        session.request(kind, Action::Stop, only_dive).await.unwrap();
    }
    for depth in [2, 3, 4, 4, 3, 2, 1] {
        session.run_to_stop().await.unwrap();
        assert_eq!(session.stack().await.len(), depth);
    }
    session.finish().await;
}

#[tokio::test]
async fn an_exception_stops_at_its_throw_and_names_its_handler() {
    let program = dive().arg("-1");
    let mut session = program.debug_to("check").await;
    let class = session.classes_named("java.lang.RuntimeException").await.unwrap()[0].id;
    let modifiers = vec![Modifier::ExceptionOnly { class, caught: true, uncaught: true }];
    session.request(EventKind::Exception, Action::Stop, modifiers).await.unwrap();

    let stop = session.run_to_stop().await.unwrap();
    assert_eq!(session.expect_line(program.line("throw")).await, 4);
    let [Event::Exception { catch_location: Some(handler), .. }] = stop.events[..] else {
        panic!("unexpected {stop:?}");
    };
    assert_eq!(session.place(handler).await.unwrap().line, Some(program.line("handler")));
    assert!(session.finish().await.starts_with("java.lang.IllegalArgumentException: negative"));
}

#[tokio::test]
async fn a_synchronised_method_has_left_its_monitor_at_its_exit_event() {
    let mut session = Program::compile("debug/Edges").debug_to("inside").await;
    let connection = session.connection().clone();
    let thread = session.stop().unwrap().thread;
    let owned = || connection.send(thread_reference::OwnedMonitors { thread });
    assert_eq!(owned().await.unwrap().len(), 1);
    let only_edges = vec![Modifier::ClassMatch { pattern: "Edges".into() }];
    session.request(EventKind::MethodExit, Action::Stop, only_edges).await.unwrap();
    session.run_to_stop().await.unwrap();
    assert_eq!(session.stack().await, ["Edges.locked", "Edges.main"]);
    assert_eq!(owned().await.unwrap(), []);
    session.finish().await;
}

#[tokio::test]
async fn a_static_field_is_initialised_before_its_use_is_reported() {
    let program = Program::compile("debug/Edges");
    let mut session = program.debug_to("read").await;
    let (class, field) = session.field("Edges$Lazy", "value").await;
    for kind in [EventKind::FieldAccess, EventKind::FieldModification] {
        let only_value = vec![Modifier::FieldOnly { class, field }];
        session.request(kind, Action::Stop, only_value).await.unwrap();
    }
    session.run_to_stop().await.unwrap();
    assert_eq!(session.stack().await, ["Edges$Lazy.<clinit>", "Edges.main"]);
    session.run_to_stop().await.unwrap();
    session.expect_line(program.line("read")).await;
    let read = reference_type::GetValues { class, fields: vec![field] };
    assert_eq!(session.connection().send(read).await.unwrap(), [Value::Int(3)]);
    session.finish().await;
}
