//! Translates statements and switches.

use std::mem::replace;

use super::super::context::{Boxed, refuse};
use super::expressions::Condition;
use super::node::{Node, Operation};
use super::translator::{Exits, Slot, Translator};
use crate::expression::syntax::{Case, Catch, Declared, Expr, Kind, Label, Statement};
use crate::{Error, Result};

impl Translator<'_, '_> {
    /// Statements in a scope of their own, which starts with the `bound` variables.
    pub fn block<'s>(
        &'s mut self,
        bound: &'s [Slot],
        statements: &'s [Statement],
    ) -> Boxed<'s, Node> {
        Box::pin(async move {
            let outer = self.scope.len();
            self.scope.extend_from_slice(bound);
            let mut nodes = Vec::new();
            for statement in statements {
                nodes.push(self.statement(statement).await?);
            }
            self.scope.truncate(outer);
            Ok(Operation::List.of(nodes))
        })
    }

    async fn statement(&mut self, statement: &Statement) -> Result<Node> {
        let Exits { can_break, can_continue, can_return, can_yield } = self.exits;
        Ok(match statement {
            Statement::Expression(expression) => self.expression(expression).await?,
            Statement::Declare(declared, value) => self.declare(declared, value.as_ref()).await?,
            Statement::Block(statements) => self.block(&[], statements).await?,
            Statement::If(test, then, otherwise) => {
                let test = self.condition(test).await?;
                let branches = [
                    self.block(&test.when_true, then).await?,
                    self.block(&test.when_false, otherwise).await?,
                ];
                match (jumps(then), jumps(otherwise)) {
                    (true, false) => self.scope.extend(test.when_false),
                    (false, true) => self.scope.extend(test.when_true),
                    _ => {}
                }
                Operation::If.of([test.node].into_iter().chain(branches))
            }
            Statement::While(test, body, updates) => {
                self.repetition(test.as_ref(), body, updates).await?
            }
            Statement::DoWhile(body, test) => {
                let node = self.loop_body(&[], body).await?;
                let test = self.condition(test).await?;
                self.bind_after_loop(test.when_false, body);
                Operation::Loop.of([test.node, node, Operation::List.leaf()]).number(1)
            }
            Statement::ForEach(element, source, body) => {
                let source = self.expression(source).await?;
                let element = self.declare(element, None).await?;
                let body = self.loop_body(&[], body).await?;
                self.scope.pop();
                Operation::ForEach.of([element, source, body])
            }
            Statement::Switch(selector, cases) => {
                let exits = Exits { can_break: true, ..self.exits };
                self.switch(Operation::SwitchStatement, selector, cases, exits).await?
            }
            Statement::Try(body, handlers, last) => {
                let body = self.block(&[], body).await?;
                let mut nodes = Vec::new();
                for handler in handlers {
                    nodes.push(self.handler(handler).await?);
                }
                Operation::Try.of([body, Operation::List.of(nodes), self.block(&[], last).await?])
            }
            // The arm of a switch expression ends in one, which is an error only if it is reached.
            Statement::Break if can_break || can_yield => Operation::Break.leaf(),
            Statement::Continue if can_continue => Operation::Continue.leaf(),
            Statement::Return(result) if can_return => {
                self.returns.with_value |= result.is_some();
                self.returns.without_value |= result.is_none();
                Operation::Return.of([self.optional(result.as_ref()).await?])
            }
            Statement::Yield(result) if can_yield => {
                Operation::Yield.of([self.expression(result).await?])
            }
            Statement::Throw(thrown) => Operation::Throw.of([self.expression(thrown).await?]),
            Statement::Break => return refuse("`break` is outside a loop or a switch".into()),
            Statement::Continue => return refuse("`continue` is outside a loop".into()),
            Statement::Return(_) => {
                return refuse("`return` cannot leave a switch; write `yield`".into());
            }
            Statement::Yield(_) => return refuse("`yield` is outside a switch expression".into()),
        })
    }

    /// Brings a variable into scope.
    pub async fn declare(&mut self, declared: &Declared, value: Option<&Expr>) -> Result<Node> {
        let parts = [self.type_of(declared).await?, self.optional(value).await?];
        let slot = self.slot(&declared.name);
        let modifier = if declared.is_final { "final" } else { "" };
        let node = Operation::Declare.of(parts).number(slot.index).text(modifier);
        self.scope.push(slot);
        Ok(node)
    }

    pub async fn type_of(&mut self, declared: &Declared) -> Result<Node> {
        match &declared.written {
            Some(written) => self.written_type(written).await,
            None => Ok(Operation::Absent.leaf()),
        }
    }

    async fn optional(&mut self, expression: Option<&Expr>) -> Result<Node> {
        match expression {
            Some(expression) => self.expression(expression).await,
            None => Ok(Operation::Absent.leaf()),
        }
    }

    async fn repetition(
        &mut self,
        test: Option<&Expr>,
        body: &[Statement],
        updates: &[Statement],
    ) -> Result<Node> {
        let test = match test {
            Some(test) => self.condition(test).await?,
            None => Condition {
                node: Operation::Absent.leaf(),
                when_true: Vec::new(),
                when_false: Vec::new(),
            },
        };
        let parts = [
            test.node,
            self.loop_body(&test.when_true, body).await?,
            self.block(&test.when_true, updates).await?,
        ];
        self.bind_after_loop(test.when_false, body);
        Ok(Operation::Loop.of(parts))
    }

    /// Without a `break`, only a false condition leads past a loop (JLS 6.3.2.3).
    fn bind_after_loop(&mut self, when_false: Vec<Slot>, body: &[Statement]) {
        if !breaks(body) {
            self.scope.extend(when_false);
        }
    }

    async fn loop_body(&mut self, bound: &[Slot], body: &[Statement]) -> Result<Node> {
        let outer = self.exits;
        self.exits = Exits { can_break: true, can_continue: true, ..outer };
        let body = self.block(bound, body).await;
        self.exits = outer;
        body
    }

    async fn handler(&mut self, handler: &Catch) -> Result<Node> {
        let mut types = Vec::new();
        for written in &handler.types {
            types.push(self.written_type(written).await?);
        }
        let slot = self.slot(&handler.name);
        let index = slot.index;
        Ok(Operation::Catch
            .of([Operation::List.of(types), self.block(&[slot], &handler.body).await?])
            .number(index))
    }

    pub async fn switch(
        &mut self,
        operation: Operation,
        selector: &Expr,
        cases: &[Case],
        exits: Exits,
    ) -> Result<Node> {
        let selector = self.expression(selector).await?;
        let outer_scope = self.scope.len();
        let outer_exits = replace(&mut self.exits, exits);
        let mut nodes = Vec::new();
        for case in cases {
            nodes.push(self.case(case).await?);
        }
        self.exits = outer_exits;
        self.scope.truncate(outer_scope);
        Ok(operation.of([selector, Operation::List.of(nodes)]))
    }

    /// What its statements declare stays in scope for the cases after it. What its labels bind does not.
    async fn case(&mut self, case: &Case) -> Result<Node> {
        let mut bound = Vec::new();
        let mut labels = Vec::new();
        for label in &case.labels {
            labels.push(match label {
                Label::Default => Operation::Absent.leaf(),
                Label::Pattern(pattern) => self.pattern(pattern, &mut bound).await?,
                Label::Constant(Expr { kind: Kind::Name(name), .. }) => {
                    // Only the selector's type says whether it is an enum's constant.
                    let variable = match self.variable(name).await {
                        Err(Error::Expression(_)) => None,
                        variable => variable?,
                    };
                    Operation::Name.of([variable.unwrap_or(Operation::Absent.leaf())]).text(name)
                }
                Label::Constant(constant) => self.expression(constant).await?,
            });
        }
        let first_bound = self.scope.len();
        self.scope.extend(bound);
        let mut guard = Operation::Absent.leaf();
        if let Some(test) = &case.guard {
            let test = self.condition(test).await?;
            self.scope.extend(test.when_true);
            guard = test.node;
        }
        let bound = first_bound..self.scope.len();
        let mut body = Vec::new();
        for statement in &case.body {
            body.push(self.boxed_statement(statement).await?);
        }
        self.scope.drain(bound);
        Ok(Operation::List.of([Operation::List.of(labels), guard, Operation::List.of(body)]))
    }

    fn boxed_statement<'s>(&'s mut self, statement: &'s Statement) -> Boxed<'s, Node> {
        Box::pin(self.statement(statement))
    }
}

/// Whether a loop's body has a `break` of that loop.
fn breaks(body: &[Statement]) -> bool {
    body.iter().any(|statement| match statement {
        Statement::Break => true,
        Statement::Block(inner) => breaks(inner),
        Statement::If(_, then, otherwise) => breaks(then) || breaks(otherwise),
        Statement::Try(body, handlers, last) => {
            breaks(body) || breaks(last) || handlers.iter().any(|handler| breaks(&handler.body))
        }
        _ => false,
    })
}

/// Whether statements cannot complete normally, as far as their form shows.
fn jumps(statements: &[Statement]) -> bool {
    use Statement::*;
    match statements.last() {
        Some(Break | Continue | Return(_) | Yield(_) | Throw(_)) => true,
        Some(Block(inner)) => jumps(inner),
        Some(If(_, then, otherwise)) => jumps(then) && jumps(otherwise),
        _ => false,
    }
}
