//! Defining the classes that come with a redefinition and are not loaded, by calling a class loader's methods.

use std::path::Path;

use fathom_protocol::commands::{
    array_reference, array_type, object_reference, reference_type, string_reference,
    virtual_machine,
};
use fathom_protocol::{ObjectId, ReferenceTypeId, Tag, TaggedObject, UntaggedElements, Value};

use super::class_files::NewClass;
use crate::{Call, Error, Outcome, Result, Session};

const DEFINE_CLASS: &str =
    "(Ljava/lang/String;[BIILjava/security/ProtectionDomain;)Ljava/lang/Class;";

/// Moves each class behind its supertypes.
fn supertypes_first(mut rest: Vec<&NewClass>) -> Vec<&NewClass> {
    fn place<'c>(new: &'c NewClass, rest: &mut Vec<&'c NewClass>, placed: &mut Vec<&'c NewClass>) {
        let file = new.file();
        for &index in file.super_class.iter().chain(&file.interfaces) {
            let name = file.pool.class_name(index);
            if let Some(at) = rest.iter().position(|other| name == Some(&other.name)) {
                place(rest.remove(at), rest, placed);
            }
        }
        placed.push(new);
    }
    let mut placed = Vec::new();
    rest.reverse();
    while let Some(new) = rest.pop() {
        place(new, &mut rest, &mut placed);
    }
    placed
}

impl Session {
    /// Defines classes in the loader of `neighbour`, unless that would find the same bytes itself. Returns the names
    /// of those that it has defined, and those that it could not, each with the reason.
    pub(super) async fn define_beside<'c>(
        &mut self,
        neighbour: ReferenceTypeId,
        classes: Vec<&'c NewClass>,
    ) -> Result<(Vec<String>, Vec<(&'c NewClass, Error)>)> {
        let loader = self.connection.send(reference_type::ClassLoader { class: neighbour }).await?;
        let may_define = self.can_invoke() && !loader.is_null();
        let mut defined = Vec::new();
        let mut skipped = Vec::new();
        for new in supertypes_first(classes) {
            let mut pinned = Vec::new();
            let outcome = match may_define {
                true => self.define(neighbour, loader, new, &mut pinned).await,
                false => Err(Error::NotInJava),
            };
            for object in pinned {
                self.connection.send(object_reference::EnableCollection { object }).await?;
            }
            match outcome {
                Ok(is_defined) => defined.extend(is_defined.then(|| new.java_name())),
                Err(error @ (Error::NotInJava | Error::Threw(_))) => skipped.push((new, error)),
                Err(error) => return Err(error),
            }
        }
        Ok((defined, skipped))
    }

    /// False if there was no need.
    async fn define(
        &mut self,
        neighbour: ReferenceTypeId,
        loader: ObjectId,
        new: &NewClass,
        pinned: &mut Vec<ObjectId>,
    ) -> Result<bool> {
        if self.find_resource(loader, new, pinned).await? {
            return Ok(false);
        }
        let mirror = self.connection.send(reference_type::ClassObject { class: neighbour }).await?;
        let domain = Call::on(mirror, "getProtectionDomain", "()Ljava/security/ProtectionDomain;");
        let domain = self.result_of(domain, pinned).await?;
        let bytes = self.new_byte_array(&new.bytes, pinned).await?;
        let length = Value::Int(new.bytes.len() as i32);
        let arguments = [Value::NULL, bytes, Value::Int(0), length, domain];
        self.result_of(Call::on(loader, "defineClass", DEFINE_CLASS).args(arguments), pinned)
            .await?;
        Ok(true)
    }

    /// Whether the loader has a file for the class with the same bytes.
    async fn find_resource(
        &mut self,
        loader: ObjectId,
        new: &NewClass,
        pinned: &mut Vec<ObjectId>,
    ) -> Result<bool> {
        let id =
            self.connection.send(virtual_machine::CreateString { text: new.resource() }).await?;
        let name = self.pin(Value::Object(TaggedObject { tag: Tag::String, id }), pinned).await?;
        let find = Call::on(loader, "getResource", "(Ljava/lang/String;)Ljava/net/URL;");
        let mut found = self.result_of(find.args([name]), pinned).await?.object();
        for (method, signature) in
            [("toURI", "()Ljava/net/URI;"), ("getPath", "()Ljava/lang/String;")]
        {
            let Some(object) = found else { break };
            found = self.result_of(Call::on(object, method, signature), pinned).await?.object();
        }
        let Some(string) = found else { return Ok(false) };
        let path = self.connection.send(string_reference::Value { string }).await?;
        Ok(new.is_stored_in(Path::new(&path)))
    }

    async fn new_byte_array(&self, bytes: &[u8], pinned: &mut Vec<ObjectId>) -> Result<Value> {
        let find = virtual_machine::ClassesBySignature { signature: "[B".into() };
        let found = self.connection.send(find).await?;
        let class = found.first().ok_or_else(|| Error::NotFound("class byte[]".into()))?.class.id;
        let create = array_type::NewInstance { class, length: bytes.len() as i32 };
        let array = self.connection.send(create).await?;
        self.pin(Value::Object(array), pinned).await?;
        let values: Vec<_> = bytes.iter().map(|&byte| Value::Byte(byte as i8)).collect();
        let values = UntaggedElements::new(&values);
        self.connection
            .send(array_reference::SetValues { array: array.id, first: 0, values })
            .await?;
        Ok(Value::Object(array))
    }

    async fn result_of(&mut self, call: Call, pinned: &mut Vec<ObjectId>) -> Result<Value> {
        self.begin_invoke(call).await?;
        match self.complete_invoke().await? {
            Outcome::Returned(value) => self.pin(value, pinned).await,
            Outcome::Threw(exception) => Err(Error::Threw(self.class_name_of(exception).await?)),
        }
    }

    async fn pin(&self, value: Value, pinned: &mut Vec<ObjectId>) -> Result<Value> {
        if let Some(object) = value.object() {
            self.connection.send(object_reference::DisableCollection { object }).await?;
            pinned.push(object);
        }
        Ok(value)
    }
}
