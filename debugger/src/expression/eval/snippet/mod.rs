//! Runs an expression in the program, as a snippet. Lambdas need that, and so do statements.
//!
//! The debugger resolves the names and sends the tree to the interpreter in `expression/interpreter`,
//! which it has loaded into the program. A snippet is one invoke, so it works in a replay too, where
//! each invoke is made in a fork that loads the interpreter anew.
//!
//! A request is an `Object[]`: the tree, the reply, the interpreter's classes, the frame's class, and
//! the objects that the tree names by index. A reply is an `Object[]` too: how the snippet has ended,
//! then a descriptor and a value for the result, and the same for each local that it assigns.

mod expressions;
mod names;
mod node;
mod statements;
mod translator;

use fathom_protocol::commands::{array_reference, object_reference};
use fathom_protocol::{ObjectId, Tag, TaggedObject, Value};

use super::context::{Awaited, Evaluation, Mode, Request, refuse};
use crate::expression::syntax::{Binary, Expr, Kind};
use crate::expression::{Operand, Type, arithmetic};
use crate::{Error, Outcome, Result};
use translator::{Snippet, Translator};

const LOADER: &[u8] =
    include_bytes!(concat!(env!("OUT_DIR"), "/classes/java/lang/FathomLoader.class"));
const INTERPRETER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/interpreter.bin"));

/// The reply's place in a request.
const REPLY: i32 = 1;

/// Whether an expression runs as one snippet. Conditions and assignments are left to the debugger
/// where they can be, so that they call nothing until they must.
pub(super) fn is_needed_for(expression: &Expr) -> bool {
    use Kind::*;
    match &expression.kind {
        Assign(..) | Increment(..) => false,
        Binary(self::Binary::And | self::Binary::Or, left, _) => {
            left.has(|kind| matches!(kind, Matches(..)))
        }
        _ => expression.has(|kind| {
            matches!(
                kind,
                Lambda(..) | Reference(..) | TypeReference(..) | Switch(..) | Matches(..)
            )
        }),
    }
}

pub(super) fn is_refused_by_replay(error: &Error) -> bool {
    matches!(error, Error::Threw(text) if text.contains("this call cannot be made in a replay"))
}

