//! Reading and setting local variables.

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
