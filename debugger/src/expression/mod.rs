//! Java expressions, evaluated in a frame of the stopped program by the language's own rules.

mod arithmetic;
mod eval;
mod operand;
pub(crate) mod syntax;
mod types;

pub(crate) use eval::{Calling, Evaluation, Evaluator, Progress};
pub(crate) use operand::Operand;
pub(crate) use types::Type;

use crate::{Error, Result, Session};

/// A value, for people and for programs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shown {
    /// A primitive's type or an object's class, as in source code. Of `null`, the declared type.
    pub type_name: String,
    /// A string or a character as it is. Anything else as in `display`.
    pub text: String,
    /// With strings and characters as literals.
    pub display: String,
    /// Whether something was left out for lack of room.
    pub is_shortened: bool,
}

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
}
