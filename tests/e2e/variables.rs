//! Reading and setting local variables, and asking about objects.

use fathom_debugger::protocol::commands::{array_type, object_reference, reference_type};
use fathom_debugger::protocol::{ErrorCode, Value};

use crate::jni::dive;
use crate::support::{Program, SessionExt};

#[tokio::test]
async fn locals_of_every_type_are_read_and_set_in_a_calling_frame() {
    let mut session = Program::compile("debug/Locals").debug_to("collect").await;
    let changes = [
        ("z", Value::Boolean(true), Value::Boolean(false)),
        ("b", Value::Byte(-1), Value::Byte(-128)),
        ("c", Value::Char(b'c'.into()), Value::Char(b'd'.into())),
        ("s", Value::Short(-2), Value::Short(-300)),
        ("i", Value::Int(3), Value::Int(-7)),
        ("j", Value::Long(1 << 40), Value::Long(-5_000_000_000)),
        ("f", Value::Float(0.5), Value::Float(1.5)),
        ("d", Value::Double(-0.25), Value::Double(2.75)),
    ];
    for (name, old, new) in changes {
        assert_eq!(session.local(1, name).await.unwrap(), old, "{name}");
        session.set_local(1, name, new).await.unwrap();
    }

    let text = session.local(1, "text").await.unwrap();
    assert_eq!(session.string(text).await.unwrap(), "na\u{ef}ve \u{1f30a}");
    // The frame is all that keeps this string through the collection that follows.
    let text = session.new_string("fresh").await.unwrap();
    session.set_local(1, "text", text).await.unwrap();

    assert_eq!(session.finish().await, "false -128 d -300 -7 -5000000000\n1.5 2.75 fresh\n");
}

#[tokio::test]
async fn a_local_below_c_is_in_scope_once_assigned_and_keeps_its_type() {
    let mut session = dive().debug_to("twice").await;
    assert!(session.local(1, "doubled").await.is_err());
    assert_eq!(session.local(3, "n").await.unwrap(), Value::Int(20));

    let refusal = session.set_local(0, "n", Value::Float(1.0)).await.unwrap_err();
    assert_eq!(refusal.code(), Some(ErrorCode::TYPE_MISMATCH));
    session.set_local(0, "n", Value::Int(1)).await.unwrap();
    assert_eq!(session.finish().await, "result 103\n");
}

#[tokio::test]
async fn an_object_refers_to_its_class() {
    let mut session = Program::compile("debug/Edges").debug_to("call").await;
    let connection = session.connection();
    let class = session.classes_named("Edges").await.unwrap()[0].id;
    let object = connection.send(reference_type::ClassObject { class }).await.unwrap();
    let referrers = connection.send(object_reference::ReferringObjects { object, max: 0 }).await;
    let instance = session.static_object("Edges", "instance").await;
    assert!(referrers.unwrap().iter().any(|referrer| referrer.id == instance));
    session.finish().await;
}

#[tokio::test]
async fn an_array_of_negative_length_is_refused() {
    let mut session = Program::compile("debug/Edges").debug_to("call").await;
    let object = session.static_object("Edges", "numbers").await;
    let class = session.connection().send(object_reference::ReferenceType { object }).await;
    let command = array_type::NewInstance { class: class.unwrap().id, length: -1 };
    let refusal = session.connection().send(command).await.unwrap_err();
    assert_eq!(refusal.code(), Some(ErrorCode::OUT_OF_MEMORY));
    session.finish().await;
}

/// Eclipse hashes an id's low half, and `HashMap` folds that and masks it.
#[tokio::test]
async fn field_ids_share_a_bucket_of_a_small_hash_table() {
    let mut session = Program::compile("debug/Edges").debug_to("call").await;
    let mut buckets = Vec::new();
    for (class, name) in [("Edges", "instance"), ("Edges", "numbers"), ("Edges$Lazy", "value")] {
        let hash = session.field(class, name).await.1.0 as u32;
        buckets.push((hash ^ hash >> 16) % 16);
    }
    assert_eq!(buckets, [buckets[0]; 3]);
    session.finish().await;
}