impl Evaluation<'_> {
    /// The result is converted to `target`, if there is one.
    pub(super) async fn run_snippet(
        &mut self,
        expression: &Expr,
        target: Option<&Type>,
    ) -> Result<Operand> {
        if self.mode == Mode::TypeOnly {
            return refuse("the type of a lambda or a switch is not known until it runs".into());
        }
        let snippet = Translator::translate(self, expression, target).await?;
        if self.session.connection().is_replay() {
            return self.run_in_replay(snippet).await;
        }
        let interpreter = self.interpreter().await?;
        let request = self.new_request(&snippet, "Live", Value::NULL).await?;
        let class = self.class_of(interpreter).await?.id;
        let arguments = vec![array(request.array)];
        self.begin_exact(class, interpreter, "accept", "([Ljava/lang/Object;)V", arguments).await?;
        if self.mode == Mode::Stepwise {
            self.progress.awaited = Some((expression.id, Awaited::Snippet(request)));
            return Err(Error::NotStopped);
        }
        let outcome = self.session.complete_invoke().await?;
        self.reply_to(&request, outcome).await
    }

    /// A fork has no effects, so if its result cannot be copied it can be asked for a description.
    async fn run_in_replay(&mut self, snippet: Snippet) -> Result<Operand> {
        let classes = self.byte_array(INTERPRETER).await?;
        let request = self.new_request(&snippet, "Replaying", classes).await?;
        let outcome = self.define_loader(request.array).await?;
        match self.reply_to(&request, outcome).await {
            Err(error) if is_refused_by_replay(&error) => {
                let request = self.new_request(&snippet, "Describing", classes).await?;
                let outcome = self.define_loader(request.array).await?;
                self.reply_to(&request, outcome).await.map_err(with_likely_cause)
            }
            result => result,
        }
    }

    /// It is loaded once, and kept for as long as the debugger is attached.
    async fn interpreter(&mut self) -> Result<ObjectId> {
        if let Some(interpreter) = self.session.interpreter {
            return Ok(interpreter);
        }
        let classes = self.byte_array(INTERPRETER).await?;
        let request = self.object_array(&[Value::NULL, Value::NULL, classes]).await?;
        if let threw @ Outcome::Threw(_) = self.define_loader(request).await? {
            self.returned(threw).await?;
        }
        let object = self.reply_in(request).await?.ok_or_else(no_reply)?;
        self.session.connection().send(object_reference::DisableCollection { object }).await?;
        Ok(*self.session.interpreter.insert(object))
    }

    /// Defines and initialises `FathomLoader` beside `Object`, with the request as its class data.
    async fn define_loader(&mut self, request: ObjectId) -> Result<Outcome> {
        const HIDDEN_CLASS: i32 = 2;
        const SIGNATURE: &str = "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;[BII\
             Ljava/security/ProtectionDomain;ZILjava/lang/Object;)Ljava/lang/Class;";
        let host = self.require(&Type::object()).await?;
        let name = self.session.new_string("java.lang.FathomLoader").await?;
        let name = self.pin(name).await?;
        let arguments = vec![
            Value::NULL,
            self.class_object(host).await?,
            name,
            self.byte_array(LOADER).await?,
            Value::Int(0),
            Value::Int(LOADER.len() as i32),
            Value::NULL,
            Value::Boolean(true),
            Value::Int(HIDDEN_CLASS),
            array(request),
        ];
        let class = self.require(&Type::class("java.lang.ClassLoader")).await?;
        match self.begin_exact(class, ObjectId::NULL, "defineClass0", SIGNATURE, arguments).await {
            Err(Error::NotFound(_)) => {
                refuse("a lambda or a switch needs a program on JDK 17 or later".into())
            }
            Err(error) => Err(error),
            Ok(()) => self.session.complete_invoke().await,
        }
    }

    async fn new_request(
        &mut self,
        snippet: &Snippet,
        mode: &str,
        classes: Value,
    ) -> Result<Request> {
        let tree = self.byte_array(&snippet.tree.clone().text(mode).to_bytes()).await?;
        let frame_class = self.frame_class().await?.id;
        let head = [tree, Value::NULL, classes, self.class_object(frame_class).await?];
        let array = self.object_array(&[&head[..], &snippet.objects].concat()).await?;
        Ok(Request { array, assigned: snippet.assigned.clone() })
    }

    /// Reads the result, and stores what the snippet has assigned to the frame's locals.
    pub(super) async fn reply_to(
        &mut self,
        request: &Request,
        outcome: Outcome,
    ) -> Result<Operand> {
        let Some(reply) = self.reply_in(request.array).await? else {
            self.returned(outcome).await?;
            return Err(no_reply());
        };
        let length = 3 + 2 * request.assigned.len() as i32;
        let read = array_reference::GetValues { array: reply, first: 0, length };
        let values = self.session.connection().send(read).await?.values;
        let [ending, descriptor, result, locals @ ..] = &values[..] else { return Err(no_reply()) };
        for (name, pair) in request.assigned.iter().zip(locals.chunks_exact(2)) {
            let value = self.replied(pair[0], pair[1]).await?.value().unwrap_or(Value::NULL);
            self.session.set_local(self.frame, name, value).await?;
        }
        match self.session.string(*ending).await?.as_str() {
            "returned" => self.replied(*descriptor, *result).await,
            "described" => {
                let class = Type::of_signature(&self.session.string(*descriptor).await?)?;
                Ok(Operand::description(class, &self.session.string(*result).await?))
            }
            "threw" => Err(Error::Threw(self.session.string(*result).await?)),
            _ => refuse(self.session.string(*result).await?),
        }
    }

    /// A primitive comes as its bits in decimal, since a replay may not be able to keep its box.
    async fn replied(&mut self, descriptor: Value, value: Value) -> Result<Operand> {
        let declared = match self.session.string(descriptor).await?.as_str() {
            "" => Type::Null,
            descriptor => Type::of_signature(descriptor)?,
        };
        let Type::Primitive(tag) = declared else {
            return Ok(Operand::new(declared, self.pin(value).await?));
        };
        let bits: i64 = self.session.string(value).await?.parse().map_err(|_| no_reply())?;
        let value = match tag {
            Tag::Void => Some(Value::Void),
            Tag::Boolean => Some(Value::Boolean(bits != 0)),
            Tag::Float | Tag::Double => {
                arithmetic::cast(Value::Double(f64::from_bits(bits as u64)), tag)
            }
            _ => arithmetic::cast(Value::Long(bits), tag),
        };
        Ok(Operand::new(declared, value.ok_or_else(no_reply)?))
    }

    async fn reply_in(&self, request: ObjectId) -> Result<Option<ObjectId>> {
        let read = array_reference::GetValues { array: request, first: REPLY, length: 1 };
        Ok(self
            .session
            .connection()
            .send(read)
            .await?
            .values
            .pop()
            .and_then(|reply| reply.object()))
    }

    async fn byte_array(&mut self, bytes: &[u8]) -> Result<Value> {
        let values: Vec<_> = bytes.iter().map(|&byte| Value::Byte(byte as i8)).collect();
        self.array_holding(Type::Primitive(Tag::Byte), &values).await
    }

    async fn object_array(&mut self, objects: &[Value]) -> Result<ObjectId> {
        Ok(self.array_holding(Type::object(), objects).await?.object().unwrap_or_default())
    }

    async fn array_holding(&mut self, component: Type, values: &[Value]) -> Result<Value> {
        let array = self.new_array(&Type::Array(component.into()), &[values.len() as i32]).await?;
        self.fill(array, values).await?;
        Ok(array)
    }
}

/// The VM names only the native method that a class loader has come to.
fn with_likely_cause(error: Error) -> Error {
    match error {
        Error::Threw(text) if text.contains("it needs native code") => Error::Threw(format!(
            "{text}. It uses the outside, or a class of the program's that the run has yet to load"
        )),
        other => other,
    }
}

fn array(id: ObjectId) -> Value {
    Value::Object(TaggedObject { tag: Tag::Array, id })
}

fn no_reply() -> Error {
    Error::Malformed("the reply to a snippet is not whole".into())
}
