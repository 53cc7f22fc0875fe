//! Translates names: to the snippet's variables, the frame's locals, fields, and types.

use fathom_protocol::commands::method;
use fathom_protocol::{Tag, Value};

use super::super::class_info::Class;
use super::super::class_lookup::Named;
use super::super::context::{Boxed, refuse};
use super::super::names::{Owner, Variable, instance_of, no_field};
use super::node::{Node, Operation};
use super::translator::{Captured, Slot, Translator};
use crate::expression::operand::Datum;
use crate::expression::syntax::{Expr, Kind, TypeName};
use crate::expression::{Operand, Type, arithmetic};
use crate::{Error, Local, Result};

/// What a name such as `a.b.c` stands for.
enum Meaning {
    Value(Node),
    Type(Named),
    Package,
}

impl Translator<'_, '_> {
    /// What a simple name stands for, if it is a variable.
    pub async fn variable(&mut self, name: &str) -> Result<Option<Node>> {
        if let Some(slot) = self.slot_called(name) {
            return Ok(Some(slot.node()));
        }
        let Some(variable) = self.evaluation.in_scope(name).await? else { return Ok(None) };
        Ok(Some(match variable {
            Variable::Local(local) => self.capture(local).await?,
            Variable::Field(class, field, object) => {
                let owner = match object.is_null() {
                    true => self.loaded_type(&class).await?,
                    false => self.operand(&instance_of(&class, object)).await?,
                };
                Operation::Field.of([owner]).text(&field.name)
            }
            other => {
                let operand = self.evaluation.read(other).await?;
                self.operand(&operand).await?
            }
        }))
    }

    fn slot_called(&self, name: &str) -> Option<&Slot> {
        let captured = self.captured.iter().map(|local| &local.slot);
        self.scope.iter().rev().chain(captured).find(|slot| slot.name == name)
    }

    async fn capture(&mut self, local: Local) -> Result<Node> {
        let declared = Type::of_signature(&local.signature)?;
        let mut value = self.operand(&Operand::new(declared.clone(), local.value)).await?;
        if declared.is_reference() {
            value = value.text(&self.generic_signature(&local).await?);
        }
        let slot = Slot { depth: 0, ..self.slot(&local.name) };
        let declaration =
            Operation::Declare.of([Operation::Absent.leaf(), value]).number(slot.index);
        let node = slot.node();
        self.captured.push(Captured { slot, declaration, is_assigned: false });
        Ok(node)
    }

    async fn generic_signature(&self, local: &Local) -> Result<String> {
        let session = &self.evaluation.session;
        let at = session.frame(self.evaluation.frame).await?.location;
        let table = method::VariableTableWithGeneric { class: at.class, method: at.method };
        let mut variables = session.connection().send(table).await?.variables.into_iter();
        let found = variables.find(|variable| {
            let scope = variable.start..variable.start.saturating_add(variable.length.into());
            variable.slot == local.slot && scope.contains(&at.index)
        });
        Ok(found.map(|variable| variable.generic_signature).unwrap_or_default())
    }

    /// Translates what is assigned.
    pub async fn target(&mut self, target: &Expr) -> Result<Node> {
        let node = self.expression(target).await?;
        let Kind::Name(name) = &target.kind else { return Ok(node) };
        let Some(&Slot { index, depth, .. }) = self.slot_called(name) else { return Ok(node) };
        if depth < self.depth {
            return refuse(format!(
                "a lambda cannot assign the local `{name}`, which it has captured"
            ));
        }
        if let Some(local) = self.captured.iter_mut().find(|local| local.slot.index == index) {
            if self.evaluation.session.connection().is_replay() {
                return refuse("a replay cannot be changed".into());
            }
            local.is_assigned = true;
        }
        Ok(node)
    }

    /// What stands before a `.` or a `::`: a type or an expression.
    pub async fn owner(&mut self, expression: &Expr) -> Result<Node> {
        let name = expression.dotted_name().unwrap_or_default();
        match self.meaning(expression).await? {
            Meaning::Value(node) => Ok(node),
            Meaning::Type(named) => self.class_type(&name, named).await,
            Meaning::Package => Err(self.evaluation.unknown(&name).await),
        }
    }

    /// A name or a field that must have a value.
    pub async fn named_value(&mut self, expression: &Expr) -> Result<Node> {
        let found = match &expression.kind {
            Kind::Name(name) => self.variable(name).await?.map_or(Meaning::Package, Meaning::Value),
            Kind::Field(owner, name) if expression.dotted_name().is_none() => {
                Meaning::Value(Operation::Field.of([self.expression(owner).await?]).text(name))
            }
            _ => self.meaning(expression).await?,
        };
        match found {
            Meaning::Value(node) => Ok(node),
            _ => Err(self.evaluation.unknown(&expression.dotted_name().unwrap_or_default()).await),
        }
    }

