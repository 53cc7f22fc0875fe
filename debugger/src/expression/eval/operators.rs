//! The binary and conditional operators, on operands of any type.

use fathom_protocol::{Tag, Value};

use super::context::{Evaluation, Mode, refuse};
use crate::expression::operand::Datum;
use crate::expression::syntax::{Binary, Expr};
use crate::expression::{Operand, Type, arithmetic};
use crate::{Error, Result};

impl Evaluation<'_> {
    pub(super) async fn binary(
        &mut self,
        op: Binary,
        left: &Expr,
        right: &Expr,
    ) -> Result<Operand> {
        let left = self.value_of(left).await?;
        if matches!(op, Binary::And | Binary::Or) {
            let truth = self.boolean(&left).await?;
            if truth == (op == Binary::Or) {
                return Ok(Operand::of(Value::Boolean(truth)));
            }
        }
        let right = self.value_of(right).await?;
        self.apply(op, &left, &right).await
    }

    pub async fn apply(&mut self, op: Binary, left: &Operand, right: &Operand) -> Result<Operand> {
        let compares_references = matches!(op, Binary::Equal | Binary::NotEqual)
            && left.declared.is_reference()
            && right.declared.is_reference();
        let result = if compares_references {
            Operand::of(Value::Boolean(self.is_same(left, right).await? == (op == Binary::Equal)))
        } else if op == Binary::Add
            && (self.is_string(left).await? || self.is_string(right).await?)
        {
            Operand::text(
                [self.concatenated(left).await?, self.concatenated(right).await?].concat(),
            )
        } else {
            let left = self.primitive(left).await?;
            let right = self.primitive(right).await?;
            Operand::of(arithmetic::binary(op, left, right)?)
        };
        Ok(result.constant_if(left.is_constant && right.is_constant))
    }

    async fn is_string(&mut self, operand: &Operand) -> Result<bool> {
        Ok(self.actual_type(operand).await? == Type::string())
    }

    async fn is_same(&mut self, left: &Operand, right: &Operand) -> Result<bool> {
        if let (Datum::Text(a), Datum::Text(b)) = (&left.datum, &right.datum) {
            return Ok(left.is_constant && right.is_constant && a == b);
        }
        if left.is_null() || right.is_null() {
            return Ok(left.is_null() && right.is_null());
        }
        Ok(self.in_program(left).await?.object() == self.in_program(right).await?.object())
    }

    /// Whether two operands are strings with the same characters.
    pub async fn are_equal_strings(&mut self, left: &Operand, right: &Operand) -> Result<bool> {
        let left = self.string_units(left).await?;
        Ok(left.is_some() && left == self.string_units(right).await?)
    }

    pub(super) async fn conditional(
        &mut self,
        condition: &Expr,
        then: &Expr,
        otherwise: &Expr,
    ) -> Result<Operand> {
        let condition = self.value_of(condition).await?;
        let holds = self.boolean(&condition).await?;
        let (taken, other) = if holds { (then, otherwise) } else { (otherwise, then) };
        let taken = self.value_of(taken).await?;

        let mode = std::mem::replace(&mut self.mode, Mode::TypeOnly);
        let other = self.value_of(other).await;
        self.mode = mode;
        let other = match other {
            // Without its values, a branch that goes through a generic type has no known type.
            Err(Error::Expression(_) | Error::Threw(_) | Error::NotFound(_)) => return Ok(taken),
            other => other?,
        };

        let is_constant = condition.is_constant && taken.is_constant && other.is_constant;
        let result = match self.common_type(&taken, &other).await? {
            common if common == taken.declared => taken,
            common => self.cast_branch(taken, common).await?,
        };
        Ok(result.constant_if(is_constant))
    }

    async fn cast_branch(&mut self, taken: Operand, to: Type) -> Result<Operand> {
        if to.is_reference() {
            return self.cast(taken, to).await;
        }
        let unboxed = Operand::of(self.primitive(&taken).await?);
        self.cast(unboxed, to).await
    }

    /// The type of a conditional with these branches (section 15.25 of the specification).
    async fn common_type(&mut self, a: &Operand, b: &Operand) -> Result<Type> {
        if a.declared == b.declared {
            return Ok(a.declared.clone());
        }
        let fits = |constant: &Operand, tag| {
            let value = constant.value().filter(|x| constant.is_constant && x.tag() == Tag::Int);
            value.is_some_and(|value| arithmetic::narrowed(value, tag).is_some())
        };
        match (a.declared.unboxed(), b.declared.unboxed()) {
            (Some(x), Some(y)) if x == y || fits(b, x) => return Ok(Type::Primitive(x)),
            (Some(_), Some(y)) if fits(a, y) => return Ok(Type::Primitive(y)),
            (Some(Tag::Byte), Some(Tag::Short)) | (Some(Tag::Short), Some(Tag::Byte)) => {
                return Ok(Type::Primitive(Tag::Short));
            }
            (Some(x), Some(y)) if arithmetic::is_numeric(x) && arithmetic::is_numeric(y) => {
                return Ok(Type::Primitive(arithmetic::promoted(x, y)));
            }
            _ => {}
        }
        let [a, b] = [a, b].map(|operand| match &operand.declared {
            Type::Primitive(tag) => Type::box_of(*tag),
            reference => reference.clone(),
        });
        if [&a, &b].contains(&&Type::box_of(Tag::Void)) {
            return refuse("a void method gives no value".into());
        }
        Ok(if self.is_subtype(&a, &b).await? {
            b
        } else if self.is_subtype(&b, &a).await? {
            a
        } else {
            Type::object()
        })
    }
}
