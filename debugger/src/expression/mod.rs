//! Java expressions, evaluated in a frame of the stopped program by the language's own rules.

mod arithmetic;
mod eval;
mod operand;
mod shown;
pub(crate) mod syntax;
mod types;

use fathom_protocol::Storage;

use crate::{Error, Result, Session};
pub(crate) use eval::{Calling, Evaluation, Evaluator, Progress};
pub(crate) use eval::{FieldValue, Item, MemberKind, Shape};
pub(crate) use operand::Operand;
pub use shown::Shown;
pub(crate) use types::Type;

impl Session {
    /// Evaluates a Java expression in a frame. Stops inside the methods it calls are passed over.
    pub async fn evaluate(&mut self, frame: usize, expression: &str) -> Result<Shown> {
        let parsed = syntax::parse(expression).map_err(|error| Error::Expression(error.message))?;
        let mut evaluator = Evaluator::default();
        let mut evaluation = evaluator.at(self, frame);
        let shown = async {
            let value = evaluation.value_of(&parsed).await?;
            evaluation.show(&value).await
        };
        let shown = shown.await;
        evaluator.release(self).await;
        shown
    }

    /// The local, field or array element that an expression names in a frame.
    pub async fn variable(&mut self, frame: usize, expression: &str) -> Result<Storage> {
        let parsed = syntax::parse(expression).map_err(|error| Error::Expression(error.message))?;
        let mut evaluator = Evaluator::default();
        let variable = evaluator.at(self, frame).locate(&parsed).await;
        evaluator.release(self).await;
        variable
    }
}
