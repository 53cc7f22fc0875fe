//! The evaluator: one walk of the tree that finds each node's type and its value.
//!
//! The branch that a conditional does not take is walked for its type alone, and runs nothing.
//! A value of a generic type counts as being of its class, which stands in for type inference.

mod calls;
mod class_lookup;
mod classes;
mod convert;
mod names;
mod operators;
mod show;
mod terms;

use std::collections::HashMap;
use std::pin::Pin;

use fathom_protocol::commands::{array_reference, object_reference};
use fathom_protocol::{ObjectId, Tag, Value};

use super::syntax::{Expr, Kind, NodeId};
use super::{Operand, Type, arithmetic};
use crate::{Error, Outcome, Result, Session};

type Boxed<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

/// What lasts from one evaluation to the next.
#[derive(Default)]
pub(crate) struct Evaluator {
    /// By name, with its `$`.
    variables: HashMap<String, Operand>,
    classes: classes::Cache,
    /// Objects that are kept from the collector.
    pinned: Vec<ObjectId>,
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
        }
    }

    pub fn variable_names(&self) -> impl Iterator<Item = &String> {
        self.variables.keys()
    }

    pub fn forget(&mut self, variable: &str) {
        self.variables.remove(variable);
    }

    /// After a class has been redefined.
    pub fn forget_classes(&mut self) {
        self.classes = classes::Cache::default();
    }

    /// Lets go of every object that no variable holds.
    pub async fn release(&mut self, session: &Session) {
        let is_kept = |object| self.variables.values().any(|kept| kept.object() == Some(object));
        for object in self.pinned.extract_if(.., |&mut object| !is_kept(object)) {
            // It fails only if the object or the VM has gone, and then nothing is held.
            let _ = session.connection().send(object_reference::EnableCollection { object }).await;
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// Calls run to their end.
    PassOver,
    /// A call that is written in the expression is begun, and the walk breaks off.
    Stepwise,
    /// Nothing runs, and values are placeholders.
    TypeOnly,
}

/// How far a stepwise evaluation has come. No node is evaluated twice.
#[derive(Default)]
pub(crate) struct Progress {
    done: HashMap<NodeId, Operand>,
    awaited: Option<(NodeId, calls::Returns)>,
}

pub(crate) enum Calling {
    Finished(Operand),
    /// An invoke is in progress. Go on when it has returned.
    Begun(Progress),
}

/// An evaluator at work in one frame.
pub(crate) struct Evaluation<'a> {
    state: &'a mut Evaluator,
    session: &'a mut Session,
    frame: usize,
    mode: Mode,
    /// Whether a name may have a class loaded in the program.
    may_load: bool,
    progress: Progress,
}

