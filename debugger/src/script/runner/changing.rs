//! Commands that change the run: `call`, `pop`, `return` and `redefine`.

use std::path::Path;

use fathom_protocol::commands::{reference_type, thread_reference};
use fathom_protocol::{Tag, Value};

use super::failure::{Done, Failure};
use super::state::{PendingCall, Runner, State};
use super::step_state::Cause;
use crate::expression::{Calling, Type};
use crate::script::Report;
use crate::script::command::SourceExpr;
use crate::{Error, Outcome};

impl Runner {
    pub(super) async fn call(&mut self, expression: &SourceExpr) -> Done {
        self.require_stop()?;
        let level = self.session.level();
        self.proceed(expression.clone(), None).await?;
        self.await_halt().await?;
        if let Some(call) = self.calls.last_mut().filter(|call| call.level > level) {
            call.has_stopped = true;
        }
        Ok(())
    }

    /// The innermost invoke has ended, and the program is back where it was begun.
    pub(super) async fn returned(&mut self, outcome: Outcome) -> Done {
        let level = self.session.level();
        let Some(call) = self.calls.pop_if(|call| call.level > level) else {
            return self.announce(Cause { reason: "return", detail: None }).await;
        };
        self.frame = call.frame;
        self.proceed(call.expression.clone(), Some((call, outcome))).await
    }

    /// Evaluates up to the next invoke or to the end, given how the previous invoke ended.
    async fn proceed(
        &mut self,
        expression: SourceExpr,
        resumed: Option<(PendingCall, Outcome)>,
    ) -> Done {
        let has_stopped = resumed.as_ref().is_some_and(|(call, _)| call.has_stopped);
        let resumed = resumed.map(|(call, outcome)| (call.progress, outcome));
        let calling = self.evaluation().call(&expression.tree, resumed).await;
        match calling.map_err(|error| self.failure_in(&expression, error))? {
            Calling::Begun(progress) => {
                let frame = self.frame;
                let level = self.session.level();
                self.calls.push(PendingCall { expression, frame, level, progress, has_stopped });
                self.state = State::Running;
            }
            Calling::Finished(value) => {
                let report = self.value(&expression.text, &value).await?;
                self.report(report);
                if has_stopped && self.options.is_interactive {
                    let report = self.choose_frame(self.frame).await?;
                    self.report(report);
                }
            }
        }
        Ok(())
    }

    pub(super) async fn give_up_call(&mut self) -> Done<Failure> {
        let hung = self.session.give_up_invoke().await?;
        self.abandon_refused_call();
        Ok(hung.into())
    }

    /// True if a call could not be cancelled. The program then runs until that returns.
    pub(crate) async fn run_past_stuck_call(&mut self) -> Done<bool> {
        let is_stuck = self.session.abandon_invoke().await?;
        if is_stuck {
            self.state = State::Running;
        }
        Ok(is_stuck)
    }

    /// Forgets a call whose invoke has ended without an outcome.
    pub(super) fn abandon_refused_call(&mut self) {
        let level = self.session.level();
        self.calls.retain(|call| call.level <= level);
        if self.session.stop().is_ok() {
            self.state = State::Stopped;
        }
    }

    pub(super) async fn pop(&mut self) -> Done {
        self.require_stop()?;
        let mut frame = self.frame;
        while self.session.frame_place(frame + 1).await.is_ok_and(|caller| caller.is_bridge) {
            frame += 1;
        }
        self.session.pop(frame).await?;
        self.frame = 0;
        self.announce(Cause { reason: "pop", detail: None }).await
    }

    pub(super) async fn force_return(&mut self, expression: Option<&SourceExpr>) -> Done {
        self.require_stop()?;
        let at = self.session.frame(0).await?.location;
        let methods = self.session.connection().send(reference_type::Methods { class: at.class });
        let method = methods.await?.into_iter().find(|method| method.id == at.method);
        let method = method.ok_or(Error::ObsoleteFrame)?;
        let (_, result) = Type::of_method(&method.signature)?;
        let value = match (expression, result == Type::Primitive(Tag::Void)) {
            (None, true) => Value::Void,
            (Some(expression), false) => {
                let operand = self.evaluate(expression).await?;
                self.evaluation().assigned(&operand, &result).await?
            }
            _ => return Err(Failure::new(format!("`{}` returns {result}", method.name))),
        };
        let thread = self.session.stop()?.thread;
        self.session
            .connection()
            .send(thread_reference::ForceEarlyReturn { thread, value })
            .await?;
        self.step_to_caller().await
    }

    pub(super) async fn redefine(&mut self, path: &Path) -> Done<Report> {
        self.require_program()?;
        let changes = self.session.redefine_path(path).await?;
        self.evaluator.forget_classes();
        Ok(Report::Redefined { command: "redefine", changes })
    }
}
