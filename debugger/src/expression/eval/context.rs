//! The state of the evaluator: what lasts between evaluations, and what belongs to one.

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::Arc;

use fathom_protocol::commands::{array_reference, object_reference};
use fathom_protocol::{ObjectId, ReferenceTypeId, Tag, Value};

use super::class_info::Class;
use crate::expression::syntax::NodeId;
use crate::expression::{Operand, Type, arithmetic};
use crate::{Error, Result, Session};

pub(super) type Boxed<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

/// What lasts from one evaluation to the next.
#[derive(Default)]
pub(crate) struct Evaluator {
    /// By name, with its `$`.
    pub(super) variables: HashMap<String, Operand>,
    pub(super) classes: HashMap<ReferenceTypeId, Arc<Class>>,
    /// Objects that are kept from the collector.
    pub(super) pinned: Vec<ObjectId>,
    /// Whether an expression has asked for the program's exit status.
    pub has_read_exit: bool,
}

impl Evaluator {
    pub fn at<'a>(&'a mut self, session: &'a mut Session, frame: usize) -> Evaluation<'a> {
        let mode = Mode::PassOver;
        Evaluation {
            state: self,
            session,
            frame,
            mode,
            may_load: true,
            progress: Progress::default(),
            chain: Chain::Outside,
        }
    }

    pub fn variable_names(&self) -> impl Iterator<Item = &String> {
        self.variables.keys()
    }

    pub fn forget(&mut self, variable: &str) {
        self.variables.remove(variable);
    }

    /// Drops the cached classes, after a redefinition.
    pub fn forget_classes(&mut self) {
        self.classes.clear();
    }

    /// Unpins every object that no debugger variable holds.
    pub async fn release(&mut self, session: &Session) {
        let is_kept = |object| self.variables.values().any(|kept| kept.object() == Some(object));
        for object in self.pinned.extract_if(.., |&mut object| !is_kept(object)) {
            // It fails only if the object or the VM has gone, and then nothing is held.
            let _ = session.connection().send(object_reference::EnableCollection { object }).await;
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// Calls run to completion, ignoring breakpoints.
    PassOver,
    /// Evaluation is suspended at each call in the expression, so that the call can stop.
    Stepwise,
    /// Nothing runs, and values are placeholders.
    TypeOnly,
}

/// How far a stepwise evaluation has come. No node is evaluated twice.
#[derive(Default)]
pub(crate) struct Progress {
    pub(super) done: HashMap<NodeId, Operand>,
    pub(super) awaited: Option<(NodeId, Awaited)>,
}

/// The invoke that an evaluation waits for.
pub(super) enum Awaited {
    Call(Returns),
    Snippet(Request),
}

/// A snippet that the program has been given.
pub(super) struct Request {
    pub array: ObjectId,
    /// The frame's locals that it assigns.
    pub assigned: Vec<String>,
}

/// In a replay, whether the chain of calls that is being evaluated could be run again from its start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Chain {
    Outside,
    Repeatable,
    /// It has read a debugger's variable, whose object keeps what a call does to it.
    Exposed,
    Unrepeatable,
}

/// The result type of a call, and whether it is a type variable in the source.
#[derive(Clone)]
pub(super) struct Returns {
    pub declared: Type,
    pub is_generic: bool,
}

/// One evaluation, in one frame.
pub(crate) struct Evaluation<'a> {
    pub(super) state: &'a mut Evaluator,
    pub(super) session: &'a mut Session,
    pub(super) frame: usize,
    pub(super) mode: Mode,
    /// Whether a name may have a class loaded in the program.
    pub(super) may_load: bool,
    pub(super) progress: Progress,
    pub(super) chain: Chain,
}

impl Evaluation<'_> {
    pub(super) async fn length(&self, array: ObjectId) -> Result<i32> {
        self.session.connection().send(array_reference::Length { array }).await
    }

    /// Keeps an object from being collected until [`Evaluator::release`].
    pub(super) async fn pin(&mut self, value: Value) -> Result<Value> {
        if let Some(object) = value.object()
            && !self.state.pinned.contains(&object)
        {
            self.session.connection().send(object_reference::DisableCollection { object }).await?;
            self.state.pinned.push(object);
        }
        Ok(value)
    }
}

/// Stands for any value of a type. It is not zero, so that it can be divided by.
pub(super) fn placeholder(declared: &Type) -> Value {
    match declared {
        Type::Primitive(Tag::Boolean) => Value::Boolean(false),
        Type::Primitive(tag) => arithmetic::cast(Value::Int(1), *tag).unwrap_or(Value::Void),
        _ => Value::NULL,
    }
}

pub(super) fn refuse<T>(message: String) -> Result<T> {
    Err(Error::Expression(message))
}

pub(super) fn null_pointer(action: &str) -> Error {
    Error::Threw(format!("java.lang.NullPointerException: cannot {action} null"))
}
