//! Translates expressions. A pattern's variables are in scope where it is sure to have matched (JLS 6.3.1).

use std::mem::take;

use fathom_protocol::Value;

use super::super::class_lookup::STATIC_IMPORTS;
use super::super::context::Boxed;
use super::super::names::Owner;
use super::names::library_type;
use super::node::{Node, Operation};
use super::translator::{Exits, Slot, Translator};
use crate::Result;
use crate::expression::Operand;
use crate::expression::syntax::{
    Binary, Body, Declared, Expr, Fix, Kind, Pattern, Statement, Unary,
};

// The flags in a `Lambda` node's `number`: whether its body is void-compatible, value-compatible or both.
const MAY_BE_VOID: i64 = 1;
const MAY_GIVE_VALUE: i64 = 2;

/// A boolean expression, with the variables that it binds.
pub(super) struct Condition {
    pub node: Node,
    pub when_true: Vec<Slot>,
    pub when_false: Vec<Slot>,
}

impl Translator<'_, '_> {
    pub fn expression<'s>(&'s mut self, expression: &'s Expr) -> Boxed<'s, Node> {
        Box::pin(async move {
            Ok(match &expression.kind {
                Kind::Literal(value) => {
                    self.operand(&Operand::of(*value).constant_if(*value != Value::NULL)).await?
                }
                Kind::Text(units) => self.operand(&Operand::text(units.clone()).constant()).await?,
                Kind::This => {
                    let this = self.evaluation.this().await?;
                    self.operand(&this).await?
                }
                Kind::Super => {
                    let this = self.evaluation.this_as_superclass().await?;
                    let index = self.pass(this.value().unwrap_or(Value::NULL));
                    Operation::Super.of([self.declared_type(&this.declared).await?]).number(index)
                }
                Kind::Class(name) => Operation::Class.of([self.written_type(name).await?]),
                Kind::Name(_) | Kind::Field(..) => self.named_value(expression).await?,
                Kind::Index(array, index) => Operation::Element
                    .of([self.expression(array).await?, self.expression(index).await?]),
                Kind::Call(target, name, arguments) => {
                    self.call(target.as_deref(), name, arguments).await?
                }
                Kind::New(name, arguments) => {
                    let class = self.written_type(name).await?;
                    Operation::New.of([
                        class,
                        self.enclosing_instances().await?,
                        self.all(arguments).await?,
                    ])
                }
                Kind::NewArray(name, lengths) => Operation::NewArray
                    .of([self.written_type(name).await?, self.all(lengths).await?]),
                Kind::ArrayOf(name, elements) => Operation::ArrayOf
                    .of([self.written_type(name).await?, self.all(elements).await?]),
                Kind::Binary(Binary::And | Binary::Or, ..) | Kind::Matches(..) => {
                    self.condition(expression).await?.node
                }
                Kind::Unary(operator, operand) => unary(*operator, self.expression(operand).await?),
                Kind::Binary(operator, left, right) => {
                    let operands = [self.expression(left).await?, self.expression(right).await?];
                    Operation::Binary.of(operands).text(operator.symbol())
                }
                Kind::Conditional(test, then, otherwise) => {
                    let test = self.condition(test).await?;
                    let then = self.condition_with(&test.when_true, then).await?;
                    let otherwise = self.condition_with(&test.when_false, otherwise).await?;
                    Operation::Conditional.of([test.node, then.node, otherwise.node])
                }
                Kind::Cast(name, operand) => Operation::Cast
                    .of([self.written_type(name).await?, self.expression(operand).await?]),
                Kind::InstanceOf(operand, name) => Operation::InstanceOf
                    .of([self.expression(operand).await?, self.written_type(name).await?]),
                Kind::Assign(operator, target, source) => {
                    let operands = [self.target(target).await?, self.expression(source).await?];
                    Operation::Assign.of(operands).text(operator.map_or("", Binary::symbol))
                }
                Kind::Increment(operator, fix, target) => {
                    let node = Operation::Increment.of([self.target(target).await?]);
                    node.text(operator.symbol()).number((*fix == Fix::Prefix).into())
                }
                Kind::Lambda(parameters, body) => self.lambda(parameters, body).await?,
                Kind::Reference(owner, name) => {
                    let owner = self.owner(owner).await?;
                    self.reference(owner, name).await?
                }
                Kind::TypeReference(class, name) => {
                    let class = self.written_type(class).await?;
                    self.reference(class, name).await?
                }
                Kind::Switch(selector, cases) => {
                    let exits = Exits { can_yield: true, ..Exits::default() };
                    self.switch(Operation::Switch, selector, cases, exits).await?
                }
            })
        })
    }

    async fn all(&mut self, expressions: &[Expr]) -> Result<Node> {
        let mut nodes = Vec::new();
        for expression in expressions {
            nodes.push(self.expression(expression).await?);
        }
        Ok(Operation::List.of(nodes))
    }

