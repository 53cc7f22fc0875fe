//! Resolves names to locals, fields and array elements, and reads those.

use std::sync::Arc;

use fathom_protocol::commands::{
    array_reference, object_reference, reference_type, thread_reference,
};
use fathom_protocol::{
    ClassStatus, GenericFieldInfo, ObjectId, ReferenceTypeId, Tag, TaggedObject, Value,
};

use super::class_info::Class;
use super::context::{Boxed, Chain, Evaluation, Mode, null_pointer, placeholder, refuse};
use crate::access::access;
use crate::expression::syntax::{Expr, Kind};
use crate::expression::{Operand, Type};
use crate::spelling::nearest;
use crate::{Error, Local, Result};

#[derive(Clone)]
pub(super) enum Variable {
    Local(Local),
    /// The object is null for a static field.
    Field(Arc<Class>, GenericFieldInfo, ObjectId),
    Element(ObjectId, i32, Type),
    ReadOnly(Operand),
}

/// What stands before a dot.
pub(super) enum Owner {
    Value(Operand),
    Class(Arc<Class>),
}

impl Evaluation<'_> {
    /// What an expression names, for a search of its writes.
    pub async fn locate(&mut self, expression: &Expr) -> Result<fathom_protocol::Storage> {
        Ok(match self.variable(expression).await? {
            Variable::Local(Local { slot, .. }) => {
                let frame = self.session.frame(self.frame).await?.id;
                fathom_protocol::Storage::Local { thread: self.session.stop()?.thread, frame, slot }
            }
            Variable::Field(class, field, object) => {
                fathom_protocol::Storage::Field { class: class.id, field: field.id, object }
            }
            Variable::Element(array, element, _) => {
                fathom_protocol::Storage::Element { array, element }
            }
            Variable::ReadOnly(_) => {
                return refuse("that is no local, field or array element".into());
            }
        })
    }

    /// If the expression names a field: its class, its name, and its object unless it is static.
    pub async fn field_named_by(
        &mut self,
        expression: &Expr,
    ) -> Result<Option<(Type, String, Option<ObjectId>)>> {
        let Variable::Field(class, field, object) = self.variable(expression).await? else {
            return Ok(None);
        };
        Ok(Some((class.declared.clone(), field.name, (!object.is_null()).then_some(object))))
    }

    pub(super) async fn variable(&mut self, expression: &Expr) -> Result<Variable> {
        match &expression.kind {
            Kind::Name(name) => match self.in_scope(name).await? {
                Some(variable) => Ok(variable),
                None => Err(self.unknown(name).await),
            },
            Kind::Field(owner, name) => {
                let found = self.owner(owner).await?;
                let member = self.member(&found, name).await?;
                member.ok_or_else(|| no_field(&found, name))
            }
            Kind::Index(array, index) => self.element(array, index).await,
            _ => self.value_of(expression).await.map(Variable::ReadOnly),
        }
    }

    pub(super) async fn owner(&mut self, expression: &Expr) -> Result<Owner> {
        if let Some(owner) = self.owner_unless_package(expression).await? {
            return Ok(owner);
        }
        Err(self.unknown(&expression.dotted_name().unwrap_or_default()).await)
    }

    /// A variable hides a class of the same name, and a class a package.
    fn owner_unless_package<'s>(&'s mut self, name: &'s Expr) -> Boxed<'s, Option<Owner>> {
        Box::pin(async move {
            let Some(dotted) = name.dotted_name() else {
                return Ok(Some(Owner::Value(self.value_of(name).await?)));
            };
            if let Some(done) = self.progress.done.get(&name.id) {
                return Ok(Some(Owner::Value(done.clone())));
            }
            let (variable, outer) = match &name.kind {
                Kind::Field(outer, last) => match self.owner_unless_package(outer).await? {
                    Some(outer) => (self.member(&outer, last).await?, Some((outer, last))),
                    None => (None, None),
                },
                _ => (self.in_scope(&dotted).await?, None),
            };
            if let Some(variable) = variable {
                let operand = self.read(variable).await?;
                if self.mode == Mode::Stepwise {
                    self.progress.done.insert(name.id, operand.clone());
                }
                return Ok(Some(Owner::Value(operand)));
            }
            let class = match &outer {
                Some((Owner::Value(_), _)) => None,
                _ => self.find_class(&dotted).await?,
            };
            match (class, outer) {
                (None, Some((outer, last))) => Err(no_field(&outer, last)),
                (class, _) => Ok(class.map(Owner::Class)),
            }
        })
    }

    pub(super) async fn in_scope(&mut self, name: &str) -> Result<Option<Variable>> {
        if let Some(operand) = self.debugger_variable(name).await? {
            return Ok(Some(Variable::ReadOnly(operand)));
        }
        let locals = match self.session.locals(self.frame).await {
            Err(Error::NotFound(_) | Error::NotStopped) => return Ok(None),
            Err(Error::NoVariableTable(_) | Error::ObsoleteFrame) => Vec::new(),
            locals => locals?,
        };
        let exact = locals.iter().rfind(|local| local.name == name);
        // Kotlin marks inlined and captured variables with a `$`, and Scala numbers the captured ones.
        let is_renamed = |local: &&Local| {
            let suffix = local.name.strip_prefix(name).and_then(|rest| rest.strip_prefix('$'));
            suffix.is_some_and(|it| it.starts_with("iv") || it.parse::<u32>().is_ok())
                || local.name.strip_prefix('$') == Some(name)
        };
        if let Some(local) = exact.or_else(|| locals.iter().rfind(is_renamed)) {
            return Ok(Some(Variable::Local(local.clone())));
        }
        for (class, instance) in self.scopes().await? {
            // A local class keeps each variable that it captures in a field, as javac, Kotlin or Scala names it.
            for name in [name, &format!("val${name}"), &format!("${name}"), &format!("{name}$1")] {
                let Some((class, field)) = self.find_field(class.id, name).await? else { continue };
                return match instance {
                    _ if access(field.modifiers).is_static() => {
                        Ok(Some(Variable::Field(class, field, ObjectId::NULL)))
                    }
                    Some(object) => Ok(Some(Variable::Field(class, field, object))),
                    None => refuse(format!("`{name}` needs a `this`, and there is none here")),
                };
            }
        }
        Ok(None)
    }

    async fn debugger_variable(&mut self, name: &str) -> Result<Option<Operand>> {
        let number = match name {
            "$depth" => {
                let thread = self.session.stop()?.thread;
                self.session.connection().send(thread_reference::FrameCount { thread }).await?
            }
            "$level" => self.session.level() as i32,
            "$line" => self.session.frame_place(self.frame).await?.line.unwrap_or(-1),
            "$method" => {
                let method = self.session.frame_place(self.frame).await?.method;
                return Ok(Some(Operand::text(method.encode_utf16().collect()).constant()));
            }
            _ => {
                let value = self.state.variables.get(name).cloned();
                self.state.has_read_exit |= name == "$exit" && value.is_some();
                if self.chain == Chain::Repeatable
                    && value.as_ref().and_then(Operand::object).is_some()
                {
                    self.chain = Chain::Exposed;
                }
                return Ok(value);
            }
        };
        Ok(Some(Operand::of(Value::Int(number))))
    }

    pub(super) async fn unknown(&mut self, name: &str) -> Error {
        let hint = match name {
            "$return" => "it is set when `finish` sees a method return".to_owned(),
            "$exception" => "it is set at a `catch`".to_owned(),
            "$exit" => "it is set once a launched program has ended".to_owned(),
            _ if name.starts_with('$') => "give it a value with `let`".to_owned(),
            _ => match self.session.locals(self.frame).await {
                Ok(locals) => {
                    let names = locals.iter().map(|local| local.name.as_str());
                    match nearest(name, names) {
                        Some(near) => format!("did you mean `{near}`?"),
                        None => "it is no local, field or class here".to_owned(),
                    }
                }
                Err(error) => error.to_string(),
            },
        };
        Error::Expression(format!("cannot find `{name}`: {hint}"))
    }

    /// The enclosing classes, innermost first, each with its instance if the frame has one.
    pub(super) async fn scopes(&mut self) -> Result<Vec<(Arc<Class>, Option<ObjectId>)>> {
        let mut instance = self.session.this(self.frame).await?;
        let mut scopes = Vec::new();
        for class in self.enclosing_classes().await? {
            scopes.push((class.clone(), instance));
            let outer = class.fields.iter().find(|field| field.name.starts_with("this$"));
            instance = match (instance, outer) {
                (Some(object), Some(outer)) => self.field_value(object, outer).await?.object(),
                _ => None,
            };
        }
        Ok(scopes)
    }

    pub(super) async fn this(&mut self) -> Result<Operand> {
        match self.session.this(self.frame).await? {
            Some(this) => Ok(instance_of(&*self.frame_class().await?, this)),
            None => refuse("there is no `this` in a static or native method".into()),
        }
    }

    pub(super) async fn this_as_superclass(&mut self) -> Result<Operand> {
        let this = self.this().await?;
        let class = self.frame_class().await?;
        match self.supertypes(class.id).await?.get(1) {
            Some(superclass) => Ok(Operand { declared: superclass.declared.clone(), ..this }),
            None => refuse("java.lang.Object has no superclass".into()),
        }
    }

    pub(super) async fn member(&mut self, owner: &Owner, name: &str) -> Result<Option<Variable>> {
        let operand = match owner {
            Owner::Value(operand) => operand,
            Owner::Class(class) if name == "this" => {
                let scope = self.scopes().await?.into_iter().find(|scope| scope.0.id == class.id);
                let this = scope.and_then(|scope| scope.1);
                return Ok(this.map(|this| Variable::ReadOnly(instance_of(class, this))));
            }
            Owner::Class(class) => {
                let found = self.find_field(class.id, name).await?;
                let found = found.filter(|(_, field)| access(field.modifiers).is_static());
                return Ok(
                    found.map(|(class, field)| Variable::Field(class, field, ObjectId::NULL))
                );
            }
        };
        let operand = self.in_program(operand).await?;
        if name == "length" && matches!(self.actual_type(&operand).await?, Type::Array(_)) {
            let length = match self.dereference(&operand, "read the length of")? {
                array if array.is_null() => 1,
                array => self.length(array).await?,
            };
            return Ok(Some(Variable::ReadOnly(Operand::of(Value::Int(length)))));
        }
        for view in self.views(&operand).await? {
            if let Some((class, field)) = self.find_field(view, name).await? {
                let object = if access(field.modifiers).is_static() {
                    ObjectId::NULL
                } else {
                    self.dereference(&operand, &format!("read `{name}` of"))?
                };
                return Ok(Some(Variable::Field(class, field, object)));
            }
        }
        Ok(None)
    }

    async fn element(&mut self, array: &Expr, index: &Expr) -> Result<Variable> {
        let operand = self.value_of(array).await?;
        let index = self.int(index).await?;
        let component = match (&operand.declared, self.actual_type(&operand).await?) {
            (Type::Array(component), _) => component.clone(),
            (_, Type::Array(component)) => component,
            (_, other) => return refuse(format!("{other} is not an array")),
        };
        let array = self.dereference(&operand, "index")?;
        if self.mode != Mode::TypeOnly {
            let length = self.length(array).await?;
            if !(0..length).contains(&index) {
                return Err(Error::Threw(format!(
                    "java.lang.ArrayIndexOutOfBoundsException: \
                     Index {index} out of bounds for length {length}"
                )));
            }
        }
        Ok(Variable::Element(array, index, *component))
    }

    /// Gives the null id only for a placeholder.
    pub(super) fn dereference(&self, operand: &Operand, action: &str) -> Result<ObjectId> {
        let stand_in = (self.mode == Mode::TypeOnly).then_some(ObjectId::NULL);
        operand.object().or(stand_in).ok_or_else(|| null_pointer(action))
    }

    pub(super) async fn read(&mut self, variable: Variable) -> Result<Operand> {
        let stand_in = |declared| Ok(Operand::new(Clone::clone(&declared), placeholder(&declared)));
        match variable {
            Variable::ReadOnly(operand) => Ok(operand),
            Variable::Local(local) => {
                Ok(Operand::new(Type::of_signature(&local.signature)?, local.value))
            }
            Variable::Element(_, _, component) if self.mode == Mode::TypeOnly => {
                stand_in(component)
            }
            Variable::Element(array, first, component) => {
                let one = array_reference::GetValues { array, first, length: 1 };
                let value = only(self.session.connection().send(one).await?.values)?;
                Ok(Operand::new(component, value))
            }
            Variable::Field(class, field, object) => {
                let declared = Type::of_signature(&field.signature)?;
                if access(field.modifiers).is_static() {
                    let is_constant =
                        access(field.modifiers).is_final() && !declared.is_reference();
                    let value = self.static_value(&class, &field).await?;
                    return Ok(Operand::new(declared, value).constant_if(is_constant));
                }
                if object.is_null() {
                    return stand_in(declared);
                }
                let operand = Operand::new(declared, self.field_value(object, &field).await?);
                self.inferred(operand, is_type_variable(&field.generic_signature)).await
            }
        }
    }

    pub(super) async fn inferred(&mut self, operand: Operand, is_generic: bool) -> Result<Operand> {
        if !is_generic {
            return Ok(operand);
        }
        Ok(Operand { declared: self.actual_type(&operand).await?, ..operand })
    }

    async fn static_value(&mut self, class: &Class, field: &GenericFieldInfo) -> Result<Value> {
        let status = self.session.connection().send(reference_type::Status { class: class.id });
        if !status.await?.contains(ClassStatus::INITIALIZED) && self.mode != Mode::TypeOnly {
            self.load(&class.declared).await?;
        }
        let read = reference_type::GetValues { class: class.id, fields: vec![field.id] };
        only(self.session.connection().send(read).await?)
    }

    pub(super) async fn static_field(
        &mut self,
        id: ReferenceTypeId,
        name: &str,
    ) -> Result<Operand> {
        let owner = Owner::Class(self.class(id).await?);
        let field = self.member(&owner, name).await?.ok_or_else(|| no_field(&owner, name))?;
        self.read(field).await
    }

    pub(super) async fn field_value(
        &self,
        object: ObjectId,
        field: &GenericFieldInfo,
    ) -> Result<Value> {
        let read = object_reference::GetValues { object, fields: vec![field.id] };
        only(self.session.connection().send(read).await?)
    }

    /// An instance field by name, or null if the object has none.
    pub async fn field_of(&mut self, object: ObjectId, name: &str) -> Result<Value> {
        let class = self.class_of(object).await?;
        match self.find_field(class.id, name).await? {
            Some((_, field)) if !access(field.modifiers).is_static() => {
                self.field_value(object, &field).await
            }
            _ => Ok(Value::NULL),
        }
    }

    pub(super) async fn find_field(
        &mut self,
        class: ReferenceTypeId,
        name: &str,
    ) -> Result<Option<(Arc<Class>, GenericFieldInfo)>> {
        Ok(self.supertypes(class).await?.into_iter().find_map(|class| {
            let field = class.fields.iter().find(|field| field.name == name)?.clone();
            Some((class, field))
        }))
    }

    /// The fields and methods of the frame's class, by their simple and their full names.
    pub async fn member_names(&mut self) -> Result<Vec<String>> {
        let class = self.frame_class().await?;
        let fields = class.fields.iter().map(|field| &field.name);
        let names = fields.chain(class.methods.iter().map(|method| &method.name));
        Ok(names.flat_map(|name| [name.clone(), format!("{}.{name}", class.declared)]).collect())
    }
}

pub(super) fn is_type_variable(generic_signature: &str) -> bool {
    generic_signature.trim_start_matches('[').starts_with('T')
}

pub(super) fn instance_of(class: &Class, id: ObjectId) -> Operand {
    Operand::new(class.declared.clone(), Value::Object(TaggedObject { tag: Tag::Object, id }))
}

fn only(mut values: Vec<Value>) -> Result<Value> {
    values.pop().ok_or_else(|| Error::Malformed("a value is missing".into()))
}

pub(super) fn no_field(owner: &Owner, name: &str) -> Error {
    Error::Expression(match owner {
        Owner::Value(operand) => format!("{} has no field `{name}`", operand.declared),
        Owner::Class(class) => format!("{} has no static field `{name}`", class.declared),
    })
}