impl Evaluation<'_> {
    /// Evaluates up to the next call, given how the one before it ended.
    pub async fn call(
        &mut self,
        expression: &Expr,
        resumed: Option<(Progress, Outcome)>,
    ) -> Result<Calling> {
        if let Some((progress, outcome)) = resumed {
            self.progress = progress;
            if let Some((node, returns)) = self.progress.awaited.take() {
                let result = self.result(outcome, returns).await?;
                self.progress.done.insert(node, result);
            }
        }
        self.mode = Mode::Stepwise;
        let result = self.value_of(expression).await;
        self.mode = Mode::PassOver;
        match result {
            Err(Error::NotStopped) if self.progress.awaited.is_some() => {
                Ok(Calling::Begun(std::mem::take(&mut self.progress)))
            }
            result => result.map(Calling::Finished),
        }
    }

    pub async fn keep(&mut self, name: &str, operand: Operand) -> Result<()> {
        self.pin(operand.value().unwrap_or(Value::NULL)).await?;
        self.state.variables.insert(name.to_owned(), operand);
        Ok(())
    }

    pub fn value_of<'s>(&'s mut self, expression: &'s Expr) -> Boxed<'s, Operand> {
        Box::pin(async move {
            if let Some(done) = self.progress.done.get(&expression.id) {
                return Ok(done.clone());
            }
            let operand = self.compute(expression).await?;
            if self.mode == Mode::Stepwise {
                self.progress.done.insert(expression.id, operand.clone());
            }
            Ok(operand)
        })
    }

    async fn compute(&mut self, expression: &Expr) -> Result<Operand> {
        let node = expression.id;
        match &expression.kind {
            Kind::Literal(value) => Ok(Operand::of(*value).constant_if(*value != Value::NULL)),
            Kind::Text(units) => Ok(Operand::text(units.clone()).constant_if(true)),
            Kind::This => self.this().await,
            Kind::Super => self.this_as_superclass().await,
            Kind::Class(name) => self.class_literal(name).await,
            Kind::Name(_) | Kind::Field(..) | Kind::Index(..) => {
                let variable = self.variable(expression).await?;
                self.read(variable).await
            }
            Kind::Call(target, name, arguments) => {
                self.method_call(node, target.as_deref(), name, arguments).await
            }
            Kind::New(class, arguments) => self.construct(node, class, arguments).await,
            Kind::NewArray(name, lengths) => {
                let (array, mut sizes) = (self.named_type(name).await?, Vec::new());
                for length in lengths {
                    sizes.push(self.int(length).await?);
                }
                Ok(Operand::new(array.clone(), self.new_array(&array, &sizes).await?))
            }
            Kind::ArrayOf(name, elements) => {
                let (array, elements) = (self.named_type(name).await?, self.all(elements).await?);
                Ok(Operand::new(array.clone(), self.array_of(&array, &elements).await?))
            }
            Kind::Unary(operator, operand) => {
                let operand = self.value_of(operand).await?;
                let value = arithmetic::unary(*operator, self.primitive(&operand).await?)?;
                Ok(Operand::of(value).constant_if(operand.is_constant))
            }
            Kind::Binary(operator, left, right) => self.binary(*operator, left, right).await,
            Kind::Conditional(condition, then, otherwise) => {
                self.conditional(condition, then, otherwise).await
            }
            Kind::Cast(name, operand) => {
                let (target, operand) =
                    (self.named_type(name).await?, self.value_of(operand).await?);
                self.cast(operand, target).await
            }
            Kind::InstanceOf(operand, name) => {
                let (operand, class) =
                    (self.value_of(operand).await?, self.named_type(name).await?);
                if !operand.declared.is_reference() || !class.is_reference() {
                    return refuse("`instanceof` takes an object and a class".into());
                }
                let actual = self.actual_type(&operand).await?;
                let is_instance = !operand.is_null() && self.is_subtype(&actual, &class).await?;
                Ok(Operand::of(Value::Boolean(is_instance)))
            }
        }
    }

    async fn all(&mut self, expressions: &[Expr]) -> Result<Vec<Operand>> {
        let mut operands = Vec::new();
        for expression in expressions {
            operands.push(self.value_of(expression).await?);
        }
        Ok(operands)
    }

    async fn int(&mut self, expression: &Expr) -> Result<i32> {
        let operand = self.value_of(expression).await?;
        match self.assigned(&operand, &Type::Primitive(Tag::Int)).await? {
            Value::Int(number) => Ok(number),
            _ => refuse(format!("expected an int, not {}", operand.declared)),
        }
    }

    async fn length(&self, array: ObjectId) -> Result<i32> {
        self.session.connection().send(array_reference::Length { array }).await
    }

    async fn pin(&mut self, value: Value) -> Result<Value> {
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
fn placeholder(declared: &Type) -> Value {
    match declared {
        Type::Primitive(Tag::Boolean) => Value::Boolean(false),
        Type::Primitive(tag) => arithmetic::cast(Value::Int(1), *tag).unwrap_or(Value::Void),
        _ => Value::NULL,
    }
}

fn refuse<T>(message: String) -> Result<T> {
    Err(Error::Expression(message))
}

fn null_pointer(action: &str) -> Error {
    Error::Threw(format!("java.lang.NullPointerException: cannot {action} null"))
}
