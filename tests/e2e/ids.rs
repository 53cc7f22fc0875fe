//! The errors that JDWP specifies for an id that is unknown, stale or of the wrong kind.

use fathom_debugger::protocol::commands::class_loader_reference::VisibleClasses;
use fathom_debugger::protocol::commands::{COMMANDS, method, reference_type, thread_reference};
use fathom_debugger::protocol::{
    ErrorCode, Event, EventKind, Location, Modifier, ObjectId, TypeTag,
};
use fathom_debugger::{Action, Session};

use crate::support::{Program, SessionExt};

const UNKNOWN: u64 = 0x1234_5678;

/// The error of each command of a set, when `id` comes first and only zeros follow.
async fn errors(session: &Session, set: &str, id: u64) -> Vec<(&'static str, ErrorCode)> {
    let mut found = Vec::new();
    for command in COMMANDS.iter().filter(|command| command.set_name == set) {
        let mut body = [&id.to_be_bytes()[..], &[0; 48]].concat();
        if command.name == "ForceEarlyReturn" {
            body[8] = b'V';
        }
        let reply = session.connection().send_raw(command.id, body).await.unwrap();
        found.push((command.name, reply.error));
    }
    // The specification lists no error for it.
    found.retain(|(name, _)| *name != "EnableCollection");
    assert!(!found.is_empty(), "{set}");
    found
}

async fn expect_errors(session: &Session, set: &str, id: u64, expected: ErrorCode) {
    for (name, error) in errors(session, set, id).await {
        assert_eq!(error, expected, "{set}.{name} with {id:#x}");
    }
}

#[tokio::test]
async fn every_command_tells_the_wrong_kind_from_the_unknown() {
    let mut session = Program::compile("debug/Passing").debug_to("loaded").await;
    let connection = session.connection();
    let (class, field) = session.field("Passing", "guest").await;
    let thread = session.stop().unwrap().thread;
    let group = connection.send(thread_reference::ThreadGroup { thread }).await.unwrap();
    let others = [thread.0, group.0, class.0, field.0];
    let sets = [
        ("ReferenceType", ErrorCode::INVALID_CLASS, class.0),
        ("ClassType", ErrorCode::INVALID_CLASS, class.0),
        ("InterfaceType", ErrorCode::INVALID_CLASS, 0),
        ("Method", ErrorCode::INVALID_CLASS, class.0),
        ("ArrayType", ErrorCode::INVALID_ARRAY, 0),
        ("StringReference", ErrorCode::INVALID_STRING, 0),
        ("ThreadReference", ErrorCode::INVALID_THREAD, thread.0),
        ("StackFrame", ErrorCode::INVALID_THREAD, thread.0),
        ("ThreadGroupReference", ErrorCode::INVALID_THREAD_GROUP, group.0),
        ("ArrayReference", ErrorCode::INVALID_ARRAY, 0),
        ("ClassLoaderReference", ErrorCode::INVALID_CLASS_LOADER, 0),
        ("ClassObjectReference", ErrorCode::INVALID_OBJECT, 0),
        ("ModuleReference", ErrorCode::INVALID_MODULE, 0),
    ];
    for (set, wrong_kind, right) in sets {
        for id in others.into_iter().filter(|&id| id != right) {
            expect_errors(&session, set, id, wrong_kind).await;
        }
        let unknown = if set == "ModuleReference" { wrong_kind } else { ErrorCode::INVALID_OBJECT };
        expect_errors(&session, set, UNKNOWN, unknown).await;
    }
    let mut of_objects = errors(&session, "ObjectReference", UNKNOWN).await;
    // An invoke's thread, which is null, is looked at first.
    of_objects.retain(|&(_, error)| error != ErrorCode::INVALID_OBJECT);
    assert_eq!(of_objects, [("InvokeMethod", ErrorCode::INVALID_THREAD)]);
    session.finish().await;
}

#[tokio::test]
async fn the_null_loader_is_the_boot_loader() {
    let mut session = Program::compile("debug/Passing").debug_to("loaded").await;
    let seen = session.connection().send(VisibleClasses { loader: ObjectId::NULL }).await.unwrap();
    for (name, is_seen) in [("java.lang.Object", true), ("Passing", false)] {
        assert_eq!(seen.contains(&session.classes_named(name).await.unwrap()[0]), is_seen);
    }
    session.finish().await;
}

#[tokio::test]
async fn the_ids_and_requests_of_an_unloaded_class_end_with_it() {
    let program = Program::compile("debug/Passing");
    let mut session = program.debug_to("loaded").await;
    let connection = session.connection().clone();
    let (class, field) = session.field("Passing$Guest", "visits").await;
    let method = connection.send(reference_type::Methods { class }).await.unwrap()[1].id;
    let location = Location { type_tag: TypeTag::Class, class, method, index: 0 };
    let requests = [
        (EventKind::Breakpoint, Modifier::LocationOnly { location }),
        (EventKind::FieldModification, Modifier::FieldOnly { class, field }),
        (EventKind::MethodEntry, Modifier::ClassOnly { class }),
        (EventKind::ClassUnload, Modifier::ClassMatch { pattern: "*$Guest".into() }),
    ];
    for (kind, modifier) in requests {
        session.request(kind, Action::Record, vec![modifier]).await.unwrap();
    }
    session.break_at(program.spot("unloaded")).await.unwrap();
    session.run_to_stop().await.unwrap();

    expect_errors(&session, "ReferenceType", class.0, ErrorCode::INVALID_OBJECT).await;
    let refusal = connection.send(method::Bytecodes { class, method }).await.unwrap_err();
    assert_eq!(refusal.code(), Some(ErrorCode::INVALID_OBJECT));
    let class = session.classes_named("Passing").await.unwrap()[0].id;
    let refusal = connection.send(method::Bytecodes { class, method }).await.unwrap_err();
    assert_eq!(refusal.code(), Some(ErrorCode::INVALID_METHODID));
    let fields = vec![field];
    let refusal = connection.send(reference_type::GetValues { class, fields }).await.unwrap_err();
    assert_eq!(refusal.code(), Some(ErrorCode::INVALID_FIELDID));

    session.finish().await;
    let events = session.take_recorded();
    let is_unload = |event: &Event| matches!(event, Event::ClassUnload { signature, .. } if signature == "LPassing$Guest;");
    assert!(events.len() == 1 && is_unload(&events[0]), "{events:?}");
}
