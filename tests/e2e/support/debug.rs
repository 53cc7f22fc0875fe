//! Assertions on a debugging session. Whatever looks at the stack also checks its depth.

use fathom_debugger::protocol::commands::reference_type::{Fields, GetValues};
use fathom_debugger::protocol::{FieldId, ObjectId, ReferenceTypeId, StackDepth, ThreadId, Value};
use fathom_debugger::{Process, Session};

use super::TIMEOUT;

pub trait SessionExt {
    /// `Class.method` of each frame, innermost first.
    async fn stack(&mut self) -> Vec<String>;

    /// Asserts the line of the stop and of its innermost frame, and returns the depth.
    async fn expect_line(&mut self, line: i32) -> usize;

    async fn field(&self, class: &str, name: &str) -> (ReferenceTypeId, FieldId);

    /// What a static field holds.
    async fn static_object(&self, class: &str, name: &str) -> ObjectId;

    async fn static_thread(&self, class: &str, name: &str) -> ThreadId {
        ThreadId(self.static_object(class, name).await.0)
    }
}

impl SessionExt for Session {
    async fn stack(&mut self) -> Vec<String> {
        let frames = self.frames().await.unwrap();
        let length = frames.len() as i32;
        assert_eq!(self.depth().await.unwrap(), StackDepth { counter: length, walk: length });
        frames.iter().map(|frame| format!("{}.{}", frame.place.class, frame.place.method)).collect()
    }

    async fn expect_line(&mut self, line: i32) -> usize {
        let place = self.stop().unwrap().place.clone().expect("the stop has a location");
        assert_eq!(place.line, Some(line), "stopped at {place}");
        assert_eq!(self.frames().await.unwrap()[0].place, place);
        self.stack().await.len()
    }

    async fn field(&self, class: &str, name: &str) -> (ReferenceTypeId, FieldId) {
        let class = self.classes_named(class).await.unwrap()[0].id;
        let fields = self.connection().send(Fields { class }).await.unwrap();
        (class, fields.iter().find(|field| field.name == name).expect("the field exists").id)
    }

    async fn static_object(&self, class: &str, name: &str) -> ObjectId {
        let (class, field) = self.field(class, name).await;
        let values = self.connection().send(GetValues { class, fields: vec![field] }).await;
        let Value::Object(object) = values.unwrap()[0] else { panic!("{name} is a primitive") };
        object.id
    }
}

/// The port that a VM started with `server=y` announces.
pub async fn listening_port(vm: &Process) -> String {
    let port = vm.wait_for_output(TIMEOUT, |output| {
        let text = output.stdout_text();
        let (_, rest) = text.split_once("Listening for transport dt_socket at address: ")?;
        Some(rest.split_once('\n')?.0.to_owned())
    });
    port.await.unwrap()
}
