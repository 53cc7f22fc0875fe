//! What a loaded class declares, as the VM tells it. Two outlines show what a redefinition has changed.

use fathom_classfile::{ClassFile, descriptor};
use fathom_protocol::commands::{method, reference_type};
use fathom_protocol::{ErrorCode, MethodInfo, ReferenceTypeId};

use super::symbol_cache::has_code;
use super::symbols::class_name;
use crate::access::access;
use crate::{Result, Session};

#[derive(Default)]
pub(super) struct Outline {
    /// Each interface, field and method in words, with its modifiers.
    parts: Vec<(String, u32)>,
    methods: Vec<MethodInfo>,
}

impl Outline {
    fn modifiers_of(&self, wanted: &str) -> Option<u32> {
        self.parts.iter().find(|(part, _)| part == wanted).map(|&(_, modifiers)| modifiers)
    }

    /// The parts that `other` lacks.
    pub fn without(&self, other: &Self) -> Vec<String> {
        let parts = self.parts.iter().map(|(part, _)| part);
        parts.filter(|part| other.modifiers_of(part).is_none()).cloned().collect()
    }

    /// The parts that have other modifiers in `other`.
    pub fn modified_in(&self, other: &Self) -> Vec<String> {
        let differs = |(part, modifiers): &&(String, u32)| {
            other.modifiers_of(part).is_some_and(|others| others != *modifiers)
        };
        self.parts.iter().filter(differs).map(|(part, _)| part.clone()).collect()
    }
}

fn kind(noun: &str, modifiers: u32) -> String {
    if access(modifiers).is_static() { format!("static {noun}") } else { noun.to_owned() }
}

fn describe_method(method: &MethodInfo) -> String {
    let parameters: Vec<_> =
        descriptor::parameters(&method.signature).map(descriptor::java_name).collect();
    let parameters = parameters.join(", ");
    let result = descriptor::java_name(descriptor::result(&method.signature));
    match method.name.as_str() {
        "<clinit>" => "static initialiser".to_owned(),
        "<init>" => format!("constructor ({parameters})"),
        name => format!("{} {result} {name}({parameters})", kind("method", method.modifiers)),
    }
}

impl Session {
    /// It is empty for a class that has not been prepared.
    pub(super) async fn outline(&self, class: ReferenceTypeId) -> Result<Outline> {
        let interfaces = self.connection.send(reference_type::Interfaces { class });
        let fields = self.connection.send(reference_type::Fields { class });
        let methods = match self.connection.send(reference_type::Methods { class }).await {
            Err(error) if error.code() == Some(ErrorCode::CLASS_NOT_PREPARED) => {
                return Ok(Outline::default());
            }
            methods => methods?,
        };
        let mut parts = Vec::new();
        for class in interfaces.await? {
            let signature = self.connection.send(reference_type::Signature { class }).await?;
            parts.push((format!("interface {}", class_name(&signature)), 0));
        }
        for field in fields.await? {
            let kind = kind("field", field.modifiers);
            let type_name = descriptor::java_name(&field.signature);
            parts.push((format!("{kind} {type_name} {}", field.name), field.modifiers));
        }
        parts.extend(methods.iter().map(|method| (describe_method(method), method.modifiers)));
        Ok(Outline { parts, methods })
    }

    /// Whether the loaded class has the constants and the bytecode of `file`.
    pub(super) async fn has_code_of(
        &self,
        class: ReferenceTypeId,
        outline: &Outline,
        file: &ClassFile<'_>,
    ) -> Result<bool> {
        let pool = self.connection.send(reference_type::ConstantPool { class }).await?;
        if pool.bytes != file.pool.raw_bytes() {
            return Ok(false);
        }
        for loaded in outline.methods.iter().filter(|method| has_code(method)) {
            let new = file.methods.iter().find(|new| {
                file.pool.utf8(new.name) == Some(&loaded.name)
                    && file.pool.utf8(new.descriptor) == Some(&loaded.signature)
            });
            let bytecode = self.connection.send(method::Bytecodes { class, method: loaded.id });
            let bytecode = bytecode.await?;
            if new.and_then(|new| new.code.as_ref()).is_none_or(|new| bytecode != new.bytecode) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
