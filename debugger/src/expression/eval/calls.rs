//! Method and constructor calls, and the invokes that make them.

use std::sync::Arc;

use fathom_protocol::{InvokeKind, MethodId, ObjectId, ReferenceTypeId, Value};

use super::class_info::Class;
use super::class_lookup::STATIC_IMPORTS;
use super::context::{Awaited, Boxed, Chain, Evaluation, Mode, Returns, placeholder, refuse};
use super::names::{Owner, instance_of};
use super::overloads::{CONSTRUCTOR, Method, Phase};
use crate::access::access;
use crate::expression::syntax::{Expr, Kind, NodeId, TypeName};
use crate::expression::{Operand, Type};
use crate::session::Invocation;
use crate::{Error, Outcome, Result};

impl Evaluation<'_> {
    pub(super) async fn method_call(
        &mut self,
        node: NodeId,
        target: Option<&Expr>,
        name: &str,
        arguments: &[Expr],
    ) -> Result<Operand> {
        let owner = match target {
            Some(target) => self.owner(target).await?,
            None => match self.scope_with_method(name).await? {
                Some(owner) => owner,
                None => Owner::Class(self.import_with_method(name).await?),
            },
        };
        let arguments = self.all(arguments).await?;
        let (views, receiver) = match owner {
            Owner::Class(class) => (vec![class.id], None),
            Owner::Value(receiver) => {
                // Strings are compared here, so that it works where nothing can be invoked.
                if let ("equals", [other]) = (name, &arguments[..])
                    && self.string_units(&receiver).await?.is_some()
                {
                    let is_equal = self.are_equal_strings(&receiver, other).await?;
                    return Ok(Operand::of(Value::Boolean(is_equal)));
                }
                let receiver = self.in_program(&receiver).await?;
                (self.views(&receiver).await?, Some(receiver))
            }
        };
        let (mut method, phase) = self.choose(&views, name, &arguments).await?;
        let (kind, object) = match receiver {
            _ if access(method.modifiers).is_static() => (InvokeKind::Static, ObjectId::NULL),
            None => return refuse(format!("`{name}` is not static, and needs an object")),
            Some(receiver) => {
                let is_super = matches!(target, Some(Expr { kind: Kind::Super, .. }));
                if name == "clone" && matches!(receiver.declared, Type::Array(_)) {
                    method.returns.declared = receiver.declared.clone();
                }
                let kind = if is_super { InvokeKind::Nonvirtual } else { InvokeKind::Virtual };
                (kind, self.dereference(&receiver, &format!("call `{name}` on"))?)
            }
        };
        self.perform(node, kind, object, method, phase, &arguments).await
    }

    pub(super) async fn construct(
        &mut self,
        node: NodeId,
        name: &TypeName,
        arguments: &[Expr],
    ) -> Result<Operand> {
        let declared = self.named_type(name).await?;
        let class = self.require(&declared).await?;
        let class = self.class(class).await?;
        let mut arguments = self.all(arguments).await?;
        if let Some(outer) = class.fields.iter().find(|field| field.name.starts_with("this$")) {
            let outer = self.enclosing_instance(&Type::of_signature(&outer.signature)?).await?;
            arguments.insert(0, outer);
        }
        let (mut method, phase) = self.choose(&[class.id], CONSTRUCTOR, &arguments).await?;
        method.returns = Returns { declared, is_generic: false };
        self.perform(node, InvokeKind::New, ObjectId::NULL, method, phase, &arguments).await
    }

    async fn enclosing_instance(&mut self, wanted: &Type) -> Result<Operand> {
        for (class, instance) in self.scopes().await? {
            if let Some(instance) = instance
                && self.is_subtype(&class.declared, wanted).await?
            {
                return Ok(instance_of(&class, instance));
            }
        }
        refuse(format!("an inner class needs an enclosing {wanted}, and there is none here"))
    }

    pub(super) async fn scope_with_method(&mut self, name: &str) -> Result<Option<Owner>> {
        for (class, instance) in self.scopes().await? {
            if !self.methods_called(class.id, name).await?.is_empty() {
                let this = instance.map(|this| Owner::Value(instance_of(&class, this)));
                return Ok(Some(this.unwrap_or(Owner::Class(class))));
            }
        }
        Ok(None)
    }

    async fn import_with_method(&mut self, name: &str) -> Result<Arc<Class>> {
        for import in STATIC_IMPORTS {
            let class = match self.require(&Type::class(import)).await {
                Err(Error::NotFound(_)) => continue,
                class => self.class(class?).await?,
            };
            if class
                .methods
                .iter()
                .any(|method| method.name == name && access(method.modifiers).is_static())
            {
                return Ok(class);
            }
        }
        refuse(format!("cannot find a method `{name}` here"))
    }

    async fn perform(
        &mut self,
        node: NodeId,
        kind: InvokeKind,
        object: ObjectId,
        method: Method,
        phase: Phase,
        operands: &[Operand],
    ) -> Result<Operand> {
        let Method { class, id, parameters, returns, .. } = method;
        if self.mode == Mode::TypeOnly {
            return Ok(Operand::new(returns.declared.clone(), placeholder(&returns.declared)));
        }
        let mut arguments = Vec::new();
        for (index, parameter) in parameters.iter().enumerate() {
            arguments.push(if phase == Phase::Varargs && index + 1 == parameters.len() {
                self.array_of(parameter, &operands[index..]).await?
            } else {
                self.assigned(&operands[index], parameter).await?
            });
        }
        self.begin(kind, &class, object, id, arguments)?;
        // No breakpoint stops a call in a replay.
        if self.mode == Mode::Stepwise && !self.session.connection().is_replay() {
            self.progress.awaited = Some((node, Awaited::Call(returns)));
            return Err(Error::NotStopped);
        }
        let outcome = self.session.complete_invoke().await?;
        let result = self.result(outcome, returns).await?;
        if self.chain == Chain::Exposed {
            self.chain = Chain::Unrepeatable;
        }
        Ok(result)
    }

    fn begin(
        &mut self,
        kind: InvokeKind,
        class: &Class,
        object: ObjectId,
        method: MethodId,
        arguments: Vec<Value>,
    ) -> Result<()> {
        let in_interface = class.is_interface;
        let class = class.id;
        let invocation = Invocation { kind, class, in_interface, object, method, arguments };
        self.session.begin_invocation(invocation)
    }

    pub(super) async fn result(&mut self, outcome: Outcome, returns: Returns) -> Result<Operand> {
        let operand = Operand::new(returns.declared, self.returned(outcome).await?);
        self.inferred(operand, returns.is_generic).await
    }

    pub(super) async fn returned(&mut self, outcome: Outcome) -> Result<Value> {
        match outcome {
            Outcome::Returned(value) => self.pin(value).await,
            Outcome::Threw(exception) => Err(Error::Threw(self.exception_text(exception).await?)),
        }
    }

    /// Calls a method without parameters that the evaluator itself needs, such as `toString`.
    pub(super) async fn invoke_getter(
        &mut self,
        object: ObjectId,
        name: &str,
        sig: &str,
    ) -> Result<Value> {
        let class = self.class_of(object).await?.id;
        self.invoke_exact(class, object, name, sig, Vec::new()).await
    }

    pub(super) fn invoke_static<'s>(
        &'s mut self,
        class: &'s Type,
        name: &'s str,
        signature: &'s str,
        arguments: Vec<Value>,
    ) -> Boxed<'s, Value> {
        Box::pin(async move {
            let class = self.require(class).await?;
            self.invoke_exact(class, ObjectId::NULL, name, signature, arguments).await
        })
    }

    pub(super) async fn invoke_exact(
        &mut self,
        class: ReferenceTypeId,
        object: ObjectId,
        name: &str,
        signature: &str,
        arguments: Vec<Value>,
    ) -> Result<Value> {
        self.begin_exact(class, object, name, signature, arguments).await?;
        let outcome = self.session.complete_invoke().await?;
        self.returned(outcome).await
    }

    pub(super) async fn begin_exact(
        &mut self,
        class: ReferenceTypeId,
        object: ObjectId,
        name: &str,
        signature: &str,
        arguments: Vec<Value>,
    ) -> Result<()> {
        let kind = if object.is_null() { InvokeKind::Static } else { InvokeKind::Virtual };
        for class in self.supertypes(class).await? {
            let mut methods = class.methods.iter();
            if let Some(method) = methods.find(|m| m.name == name && m.signature == signature) {
                return self.begin(kind, &class, object, method.id, arguments);
            }
        }
        Err(Error::NotFound(format!("method {name}{signature}")))
    }
}
