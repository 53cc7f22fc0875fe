//! Evaluates a command's expressions, and explains a failed `assert`.

use fathom_protocol::Value;

use super::failure::{Done, Failure};
use super::state::Runner;
use crate::Error;
use crate::expression::Operand;
use crate::expression::syntax::Kind;
use crate::script::command::SourceExpr;
use crate::script::report::{Evaluated, Report};

impl Runner {
    pub(crate) async fn release_objects(&mut self) {
        if self.calls.is_empty() {
            self.evaluator.release(&self.session).await;
        }
    }

    pub(crate) async fn evaluate(&mut self, expression: &SourceExpr) -> Done<Operand> {
        let value = self.evaluation().value_of(&expression.tree).await;
        value.map_err(|error| self.failure_in(expression, error))
    }

    pub(super) async fn holds(&mut self, condition: &SourceExpr) -> Done<bool> {
        let value = self.evaluate(condition).await?;
        let truth = self.evaluation().boolean(&value).await;
        truth.map_err(|error| self.failure_in(condition, error))
    }

    pub(super) fn failure_in(&self, expression: &SourceExpr, error: Error) -> Failure {
        let failure = match (self.require_stop(), &error) {
            (Err(failure), Error::NotStopped | Error::Disconnected) => failure,
            _ => error.into(),
        };
        Failure { message: format!("`{}`: {failure}", expression.text), ..failure }
    }

    pub(super) async fn value(&mut self, expression: &str, value: &Operand) -> Done<Report> {
        Ok(Report::Value(Evaluated::new(expression, self.evaluation().show(value).await?)))
    }

    pub(super) async fn assert(&mut self, assertion: &SourceExpr) -> Done<Report> {
        let sides = match &assertion.tree.kind {
            Kind::Binary(operator, left, right) if operator.is_comparison() => {
                let mut evaluation = self.evaluation();
                let compared = async {
                    let left = evaluation.value_of(left).await?;
                    let right = evaluation.value_of(right).await?;
                    let result = evaluation.apply(*operator, &left, &right).await?;
                    if result.value() == Some(Value::Boolean(true)) {
                        return Ok(None);
                    }
                    let are_alike = evaluation.are_equal_strings(&left, &right).await?;
                    let hint =
                        if are_alike { " (strings compare by identity; use equals)" } else { "" };
                    let left = evaluation.show_briefly(&left).await?;
                    let right = evaluation.show_briefly(&right).await?;
                    Ok(Some(format!(
                        ": left is {}, right is {}{hint}",
                        left.display, right.display
                    )))
                };
                compared.await.map_err(|error| self.failure_in(assertion, error))?
            }
            _ => (!self.holds(assertion).await?).then(String::new),
        };
        match sides {
            Some(sides) => {
                Err(Failure::new(format!("assertion `{}` failed{sides}", assertion.text)))
            }
            None => Ok(Report::Ok { command: "assert" }),
        }
    }
}