    pub fn condition<'s>(&'s mut self, expression: &'s Expr) -> Boxed<'s, Condition> {
        Box::pin(async move {
            let mut when_true = Vec::new();
            let mut when_false = Vec::new();
            let node = match &expression.kind {
                Kind::Matches(operand, pattern) => {
                    let operand = self.expression(operand).await?;
                    Operation::InstanceOf
                        .of([operand, self.pattern(pattern, &mut when_true).await?])
                }
                Kind::Unary(Unary::Not, operand) => {
                    let operand = self.condition(operand).await?;
                    when_true = operand.when_false;
                    when_false = operand.when_true;
                    unary(Unary::Not, operand.node)
                }
                Kind::Binary(Binary::And, left, right) => {
                    let left = self.condition(left).await?;
                    let right = self.condition_with(&left.when_true, right).await?;
                    when_true = [left.when_true, right.when_true].concat();
                    Operation::Binary.of([left.node, right.node]).text("&&")
                }
                Kind::Binary(Binary::Or, left, right) => {
                    let left = self.condition(left).await?;
                    let right = self.condition_with(&left.when_false, right).await?;
                    when_false = [left.when_false, right.when_false].concat();
                    Operation::Binary.of([left.node, right.node]).text("||")
                }
                _ => self.expression(expression).await?,
            };
            Ok(Condition { node, when_true, when_false })
        })
    }

    async fn condition_with(&mut self, bound: &[Slot], expression: &Expr) -> Result<Condition> {
        let outer = self.scope.len();
        self.scope.extend_from_slice(bound);
        let condition = self.condition(expression).await;
        self.scope.truncate(outer);
        condition
    }

    /// Adds its variables to `bound`.
    pub fn pattern<'s>(
        &'s mut self,
        pattern: &'s Pattern,
        bound: &'s mut Vec<Slot>,
    ) -> Boxed<'s, Node> {
        Box::pin(async move {
            match pattern {
                Pattern::Binding(declared) => {
                    let slot = self.slot(&declared.name);
                    let node =
                        Operation::Binding.of([self.type_of(declared).await?]).number(slot.index);
                    bound.push(slot);
                    Ok(node)
                }
                Pattern::Record(name, components) => {
                    let mut nodes = Vec::new();
                    for component in components {
                        nodes.push(self.pattern(component, bound).await?);
                    }
                    Ok(Operation::Record
                        .of([self.written_type(name).await?, Operation::List.of(nodes)]))
                }
            }
        })
    }

    async fn call(
        &mut self,
        target: Option<&Expr>,
        name: &str,
        arguments: &[Expr],
    ) -> Result<Node> {
        let (operation, owner) = match target {
            Some(target) => (Operation::Call, self.owner(target).await?),
            None => match self.evaluation.scope_with_method(name).await? {
                Some(Owner::Value(this)) => (Operation::Call, self.operand(&this).await?),
                Some(Owner::Class(class)) => (Operation::Call, self.loaded_type(&class).await?),
                None => (
                    Operation::ImportedCall,
                    Operation::List.of(STATIC_IMPORTS.map(|class| library_type(&[class]))),
                ),
            },
        };
        Ok(operation.of([owner, self.all(arguments).await?]).text(name))
    }

    async fn reference(&mut self, owner: Node, name: &str) -> Result<Node> {
        if name != "new" {
            return Ok(Operation::Reference.of([owner]).text(name));
        }
        Ok(Operation::Reference.of([owner, self.enclosing_instances().await?]).text("<init>"))
    }

    async fn lambda(&mut self, parameters: &[Declared], body: &Body) -> Result<Node> {
        let outer_scope = self.scope.len();
        let outer_exits =
            std::mem::replace(&mut self.exits, Exits { can_return: true, ..Exits::default() });
        let outer_returns = take(&mut self.returns);
        self.depth += 1;
        let mut declarations = Vec::new();
        for parameter in parameters {
            declarations.push(self.declare(parameter, None).await?);
        }
        let (body, shape) = match body {
            Body::Expression(result) => {
                let is_statement = matches!(
                    result.kind,
                    Kind::Call(..) | Kind::New(..) | Kind::Assign(..) | Kind::Increment(..)
                );
                let shape =
                    if is_statement { MAY_BE_VOID | MAY_GIVE_VALUE } else { MAY_GIVE_VALUE };
                (Operation::Return.of([self.expression(result).await?]), shape)
            }
            Body::Block(statements) => {
                let block = self.block(&[], statements).await?;
                let throws = matches!(statements.last(), Some(Statement::Throw(_)));
                let shape = match (self.returns.with_value, self.returns.without_value) {
                    (true, _) => MAY_GIVE_VALUE,
                    (false, false) if throws => MAY_BE_VOID | MAY_GIVE_VALUE,
                    _ => MAY_BE_VOID,
                };
                (block, shape)
            }
        };
        self.depth -= 1;
        self.returns = outer_returns;
        self.exits = outer_exits;
        self.scope.truncate(outer_scope);
        Ok(Operation::Lambda.of([Operation::List.of(declarations), body]).number(shape))
    }
}

fn unary(operator: Unary, operand: Node) -> Node {
    Operation::Unary.of([operand]).text(&format!("{operator:?}"))
}
