//! Describes the exception that a thread has stopped at. No code runs in the program for that.

use dapts::{ExceptionBreakMode, ExceptionDetails, ExceptionInfoResponse};
use fathom_protocol::{Event, Value};

use super::state::Adapter;
use crate::expression::{Evaluation, Operand, Type};
use crate::script::{Done, Failure};
use crate::session::simple_name;

const MOST_CAUSES: usize = 16;

impl Adapter {
    pub async fn exception_info(&mut self, thread: u64) -> Done<ExceptionInfoResponse> {
        let runner = self.at_thread(thread).await?;
        let thrown = runner.session.stop()?.events.iter().find_map(|event| match event {
            Event::Exception { exception, catch_location, thread: own, .. } if own.0 == thread => {
                Some((*exception, catch_location.is_some()))
            }
            _ => None,
        });
        let (exception, is_caught) =
            thrown.ok_or_else(|| Failure::new("that thread is at no exception"))?;
        let exception = Operand::of(Value::Object(exception));
        let mut details = details(&mut runner.evaluation(), &exception, MOST_CAUSES).await?;
        details.evaluate_name = Some("$exception".into());
        Ok(ExceptionInfoResponse {
            description: details.message.clone(),
            exception_id: details.full_type_name.clone().unwrap_or_default(),
            break_mode: if is_caught {
                ExceptionBreakMode::Always
            } else {
                ExceptionBreakMode::Unhandled
            },
            details: Some(details),
        })
    }
}

async fn details(
    evaluation: &mut Evaluation<'_>,
    exception: &Operand,
    most_causes: usize,
) -> Done<ExceptionDetails> {
    let shown = evaluation.show_without_calls(exception).await?;
    let message =
        shown.display.strip_prefix(&shown.type_name).and_then(|rest| rest.strip_prefix(": "));
    let inner_exception = match cause_of(evaluation, exception).await? {
        Some(cause) if most_causes > 0 => {
            Some(vec![Box::pin(details(evaluation, &cause, most_causes - 1)).await?])
        }
        _ => None,
    };
    Ok(ExceptionDetails {
        message: message.map(str::to_owned),
        type_name: Some(simple_name(&shown.type_name).into()),
        full_type_name: Some(shown.type_name),
        inner_exception,
        evaluate_name: None,
        stack_trace: None,
    })
}

async fn cause_of(evaluation: &mut Evaluation<'_>, exception: &Operand) -> Done<Option<Operand>> {
    let Some(object) = exception.object() else { return Ok(None) };
    let throwable = Type::class("java.lang.Throwable");
    let mut fields = evaluation.fields(object, true).await?.into_iter();
    let field = fields.find(|field| field.class == throwable && field.name == "cause");
    // An exception is its own cause until it is given one.
    Ok(field.map(|field| field.value).filter(|cause| cause.object().is_some_and(|it| it != object)))
}
