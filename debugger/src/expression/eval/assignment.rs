//! Assignment to locals, fields and array elements: simple, compound, and by `++` and `--`.

use fathom_protocol::commands::{array_reference, class_type, object_reference};
use fathom_protocol::{UntaggedElements, UntaggedFields, Value};

use super::context::{Evaluation, Mode, placeholder, refuse};
use super::names::Variable;
use super::snippet;
use crate::Result;
use crate::access::access;
use crate::expression::syntax::{Binary, Expr, Fix};
use crate::expression::{Operand, Type};

impl Variable {
    /// Fails unless it can be assigned.
    fn assignable_type(&self) -> Result<Type> {
        match self {
            Self::Local(local) => Type::of_signature(&local.signature),
            Self::Field(_, field, _) if access(field.modifiers).is_final() => {
                refuse(format!("`{}` is final", field.name))
            }
            Self::Field(_, field, _) => Type::of_signature(&field.signature),
            Self::Element(_, _, component) => Ok(component.clone()),
            Self::ReadOnly(_) => refuse("that cannot be set".into()),
        }
    }
}

impl Evaluation<'_> {
    pub async fn assign(&mut self, target: &Expr, source: &Expr) -> Result<Operand> {
        let variable = self.variable(target).await?;
        let declared = variable.assignable_type()?;
        // A lambda takes its interface from the variable.
        let source =
            if snippet::is_needed_for(source) && !self.progress.done.contains_key(&source.id) {
                self.run_snippet(source, Some(&declared)).await?
            } else {
                self.value_of(source).await?
            };
        self.store(variable, &source).await
    }

    pub(super) async fn compound(
        &mut self,
        operator: Binary,
        target: &Expr,
        source: &Expr,
    ) -> Result<Operand> {
        let variable = self.variable(target).await?;
        variable.assignable_type()?;
        let old = match self.progress.done.get(&target.id) {
            Some(old) => old.clone(),
            None => self.read(variable.clone()).await?,
        };
        // A call on the right may change the variable before the evaluation goes on.
        if self.mode == Mode::Stepwise {
            self.progress.done.insert(target.id, old.clone());
        }
        let right = self.value_of(source).await?;
        let result = self.apply(operator, &old, &right).await?;
        self.update(variable, &old, result).await
    }

    pub(super) async fn increment(
        &mut self,
        operator: Binary,
        fix: Fix,
        target: &Expr,
    ) -> Result<Operand> {
        let variable = self.variable(target).await?;
        let old = self.read(variable.clone()).await?;
        let number = Operand::of(self.primitive(&old).await?);
        let result = self.apply(operator, &number, &Operand::of(Value::Int(1))).await?;
        let stored = self.update(variable, &old, result).await?;
        Ok(if fix == Fix::Prefix { stored } else { old })
    }

    /// Stores the result of an operator, cast to the type that the variable's value had.
    async fn update(
        &mut self,
        variable: Variable,
        old: &Operand,
        result: Operand,
    ) -> Result<Operand> {
        let result = match old.declared.unboxed() {
            Some(tag) if !result.declared.is_reference() => {
                self.cast(result, Type::Primitive(tag)).await?
            }
            _ => result,
        };
        self.store(variable, &result).await
    }

    async fn store(&mut self, variable: Variable, source: &Operand) -> Result<Operand> {
        let declared = variable.assignable_type()?;
        if self.mode == Mode::TypeOnly {
            return Ok(Operand::new(declared.clone(), placeholder(&declared)));
        }
        if source.is_description {
            return refuse("a replay cannot be changed".into());
        }
        let value = self.assigned(source, &declared).await?;
        let connection = self.session.connection();
        match variable {
            Variable::Local(local) => {
                self.session.set_local(self.frame, &local.name, value).await?
            }
            Variable::Field(class, field, object) => {
                let values = UntaggedFields::new(&[(field.id, value)]);
                if object.is_null() {
                    connection.send(class_type::SetValues { class: class.id, values }).await?;
                } else {
                    connection.send(object_reference::SetValues { object, values }).await?;
                }
            }
            Variable::Element(array, first, _) => {
                let values = UntaggedElements::new(&[value]);
                connection.send(array_reference::SetValues { array, first, values }).await?;
            }
            Variable::ReadOnly(_) => {}
        }
        Ok(Operand::new(declared, value))
    }
}