    /// A variable hides a class of the same name, and a class a package.
    fn meaning<'s>(&'s mut self, expression: &'s Expr) -> Boxed<'s, Meaning> {
        Box::pin(async move {
            let Some(dotted) = expression.dotted_name() else {
                return Ok(Meaning::Value(self.expression(expression).await?));
            };
            let Kind::Field(outer, last) = &expression.kind else {
                return match self.variable(&dotted).await? {
                    Some(variable) => Ok(Meaning::Value(variable)),
                    None => self.class_or_package(&dotted).await,
                };
            };
            let field = |owner| Ok(Meaning::Value(Operation::Field.of([owner]).text(last)));
            match self.meaning(outer).await? {
                Meaning::Value(owner) => field(owner),
                Meaning::Package => self.class_or_package(&dotted).await,
                // The JDK's fields are in capitals, or start with a small letter.
                Meaning::Type(Named::InLibrary(_))
                    if last.starts_with(char::is_uppercase)
                        && last.contains(char::is_lowercase) =>
                {
                    self.class_or_package(&dotted).await
                }
                Meaning::Type(named @ Named::InLibrary(_)) => {
                    field(self.class_type(&outer.dotted_name().unwrap_or_default(), named).await?)
                }
                Meaning::Type(Named::Loaded(class)) => {
                    let owner = Owner::Class(class.clone());
                    match self.evaluation.member(&owner, last).await? {
                        Some(Variable::ReadOnly(this)) => {
                            Ok(Meaning::Value(self.operand(&this).await?))
                        }
                        Some(_) => field(self.loaded_type(&class).await?),
                        None => match self.class_or_package(&dotted).await? {
                            Meaning::Package => Err(no_field(&owner, last)),
                            nested => Ok(nested),
                        },
                    }
                }
            }
        })
    }

    async fn class_or_package(&mut self, name: &str) -> Result<Meaning> {
        Ok(self.evaluation.find_for_snippet(name).await?.map_or(Meaning::Package, Meaning::Type))
    }

    /// The instances that a new object of an inner class may belong to.
    pub async fn enclosing_instances(&mut self) -> Result<Node> {
        let mut instances = Vec::new();
        for (class, instance) in self.evaluation.scopes().await? {
            if let Some(instance) = instance {
                instances.push(self.operand(&instance_of(&class, instance)).await?);
            }
        }
        Ok(Operation::List.of(instances))
    }

    /// A value that the debugger has.
    pub async fn operand(&mut self, operand: &Operand) -> Result<Node> {
        let node = match operand.datum {
            Datum::Text(ref units) => Operation::Text.leaf().units(units.clone()),
            _ if operand.declared == Type::Null => Operation::Null.leaf(),
            Datum::Value(object @ Value::Object(_)) => Operation::Object
                .of([self.declared_type(&operand.declared).await?])
                .number(self.pass(object)),
            Datum::Value(Value::Void) => return refuse("a void method gives no value".into()),
            Datum::Value(value) => {
                let bits = match (
                    value.tag(),
                    arithmetic::cast(value, Tag::Double),
                    arithmetic::cast(value, Tag::Long),
                ) {
                    (Tag::Float | Tag::Double, Some(Value::Double(real)), _) => {
                        real.to_bits() as i64
                    }
                    (_, _, Some(Value::Long(whole))) => whole,
                    _ => (value == Value::Boolean(true)).into(),
                };
                Operation::Primitive.of([primitive_type(value.tag())]).number(bits)
            }
        };
        Ok(if operand.is_constant { Operation::Constant.of([node]) } else { node })
    }

    /// A type as it is written in the snippet.
    pub async fn written_type(&mut self, name: &TypeName) -> Result<Node> {
        let element = match Type::primitive(&name.name) {
            Some(primitive) => self.declared_type(&primitive).await?,
            None => match self.evaluation.find_for_snippet(&name.name).await? {
                Some(named) => self.class_type(&name.name, named).await?,
                None => return refuse(format!("cannot find the class `{}`", name.name)),
            },
        };
        let mut parts = vec![element];
        for argument in &name.arguments {
            parts.push(self.type_argument(argument).await?);
        }
        let element = if name.arguments.is_empty() {
            parts.remove(0)
        } else {
            Operation::GenericType.of(parts)
        };
        Type::object().with_dimensions(name.dimensions)?;
        Ok((0..name.dimensions).fold(element, |component, _| Operation::ArrayType.of([component])))
    }

    /// It need not be found: it may be a type variable, or a class that a replay cannot load.
    fn type_argument<'s>(&'s mut self, argument: &'s TypeName) -> Boxed<'s, Node> {
        Box::pin(async move {
            if argument.name == "?" {
                return Ok(Operation::Absent.leaf());
            }
            match self.written_type(argument).await {
                Err(Error::Expression(_) | Error::Threw(_)) => Ok(Operation::Absent.leaf()),
                node => node,
            }
        })
    }

    async fn class_type(&mut self, written: &str, named: Named) -> Result<Node> {
        match named {
            Named::Loaded(class) => self.loaded_type(&class).await,
            Named::InLibrary(names) => Ok(library_type(&names).text(written)),
        }
    }

    pub async fn loaded_type(&mut self, class: &Class) -> Result<Node> {
        let object = self.evaluation.class_object(class.id).await?;
        Ok(Operation::LoadedType.leaf().number(self.pass(object)))
    }

    /// The type of a variable of the program's. No class is loaded for it.
    pub fn declared_type<'s>(&'s mut self, declared: &'s Type) -> Boxed<'s, Node> {
        Box::pin(async move {
            Ok(match declared {
                Type::Primitive(tag) => primitive_type(*tag),
                Type::Array(component) => {
                    Operation::ArrayType.of([self.declared_type(component).await?])
                }
                class => match self.evaluation.loaded(class).await? {
                    Some(class) => {
                        let object = self.evaluation.class_object(class).await?;
                        Operation::LoadedType.leaf().number(self.pass(object))
                    }
                    None => Operation::UnknownType.leaf().text(&class.to_string()),
                },
            })
        })
    }
}

pub(super) fn library_type(names: &[impl AsRef<str>]) -> Node {
    Operation::LibraryType.of(names.iter().map(|name| Operation::Text.leaf().text(name.as_ref())))
}

fn primitive_type(tag: Tag) -> Node {
    Operation::PrimitiveType.leaf().text(&Type::Primitive(tag).signature())
}
