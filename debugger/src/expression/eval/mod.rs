//! The evaluator: one traversal of the tree computes each node's type and value.
//!
//! The branch that a conditional does not take is traversed only for its type, and runs no code.
//! There is no type inference: a value of a generic type takes the type of its run-time class.
//! What the program must call back, such as a lambda, runs there as a [`snippet`].

mod assignment;
mod calls;
mod class_info;
mod class_lookup;
mod classes;
mod context;
mod convert;
mod list_elements;
mod names;
mod operators;
mod overloads;
mod show;
mod snippet;
mod terms;

use fathom_protocol::{Tag, Value};

use super::syntax::{Expr, Kind};
use super::{Operand, Type, arithmetic};
use crate::{Error, Outcome, Result};
use context::{Awaited, Boxed, Chain, Mode, refuse};
pub(crate) use context::{Evaluation, Evaluator, Progress};
pub(crate) use show::{FieldValue, Item, MemberKind, Shape};

pub(crate) enum Calling {
    Finished(Operand),
    /// An invoke is in progress. Go on when it has returned.
    Begun(Progress),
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
            if let Some((node, awaited)) = self.progress.awaited.take() {
                let result = match awaited {
                    Awaited::Call(returns) => self.result(outcome, returns).await?,
                    Awaited::Snippet(request) => self.reply_to(&request, outcome).await?,
                };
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
        if operand.is_description {
            return convert::not_kept(&operand);
        }
        self.pin(operand.value().unwrap_or(Value::NULL)).await?;
        self.state.variables.insert(name.to_owned(), operand);
        Ok(())
    }

    pub fn value_of<'s>(&'s mut self, expression: &'s Expr) -> Boxed<'s, Operand> {
        Box::pin(async move {
            if let Some(done) = self.progress.done.get(&expression.id) {
                return Ok(done.clone());
            }
            let may_be_chain = matches!(expression.kind, Kind::Call(..) | Kind::New(..));
            let operand = if snippet::is_needed_for(expression) {
                self.run_snippet(expression, None).await?
            } else if may_be_chain && self.chain == Chain::Outside {
                self.compute_chain(expression).await?
            } else {
                self.compute(expression).await?
            };
            if self.mode == Mode::Stepwise {
                self.progress.done.insert(expression.id, operand.clone());
            }
            Ok(operand)
        })
    }

    /// A replay cannot keep a stream from one call to the next, so there the calls are made as one.
    async fn compute_chain(&mut self, expression: &Expr) -> Result<Operand> {
        self.chain = Chain::Repeatable;
        let result = self.compute(expression).await;
        let chain = std::mem::replace(&mut self.chain, Chain::Outside);
        let has_effects =
            expression.has(|kind| matches!(kind, Kind::Assign(..) | Kind::Increment(..)));
        match result {
            Err(error)
                if snippet::is_refused_by_replay(&error)
                    && chain != Chain::Unrepeatable
                    && !has_effects =>
            {
                self.run_snippet(expression, None).await
            }
            result => result,
        }
    }

    async fn compute(&mut self, expression: &Expr) -> Result<Operand> {
        let node = expression.id;
        match &expression.kind {
            Kind::Literal(value) => Ok(Operand::of(*value).constant_if(*value != Value::NULL)),
            Kind::Text(units) => Ok(Operand::text(units.clone()).constant()),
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
                let array = self.named_type(name).await?;
                let mut sizes = Vec::new();
                for length in lengths {
                    sizes.push(self.int(length).await?);
                }
                Ok(Operand::new(array.clone(), self.new_array(&array, &sizes).await?))
            }
            Kind::ArrayOf(name, elements) => {
                let array = self.named_type(name).await?;
                let elements = self.all(elements).await?;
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
                let target = self.named_type(name).await?;
                let operand = self.value_of(operand).await?;
                self.cast(operand, target).await
            }
            Kind::InstanceOf(operand, name) => {
                let operand = self.value_of(operand).await?;
                let class = self.named_type(name).await?;
                if !operand.declared.is_reference() || !class.is_reference() {
                    return refuse("`instanceof` takes an object and a class".into());
                }
                let actual = self.actual_type(&operand).await?;
                let is_instance = !operand.is_null() && self.is_subtype(&actual, &class).await?;
                Ok(Operand::of(Value::Boolean(is_instance)))
            }
            Kind::Assign(None, target, source) => self.assign(target, source).await,
            Kind::Assign(Some(operator), target, source) => {
                self.compound(*operator, target, source).await
            }
            Kind::Increment(operator, fix, target) => self.increment(*operator, *fix, target).await,
            Kind::Matches(..)
            | Kind::Lambda(..)
            | Kind::Reference(..)
            | Kind::TypeReference(..)
            | Kind::Switch(..) => self.run_snippet(expression, None).await,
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
}
