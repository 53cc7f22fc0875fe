//! Looks up classes, methods, fields and line numbers in the VM.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use fathom_classfile::descriptor;
use fathom_protocol::commands::{
    class_type, method, object_reference, reference_type, virtual_machine,
};
use fathom_protocol::{
    ClassStatus, ErrorCode, LineEntry, Location, MethodId, MethodInfo, ObjectId, ReferenceTypeId,
    TaggedType, TypeTag, Value,
};

use super::symbol_cache::{Class, has_code, is_bridge};
use crate::access::access;
use crate::{Error, Place, Result, Session};

impl Session {
    /// Looks up the class, the method and the line of a location.
    pub async fn place(&mut self, location: Location) -> Result<Place> {
        let class = self.class(location.class).await?;
        let method = class.methods.iter().find(|method| method.id == location.method);
        let lines = match method {
            Some(method) => self.lines(location.class, method).await?,
            None => Arc::default(),
        };
        // Code before the first entry belongs to the first line.
        let entry = lines.partition_point(|entry| entry.index <= location.index).saturating_sub(1);
        let class_line = lines.get(entry).map(|entry| entry.line);
        let mapped = self.origin(location.class).await?.map_entry(&class.name, &lines, entry);
        Ok(Place {
            location,
            class: class.name.clone(),
            method: method.map_or("<obsolete>", |method| &method.name).to_owned(),
            line: mapped.as_ref().map(|mapped| mapped.line).or(class_line),
            class_line,
            mapped_file: mapped.map(|mapped| mapped.file),
            is_bridge: method.is_some_and(is_bridge) || class.name.contains("$$Lambda"),
        })
    }

    /// The prepared classes with this dotted name, one for each loader that has defined it.
    pub async fn classes_named(&self, name: &str) -> Result<Vec<TaggedType>> {
        let signature = format!("L{};", name.replace('.', "/"));
        let found = self.connection.send(virtual_machine::ClassesBySignature { signature }).await?;
        let prepared = found.iter().filter(|found| found.status.contains(ClassStatus::PREPARED));
        Ok(prepared.map(|found| found.class).collect())
    }

    pub(crate) async fn class(&mut self, class: ReferenceTypeId) -> Result<Arc<Class>> {
        if let Some(known) = self.symbols.classes.get(&class) {
            return Ok(known.clone());
        }
        let signature = self.connection.send(reference_type::Signature { class });
        let methods = self.connection.send(reference_type::Methods { class });
        let known =
            Arc::new(Class { name: class_name(&signature.await?), methods: methods.await? });
        self.symbols.classes.insert(class, known.clone());
        Ok(known)
    }

    /// A method's line table by bytecode index. It is empty if the method has none.
    pub(crate) async fn lines(
        &mut self,
        class: ReferenceTypeId,
        method: &MethodInfo,
    ) -> Result<Arc<[LineEntry]>> {
        if !has_code(method) {
            return Ok(Arc::default());
        }
        let method = method.id;
        if let Some(known) = self.symbols.lines.get(&(class, method)) {
            return Ok(known.clone());
        }
        let mut entries = match self.connection.send(method::LineTable { class, method }).await {
            Err(error) if error.code() == Some(ErrorCode::ABSENT_INFORMATION) => Vec::new(),
            table => table?.entries,
        };
        entries.sort_by_key(|entry| entry.index);
        Ok(self.symbols.lines.entry((class, method)).or_insert(entries.into()).clone())
    }

    /// The folder of the program's JDK.
    pub(crate) async fn java_home(&self) -> Result<Option<PathBuf>> {
        let Some(holder) = self.classes_named("jdk.internal.util.StaticProperty").await?.pop()
        else {
            return Ok(None);
        };
        let fields = self.connection.send(reference_type::Fields { class: holder.id }).await?;
        let named = fields.iter().filter(|field| field.name == "JAVA_HOME").map(|field| field.id);
        let read = reference_type::GetValues { class: holder.id, fields: named.collect() };
        match self.connection.send(read).await?.pop().filter(|home| home.object().is_some()) {
            Some(home) => Ok(Some(self.string(home).await?.into())),
            None => Ok(None),
        }
    }

    /// The name of an object's class, as source code writes it.
    pub(crate) async fn class_name_of(&self, object: ObjectId) -> Result<String> {
        let class = self.connection.send(object_reference::ReferenceType { object }).await?.id;
        let signature = self.connection.send(reference_type::Signature { class }).await?;
        let is_array = signature.starts_with('[');
        Ok(if is_array { descriptor::java_name(&signature) } else { class_name(&signature) })
    }

    /// Reads a declared or inherited instance field. Gives null if the object has none of that name.
    pub(super) async fn instance_field(&self, object: ObjectId, name: &str) -> Result<Value> {
        let start = self.connection.send(object_reference::ReferenceType { object }).await?;
        // An array has no fields, and JDWP gives it no superclass.
        let mut class = if start.tag == TypeTag::Array { ReferenceTypeId::NULL } else { start.id };
        while !class.is_null() {
            let mut fields = self.connection.send(reference_type::Fields { class }).await?;
            fields.retain(|field| field.name == name && !access(field.modifiers).is_static());
            if let Some(field) = fields.first() {
                let read = object_reference::GetValues { object, fields: vec![field.id] };
                let value = self.connection.send(read).await?.pop();
                return value.ok_or_else(|| Error::Malformed("a value is missing".into()));
            }
            class = self.connection.send(class_type::Superclass { class }).await?;
        }
        Ok(Value::NULL)
    }

    /// Finds a method and the type that declares it: in superclasses first, then in interfaces.
    pub(crate) async fn find_method(
        &mut self,
        start: ReferenceTypeId,
        name: &str,
        signature: &str,
    ) -> Result<(ReferenceTypeId, MethodId)> {
        let mut superclass = start;
        let mut interfaces = VecDeque::new();
        while let Some(class) =
            if superclass.is_null() { interfaces.pop_front() } else { Some(superclass) }
        {
            let declared = self.class(class).await?;
            let matches =
                |method: &&MethodInfo| method.name == name && method.signature == signature;
            if let Some(method) = declared.methods.iter().find(matches) {
                return Ok((class, method.id));
            }
            if name == "<init>" {
                break;
            }
            interfaces.extend(self.connection.send(reference_type::Interfaces { class }).await?);
            if class == superclass {
                superclass = self.connection.send(class_type::Superclass { class }).await?;
            }
        }
        let class = self.class(start).await?;
        Err(Error::NotFound(format!("method {name}{signature} in {}", class.name)))
    }
}

/// The name as `Class.getName` has it, where a hidden class's `.` and `/` change places.
pub(super) fn class_name(signature: &str) -> String {
    let inner = signature.strip_prefix('L').and_then(|rest| rest.strip_suffix(';'));
    let swap = |character| match character {
        '/' => '.',
        '.' => '/',
        other => other,
    };
    inner.unwrap_or(signature).chars().map(swap).collect()
}
