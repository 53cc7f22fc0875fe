//! The state of the translation of an expression to a snippet. Each variable has a slot of its own.

use fathom_protocol::Value;

use super::super::context::Evaluation;
use super::node::{Node, Operation};
use crate::Result;
use crate::expression::Type;
use crate::expression::syntax::Expr;

/// The index in a request of the first object that the tree names.
const FIRST_OBJECT: usize = 4;

pub(super) struct Snippet {
    pub tree: Node,
    pub objects: Vec<Value>,
    /// The frame's locals that it assigns.
    pub assigned: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Slot {
    pub name: String,
    pub index: i64,
    /// How many lambdas its declaration is in.
    pub depth: usize,
}

/// A local of the frame that the snippet uses.
pub(super) struct Captured {
    pub slot: Slot,
    pub declaration: Node,
    pub is_assigned: bool,
}

/// Where control may go from the statement that is being translated.
#[derive(Clone, Copy, Default)]
pub(super) struct Exits {
    pub can_break: bool,
    pub can_continue: bool,
    pub can_return: bool,
    pub can_yield: bool,
}

/// The kinds of `return` that the innermost lambda has.
#[derive(Clone, Copy, Default)]
pub(super) struct Returns {
    pub with_value: bool,
    pub without_value: bool,
}

pub(super) struct Translator<'t, 'e> {
    pub evaluation: &'t mut Evaluation<'e>,
    /// The snippet's own variables that are in scope, innermost last.
    pub scope: Vec<Slot>,
    pub captured: Vec<Captured>,
    pub depth: usize,
    pub exits: Exits,
    pub returns: Returns,
    objects: Vec<Value>,
    slots: i64,
}

impl<'t, 'e> Translator<'t, 'e> {
    pub async fn translate(
        evaluation: &'t mut Evaluation<'e>,
        expression: &Expr,
        target: Option<&Type>,
    ) -> Result<Snippet> {
        let mut translator = Self {
            evaluation,
            scope: Vec::new(),
            captured: Vec::new(),
            depth: 0,
            exits: Exits::default(),
            returns: Returns::default(),
            objects: Vec::new(),
            slots: 0,
        };
        let mut body = translator.expression(expression).await?;
        if let Some(target) = target {
            body = Operation::Convert.of([translator.declared_type(target).await?, body]);
        }
        let Self { captured, objects, slots, .. } = translator;
        let assigned = captured.iter().filter(|local| local.is_assigned).map(|local| &local.slot);
        let tree = Operation::Snippet.of([
            Operation::List.of(captured.iter().map(|local| local.declaration.clone())),
            body,
            Operation::List.of(assigned.clone().map(Slot::node)),
        ]);
        let assigned = assigned.map(|slot| slot.name.clone()).collect();
        Ok(Snippet { tree: tree.number(slots), objects, assigned })
    }

    /// A new variable, which is not yet in scope.
    pub fn slot(&mut self, name: &str) -> Slot {
        self.slots += 1;
        Slot { name: name.to_owned(), index: self.slots - 1, depth: self.depth }
    }

    /// Puts an object in the request, and gives its index there.
    pub fn pass(&mut self, object: Value) -> i64 {
        let index = self.objects.iter().position(|passed| *passed == object).unwrap_or_else(|| {
            self.objects.push(object);
            self.objects.len() - 1
        });
        (FIRST_OBJECT + index) as i64
    }
}

impl Slot {
    pub fn node(&self) -> Node {
        Operation::Local.leaf().text(&self.name).number(self.index)
    }
}
