//! Sets an element of a list, which an editor names as `list.get(index)`.
//!
//! A list does not know the type of its elements, and a wrong one would fail much later, in the program.
//! So a value must be of a class that the list is seen to hold.

use fathom_protocol::Value;

use super::context::{Evaluation, refuse};
use super::convert::Boxing;
use super::show::{Item, Shape};
use crate::Result;
use crate::expression::syntax::{Expr, Kind};
use crate::expression::{Operand, Type};

/// How many elements on either side are looked at.
const NEIGHBOURS: usize = 50;

impl Evaluation<'_> {
    /// Like [`assign`](Self::assign), and the target may be a list's element.
    pub async fn set(&mut self, target: &Expr, source: &Expr) -> Result<Operand> {
        match &target.kind {
            Kind::Call(Some(list), name, index) if name == "get" && index.len() == 1 => {
                self.set_element(list, &index[0], source).await
            }
            _ => self.assign(target, source).await,
        }
    }

    async fn set_element(&mut self, list: &Expr, index: &Expr, source: &Expr) -> Result<Operand> {
        if self.session.connection().is_replay() {
            return refuse("a replay cannot be changed".into());
        }
        let list = self.value_of(list).await?;
        let (Shape::List(size), Some(list)) = (self.shape_by_asking(&list).await?, list.object())
        else {
            return refuse("that cannot be set".into());
        };
        let index = self.int(index).await?;
        let Some(at) = usize::try_from(index).ok().filter(|at| *at < size) else {
            return refuse(format!("the list has no element {index}"));
        };
        let mut held = Vec::new();
        for item in self.items(list, at.saturating_sub(NEIGHBOURS)..at + NEIGHBOURS).await? {
            if let Item::Element(element) = item
                && element.object().is_some()
            {
                held.push(self.actual_type(&Operand::of(element)).await?);
            }
        }
        let source = self.value_of(source).await?;
        let value = self.like_one_of(&held, &source).await?;
        let class = self.class_of(list).await?.id;
        let signature = "(ILjava/lang/Object;)Ljava/lang/Object;";
        self.invoke_exact(class, list, "set", signature, vec![Value::Int(index), value]).await?;
        Ok(Operand::of(value))
    }

    /// A number is widened if it must be, so that `5` will do for a `Long`.
    async fn like_one_of(&mut self, classes: &[Type], source: &Operand) -> Result<Value> {
        if source.is_null() {
            return Ok(Value::NULL);
        }
        let actual = self.actual_type(source).await?;
        for class in classes {
            if self.converts(&actual, class, Boxing::Allowed).await? {
                return self.assigned(source, class).await;
            }
        }
        for primitive in classes.iter().filter_map(Type::unboxed).map(Type::Primitive) {
            if self.converts(&actual, &primitive, Boxing::Allowed).await? {
                let widened = self.assigned(source, &primitive).await?;
                return self.boxed(widened).await;
            }
        }
        refuse(format!(
            "the list is not seen to hold any {actual}; if it may, call its `set` in the console"
        ))
    }
}
