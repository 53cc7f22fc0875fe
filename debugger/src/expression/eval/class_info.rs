//! What the evaluator knows of one class.

use std::sync::OnceLock;

use fathom_protocol::{GenericFieldInfo, GenericMethodInfo, ReferenceTypeId};

use crate::expression::Type;

pub(super) struct Class {
    pub id: ReferenceTypeId,
    pub declared: Type,
    pub is_interface: bool,
    pub fields: Vec<GenericFieldInfo>,
    pub methods: Vec<GenericMethodInfo>,
    /// The superclass first.
    pub parents: Vec<ReferenceTypeId>,
    /// The binary names of the classes that its constant pool mentions.
    pub mentions: OnceLock<Vec<String>>,
}

impl Class {
    /// The binary name. An array has none.
    pub fn name(&self) -> &str {
        if let Type::Class(name) = &self.declared { name } else { "" }
    }
}
