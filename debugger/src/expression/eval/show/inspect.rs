//! Reads an object's class and the private fields of the JDK's classes.

use std::sync::Arc;

use fathom_protocol::commands::object_reference;
use fathom_protocol::{ObjectId, Value};

use crate::access::access;
use crate::expression::Type;
use crate::expression::eval::class_info::Class;
use crate::expression::eval::context::Evaluation;
use crate::session::is_jdk;
use crate::{Error, Result};

/// An object, with its class and supertypes.
pub(super) struct Instance {
    pub id: ObjectId,
    pub supertypes: Vec<Arc<Class>>,
}

impl Instance {
    pub(super) fn is(&self, name: &str) -> bool {
        self.supertypes.iter().any(|class| class.name() == name)
    }

    pub(super) fn is_collection(&self) -> bool {
        self.is("java.util.Map") || self.is("java.util.Collection")
    }

    pub(super) fn is_library(&self) -> bool {
        is_jdk(self.supertypes[0].name())
    }

    /// Its nearest superclass that is the JDK's, which may be its own class.
    pub(super) fn library_class(&self) -> &str {
        let mut names = self.supertypes.iter().map(|class| class.name());
        names.find(|name| is_jdk(name)).unwrap_or_default()
    }
}

impl Evaluation<'_> {
    pub(super) async fn instance(&mut self, id: ObjectId) -> Result<Instance> {
        let class = self.class_of(id).await?.id;
        Ok(Instance { id, supertypes: self.supertypes(class).await? })
    }

    /// Instance fields that a JDK class declares, whatever a subclass calls its own.
    pub(super) async fn library_fields<const N: usize>(
        &mut self,
        object: ObjectId,
        names: [&str; N],
    ) -> Result<[Value; N]> {
        let instance = self.instance(object).await?;
        let classes = || instance.supertypes.iter().filter(|class| is_jdk(class.name()));
        let find = |name: &str| {
            let mut fields = classes().flat_map(|class| &class.fields);
            let field =
                fields.find(|field| field.name == name && !access(field.modifiers).is_static());
            field.map(|field| field.id).ok_or_else(unknown_layout)
        };
        let fields = names.into_iter().map(find).collect::<Result<_>>()?;
        let values = self.session.connection().send(object_reference::GetValues { object, fields });
        values.await?.try_into().map_err(|_| Error::Malformed("a value is missing".into()))
    }
}

pub(super) fn overrides_to_string(instance: &Instance) -> bool {
    let mut classes = instance.supertypes.iter().filter(|class| class.declared != Type::object());
    classes.any(|class| is_jdk(class.name()) && class.methods.iter().any(|m| m.name == "toString"))
}

/// The error for an object whose fields are not as expected.
pub(super) fn unknown_layout() -> Error {
    Error::NotFound("known layout".into())
}

pub(super) fn count(value: Value) -> Result<usize> {
    let number = match value {
        Value::Int(number) => number.into(),
        Value::Long(number) => number,
        _ => -1,
    };
    number.try_into().map_err(|_| unknown_layout())
}

pub(super) fn reference(value: Value) -> Result<ObjectId> {
    value.object().ok_or_else(unknown_layout)
}

/// The name within `java.util` or `java.util.concurrent`, and otherwise nothing.
pub(super) fn in_java_util(class: &str) -> &str {
    class.strip_prefix("java.util.").unwrap_or_default().trim_start_matches("concurrent.")
}
