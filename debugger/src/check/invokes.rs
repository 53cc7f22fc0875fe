//! The move that invokes a method, and checks that the stack and the locals are as before.

use fathom_protocol::commands::stack_frame;
use fathom_protocol::{InvokeResult, Value, to_bytes};

use super::checker::Checker;
use super::code::{Stack, is_stoppable};
use super::moves::PureMethod;
use super::pure_calls::Call;
use super::replay::{Recorded, Witness};
use super::rules::{Finding, Rule, same_frames};
use crate::Result;

/// The locals of this many of the program's innermost frames are compared around an invoke.
const COMPARED_FRAMES: usize = 32;

pub(super) struct Local {
    /// Counted from the innermost, as scripts do.
    frame: usize,
    name: String,
    value: Value,
}

impl Checker<'_> {
    pub async fn invoke(
        &mut self,
        pure_method: PureMethod,
        argument: i16,
        nesting: u8,
        before: &Stack,
    ) -> Result<()> {
        let nesting = if self.driver.session.connection().stops_in_invokes() { nesting } else { 0 };
        self.history.push(Recorded::Invoke { pure_method, argument, nesting });
        let locals = self.locals().await?;

        let outer = self.pure_methods.outer_call();
        let mut outer_calls = Vec::new();
        for _ in 0..nesting {
            let below = self.stack.clone();
            let breakpoint = self.driver.break_at(outer.method).await?;
            let mut reply = Box::pin(outer.send(&self.driver));
            let returned = self.driver.await_invoke(&mut reply, Some(breakpoint)).await?;
            self.driver.requests.clear(breakpoint).await?;
            self.read_stack().await?;
            if !self.stack.split_last().is_some_and(|(_, rest)| same_frames(rest, &below)) {
                let message = "an invoke did not stop one frame above the stack it began on";
                self.invoke_failed(message.into(), Witness::Moves);
            }
            if returned.is_none() {
                outer_calls.push((reply, below));
            }
        }

        let call = self.pure_methods.call(pure_method, argument);
        let below = self.stack.clone();
        self.complete(&call, call.send(&self.driver), &below).await?;
        while let Some((reply, below)) = outer_calls.pop() {
            self.driver.requests.resume().await?;
            self.complete(&outer, reply, &below).await?;
        }
        if same_frames(&self.stack, before) {
            self.compare_locals(&locals, Rule::Invoke, "an invoke").await?;
        }
        Ok(())
    }

    /// Waits for an invoke, which must give its value and leave the stack that was below it.
    async fn complete(
        &mut self,
        call: &Call,
        reply: impl Future<Output = Result<InvokeResult>>,
        below: &Stack,
    ) -> Result<()> {
        let result = self.driver.await_invoke(reply, None).await?;
        let value = result.filter(|result| result.exception.is_null()).map(|result| result.value);
        if value != Some(Value::Int(call.expected)) {
            let method = self.driver.session.place(call.method).await?.method;
            let outcome = value.map_or("threw".into(), |value| format!("returned {value:?}"));
            let message = format!("an invoke of {method} {outcome} in place of {}", call.expected);
            self.invoke_failed(message, Witness::Moves);
        }
        self.read_stack().await?;
        if !same_frames(&self.stack, below) {
            let witness =
                Witness::Unchanged { frame: 0, expression: "$depth * 100000 + $line".into() };
            self.invoke_failed("an invoke changed the stack".into(), witness);
        }
        Ok(())
    }

    pub async fn compare_locals(
        &mut self,
        before: &[Local],
        rule: Rule,
        cause: &str,
    ) -> Result<()> {
        let after = self.locals().await?;
        // By their bytes, so that a NaN equals itself.
        let mut pairs = before.iter().zip(after);
        if let Some((old, new)) = pairs.find(|(a, b)| to_bytes(&a.value) != to_bytes(&b.value)) {
            let Local { frame, name, value } = new;
            let message = format!(
                "{cause} changed `{name}` in frame {frame} from {:?} to {value:?}",
                old.value
            );
            let witness = Witness::Unchanged { frame, expression: name };
            self.findings.push(Finding { rule, message, witness });
        }
        Ok(())
    }

    fn invoke_failed(&mut self, message: String, witness: Witness) {
        self.findings.push(Finding { rule: Rule::Invoke, message, witness });
    }

    pub async fn locals(&mut self) -> Result<Vec<Local>> {
        let connection = self.driver.session.connection();
        let thread = self.driver.thread;
        let frames = self.stack.iter().zip(&self.frame_ids).rev().enumerate();
        let frames = frames.filter(|(_, (place, _))| is_stoppable(place)).take(COMPARED_FRAMES);
        let mut asked = Vec::new();
        for (index, (place, &frame)) in frames {
            let scope = self.scopes.at(connection, place.location).await?;
            let (names, slots): (Vec<_>, _) = scope.into_iter().unzip();
            if !names.is_empty() {
                let values = connection.send(stack_frame::GetValues { thread, frame, slots });
                asked.push((index, names, values));
            }
        }
        let mut locals = Vec::new();
        for (frame, names, values) in asked {
            let named = names.into_iter().zip(values.await?);
            locals.extend(named.map(|(name, value)| Local { frame, name, value }));
        }
        Ok(locals)
    }
}
