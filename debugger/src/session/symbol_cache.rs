//! What a session remembers of the VM's classes, methods and line tables.

use std::collections::HashMap;
use std::sync::Arc;

use fathom_classfile::Access;
use fathom_protocol::{LineEntry, MethodId, MethodInfo, ReferenceTypeId};

use super::origin::Origin;
use crate::access::access;

#[derive(Default)]
pub(super) struct Symbols {
    pub classes: HashMap<ReferenceTypeId, Arc<Class>>,
    pub origins: HashMap<ReferenceTypeId, Arc<Origin>>,
    pub lines: HashMap<(ReferenceTypeId, MethodId), Arc<[LineEntry]>>,
}

pub(crate) struct Class {
    pub name: String,
    pub methods: Vec<MethodInfo>,
}

impl Class {
    /// The methods that have code, other than bridges.
    pub fn source_methods(&self) -> impl Iterator<Item = &MethodInfo> {
        self.methods.iter().filter(|method| has_code(method) && !is_bridge(method))
    }
}

impl Symbols {
    /// An agent may change a class's code whenever the program runs, and JDWP does not tell.
    pub fn forget_lines(&mut self) {
        self.lines.clear();
    }
}

/// Whether the compiler made the method only to pass a call on. Before Java 11, it also reached
/// the private members of nested classes in that way.
pub(super) fn is_bridge(method: &MethodInfo) -> bool {
    let is_accessor = |number: &str| number.starts_with(|first: char| first.is_ascii_digit());
    access(method.modifiers).is_bridge()
        || method.name.strip_prefix("access$").is_some_and(is_accessor)
}

pub(super) fn has_code(method: &MethodInfo) -> bool {
    !access(method.modifiers).intersects(Access::NATIVE | Access::ABSTRACT)
}
