//! The program's classes: their members and supertypes, and loading them.

use std::sync::{Arc, OnceLock};

use fathom_protocol::commands::{
    class_object_reference, class_type, object_reference, reference_type, virtual_machine,
};
use fathom_protocol::{ClassStatus, ObjectId, ReferenceTypeId, Tag, TaggedObject, Value};

use super::class_info::Class;
use super::context::{Boxed, Evaluation, refuse};
use crate::access::access;
use crate::expression::operand::Datum;
use crate::expression::syntax::TypeName;
use crate::expression::{Operand, Type};
use crate::{Error, Result};

impl Evaluation<'_> {
    pub(super) async fn class(&mut self, class: ReferenceTypeId) -> Result<Arc<Class>> {
        if let Some(known) = self.state.classes.get(&class) {
            return Ok(known.clone());
        }
        let connection = self.session.connection();
        let signature = connection.send(reference_type::Signature { class }).await?;
        let mut found = Class {
            id: class,
            declared: Type::of_signature(&signature)?,
            is_interface: false,
            fields: Vec::new(),
            methods: Vec::new(),
            parents: Vec::new(),
            mentions: OnceLock::new(),
        };
        if let Type::Class(_) = found.declared {
            let modifiers = connection.send(reference_type::Modifiers { class });
            let fields = connection.send(reference_type::FieldsWithGeneric { class });
            let methods = connection.send(reference_type::MethodsWithGeneric { class });
            let interfaces = connection.send(reference_type::Interfaces { class });
            found.is_interface = access(modifiers.await?).is_interface();
            found.fields = fields.await?;
            found.methods = methods.await?;
            if !found.is_interface {
                found.parents.push(connection.send(class_type::Superclass { class }).await?);
            }
            found.parents.extend(interfaces.await?);
        }
        if found.is_interface || !matches!(found.declared, Type::Class(_)) {
            found.parents.extend(self.loaded(&Type::object()).await?);
        }
        found.parents.retain(|parent| !parent.is_null());
        Ok(self.state.classes.entry(class).or_insert(found.into()).clone())
    }

    /// A class and all its supertypes, each once: classes before interfaces, nearest first.
    pub(super) async fn supertypes(&mut self, class: ReferenceTypeId) -> Result<Vec<Arc<Class>>> {
        let mut supertypes = vec![self.class(class).await?];
        let mut next = 0;
        while let Some(class) = supertypes.get(next).cloned() {
            for &parent in &class.parents {
                if supertypes.iter().all(|known| known.id != parent) {
                    supertypes.push(self.class(parent).await?);
                }
            }
            next += 1;
        }
        supertypes[1..].sort_by_key(|class| class.is_interface);
        Ok(supertypes)
    }

    pub(super) async fn class_of(&mut self, object: ObjectId) -> Result<Arc<Class>> {
        let class = self.session.connection().send(object_reference::ReferenceType { object });
        self.class(class.await?.id).await
    }

    /// An object's class, and otherwise the declared type.
    pub async fn actual_type(&mut self, operand: &Operand) -> Result<Type> {
        Ok(match (&operand.datum, operand.object()) {
            (Datum::Text(_), _) if !operand.is_description => Type::string(),
            (_, Some(object)) => self.class_of(object).await?.declared.clone(),
            (_, None) => operand.declared.clone(),
        })
    }

    /// Where an operand's members are looked for: in its declared type, and then in its class.
    pub(super) async fn views(&mut self, operand: &Operand) -> Result<Vec<ReferenceTypeId>> {
        let Some(object) = operand.object() else {
            if !operand.declared.is_reference() {
                return refuse(format!("{} has no fields or methods", operand.declared));
            }
            return Ok(vec![self.require(&operand.declared).await?]);
        };
        let actual = self.class_of(object).await?.id;
        let supertypes = self.supertypes(actual).await?;
        let declared = supertypes[1..].iter().find(|class| class.declared == operand.declared);
        Ok(declared.map(|class| class.id).into_iter().chain([actual]).collect())
    }

    pub(super) fn is_subtype<'s>(&'s mut self, sub: &'s Type, of: &'s Type) -> Boxed<'s, bool> {
        Box::pin(async move {
            Ok(match (sub, of) {
                _ if sub == of => true,
                (Type::Primitive(_), _) | (_, Type::Primitive(_) | Type::Null) => false,
                (Type::Null, _) => true,
                _ if *of == Type::object() => true,
                (Type::Array(sub), Type::Array(of)) => self.is_subtype(sub, of).await?,
                (Type::Array(_), Type::Class(name)) => {
                    name == "java.lang.Cloneable" || name == "java.io.Serializable"
                }
                (Type::Class(_), Type::Array(_)) => false,
                (Type::Class(_), Type::Class(_)) => {
                    let class = self.require(sub).await?;
                    self.supertypes(class).await?.iter().any(|class| class.declared == *of)
                }
            })
        })
    }

    pub(super) async fn frame_class(&mut self) -> Result<Arc<Class>> {
        let class = self.session.frame(self.frame).await?.location.class;
        self.class(class).await
    }

    /// The frame's class, and the classes that it is nested in, innermost first.
    pub(super) async fn enclosing_classes(&mut self) -> Result<Vec<Arc<Class>>> {
        let mut classes = vec![self.frame_class().await?];
        let name = classes[0].declared.to_string();
        for (end, _) in name.rmatch_indices('$') {
            if let Some(outer) = self.loaded(&Type::class(&name[..end])).await? {
                classes.push(self.class(outer).await?);
            }
        }
        Ok(classes)
    }

    async fn frame_loader(&self) -> Result<ObjectId> {
        let class = match self.session.frame(self.frame).await {
            Err(Error::NotFound(_) | Error::NotStopped) => return Ok(ObjectId::NULL),
            frame => frame?.location.class,
        };
        self.session.connection().send(reference_type::ClassLoader { class }).await
    }

    /// Of several classes with one name, that of the frame's own loader is taken.
    pub(super) async fn loaded(&self, wanted: &Type) -> Result<Option<ReferenceTypeId>> {
        let connection = self.session.connection();
        let signature = wanted.signature();
        let mut found = connection.send(virtual_machine::ClassesBySignature { signature }).await?;
        let is_array = matches!(wanted, Type::Array(_));
        found.retain(|found| is_array || found.status.contains(ClassStatus::PREPARED));
        if found.len() > 1 {
            let loader = self.frame_loader().await?;
            for class in found.iter().map(|found| found.class.id) {
                if connection.send(reference_type::ClassLoader { class }).await? == loader {
                    return Ok(Some(class));
                }
            }
        }
        Ok(found.first().map(|found| found.class.id))
    }

    /// Loads and initialises a class through the frame's loader, if there is one of that name.
    pub(super) fn load<'s>(&'s mut self, wanted: &'s Type) -> Boxed<'s, Option<ReferenceTypeId>> {
        Box::pin(async move {
            if !self.may_load {
                return Err(Error::NotFound(format!("loaded class {wanted}")));
            }
            if !self.session.can_invoke() {
                return Ok(None);
            }
            let name = match wanted {
                Type::Class(name) => name.clone(),
                array => array.signature().replace('/', "."),
            };
            let loader = TaggedObject { tag: Tag::ClassLoader, id: self.frame_loader().await? };
            let name = self.session.new_string(&name).await?;
            let arguments =
                vec![self.pin(name).await?, Value::Boolean(true), Value::Object(loader)];
            let signature = "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;";
            let class = Type::class("java.lang.Class");
            let class_object =
                match self.invoke_static(&class, "forName", signature, arguments).await {
                    Err(Error::Threw(text)) if text.starts_with("java.lang.ClassNotFound") => {
                        return Ok(None);
                    }
                    Err(Error::NotInJava) => return Ok(None),
                    found => found?.object().unwrap_or_default(),
                };
            let reflected = class_object_reference::ReflectedType { class_object };
            Ok(Some(self.session.connection().send(reflected).await?.id))
        })
    }

    pub(super) async fn require(&mut self, wanted: &Type) -> Result<ReferenceTypeId> {
        if let Some(class) = self.loaded(wanted).await? {
            return Ok(class);
        }
        self.load(wanted).await?.ok_or_else(|| Error::NotFound(format!("loaded class {wanted}")))
    }

    pub(super) async fn named_type(&mut self, name: &TypeName) -> Result<Type> {
        let element = match Type::primitive(&name.name) {
            Some(primitive) => primitive,
            None => match self.find_class(&name.name).await? {
                Some(class) => class.declared.clone(),
                None => return refuse(format!("cannot find the class `{}`", name.name)),
            },
        };
        element.with_dimensions(name.dimensions)
    }

    pub(super) async fn class_literal(&mut self, name: &TypeName) -> Result<Operand> {
        let class = match self.named_type(name).await? {
            Type::Primitive(tag) => {
                let wrapper = self.require(&Type::box_of(tag)).await?;
                return self.static_field(wrapper, "TYPE").await;
            }
            named => self.require(&named).await?,
        };
        Ok(Operand::new(Type::class("java.lang.Class"), self.class_object(class).await?))
    }

    pub(super) async fn class_object(&self, class: ReferenceTypeId) -> Result<Value> {
        let id = self.session.connection().send(reference_type::ClassObject { class }).await?;
        Ok(Value::Object(TaggedObject { tag: Tag::ClassObject, id }))
    }
}
