//! Calling methods in the stopped program.
//!
//! Each invoke in progress is a [`Level`] that keeps the stop where it was begun. A stop inside it
//! is a stop like any other, and on Fathom another invoke can be begun there.

use fathom_protocol::commands::{class_type, fathom, interface_type, object_reference};
use fathom_protocol::{
    ErrorCode, InvokeKind, InvokeOptions, InvokeResult, MethodId, ObjectId, ReferenceTypeId,
    TypeTag, Value,
};
use tokio::time::Instant;

use super::state::{Level, PendingReply};
use crate::{Error, Halt, Outcome, Result, Session, Stop};

/// A method to invoke, by name and descriptor. Arguments must have the parameters' types.
#[derive(Clone, Debug)]
pub struct Call {
    target: Target,
    method: String,
    signature: String,
    arguments: Vec<Value>,
    options: InvokeOptions,
}

#[derive(Clone, Debug)]
enum Target {
    Object(ObjectId),
    Class(String),
}

const CONSTRUCTOR: &str = "<init>";

impl Call {
    /// A virtual call, as in `Call::on(list, "size", "()I")`.
    pub fn on(object: ObjectId, method: &str, signature: &str) -> Self {
        Self::to(Target::Object(object), method, signature)
    }

    /// A static method of a class that is loaded.
    pub fn of_class(class: &str, method: &str, signature: &str) -> Self {
        Self::to(Target::Class(class.to_owned()), method, signature)
    }

    /// A constructor of a class that is loaded. The call returns the new object.
    pub fn constructor(class: &str, signature: &str) -> Self {
        Self::of_class(class, CONSTRUCTOR, signature)
    }

    /// Appends arguments. The receiver is not one of them.
    pub fn args(mut self, arguments: impl IntoIterator<Item = Value>) -> Self {
        self.arguments.extend(arguments);
        self
    }

    /// Lets the other threads run meanwhile. By default they stay suspended, with their locks.
    pub fn resuming_all_threads(self) -> Self {
        Self { options: InvokeOptions::empty(), ..self }
    }

    fn to(target: Target, method: &str, signature: &str) -> Self {
        Self {
            target,
            method: method.to_owned(),
            signature: signature.to_owned(),
            arguments: Vec::new(),
            options: InvokeOptions::SINGLE_THREADED,
        }
    }
}

/// A method to invoke, by its ids. The object is null unless the kind takes one.
pub(crate) struct Invocation {
    pub kind: InvokeKind,
    pub class: ReferenceTypeId,
    pub in_interface: bool,
    pub object: ObjectId,
    pub method: MethodId,
    pub arguments: Vec<Value>,
}

impl Session {
    /// Invokes a method on the stopped thread, passing over any stop inside it. After a time-out
    /// the invoke is still in progress.
    pub async fn invoke(&mut self, call: Call) -> Result<Outcome> {
        self.begin_invoke(call).await?;
        self.finish_invoke().await
    }

    /// Invokes a method and waits for it to stop inside, one level deeper. Any other halt is an error.
    pub async fn invoke_to_stop(&mut self, call: Call) -> Result<Stop> {
        self.begin_invoke(call).await?;
        self.run_to_stop().await
    }

    /// Sets an invoke running. [`wait`](Self::wait) reports a stop inside it, or its return.
    pub async fn begin_invoke(&mut self, call: Call) -> Result<()> {
        let options = call.options;
        let invocation = self.resolve(call).await?;
        self.send_invoke(invocation, options)
    }

    /// Runs the innermost invoke to its end, passing over stops. The program is then back at the
    /// stop where that invoke was begun.
    pub async fn finish_invoke(&mut self) -> Result<Outcome> {
        if self.invokes.is_empty() {
            return Err(Error::NoInvoke);
        }
        let start = Instant::now();
        loop {
            self.resume().await?;
            match self.wait_since(start, "the invoke to return").await? {
                Halt::Stopped(_) => {}
                Halt::Returned(outcome) => return Ok(outcome),
                Halt::Exited(status) => return Err(self.exited(status)),
            }
        }
    }

    /// The number of invokes in progress.
    pub fn level(&self) -> usize {
        self.invokes.len()
    }

    /// Returns to the innermost invoke's stop if its reply, or its refusal, has come.
    pub(super) fn take_finished_invoke(&mut self) -> Option<Result<Outcome>> {
        let reply = self.invokes.last_mut()?.reply.take()?;
        self.stop = self.invokes.pop()?.begun_at;
        Some(reply.map(|InvokeResult { value, exception }| {
            if exception.is_null() {
                Outcome::Returned(value)
            } else {
                Outcome::Threw(exception.id)
            }
        }))
    }

    async fn resolve(&mut self, call: Call) -> Result<Invocation> {
        let Call { target, method: name, signature, arguments, .. } = call;
        let (kind, object, owner) = match target {
            Target::Object(object) => {
                let owner = self.connection.send(object_reference::ReferenceType { object });
                (InvokeKind::Virtual, object, owner.await?)
            }
            Target::Class(class) => {
                let kind = if name == CONSTRUCTOR { InvokeKind::New } else { InvokeKind::Static };
                let owner = self.classes_named(&class).await?.into_iter().next();
                let missing = || Error::NotFound(format!("loaded class {class}"));
                (kind, ObjectId::NULL, owner.ok_or_else(missing)?)
            }
        };
        let (class, method) = self.find_method(owner.id, &name, &signature).await?;
        let in_interface = owner.tag == TypeTag::Interface;
        Ok(Invocation { kind, class, in_interface, object, method, arguments })
    }

    pub(super) fn send_invoke(&mut self, what: Invocation, options: InvokeOptions) -> Result<()> {
        let Invocation { kind, class, in_interface, object, method, arguments } = what;
        let connection = &self.connection;
        let stop = self.stop()?;
        let thread = stop.thread;
        let pending: PendingReply = match kind {
            _ if connection.is_fathom() && !stop.is_at_event() => {
                let command = fathom::InvokePaused {
                    thread,
                    kind,
                    class,
                    object,
                    method,
                    arguments,
                    options,
                };
                let reply = connection.send_without_timeout(command);
                Box::pin(async {
                    reply.await.map_err(|error| match error.code() {
                        Some(ErrorCode::INVALID_THREAD) => Error::NotInJava,
                        _ => error,
                    })
                })
            }
            InvokeKind::Virtual | InvokeKind::Nonvirtual => {
                let is_virtual = kind == InvokeKind::Virtual;
                let options =
                    if is_virtual { options } else { options | InvokeOptions::NONVIRTUAL };
                let command = object_reference::InvokeMethod {
                    object,
                    thread,
                    class,
                    method,
                    arguments,
                    options,
                };
                Box::pin(connection.send_without_timeout(command))
            }
            InvokeKind::New => {
                let command = class_type::NewInstance { class, thread, method, arguments, options };
                let reply = connection.send_without_timeout(command);
                Box::pin(async {
                    let new = reply.await?;
                    Ok(InvokeResult { value: Value::Object(new.object), exception: new.exception })
                })
            }
            InvokeKind::Static if in_interface => {
                let command =
                    interface_type::InvokeMethod { class, thread, method, arguments, options };
                Box::pin(connection.send_without_timeout(command))
            }
            InvokeKind::Static => {
                let command =
                    class_type::InvokeMethod { class, thread, method, arguments, options };
                Box::pin(connection.send_without_timeout(command))
            }
        };
        let begun_at = self.stop.take();
        self.invokes.push(Level { thread, begun_at, pending, reply: None, is_abandoned: false });
        Ok(())
    }
}
