//! Names and line numbers for the VM's ids, each asked for once.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::sync::Arc;

use fathom_classfile::Access;
use fathom_protocol::commands::{class_type, method, reference_type, virtual_machine};
use fathom_protocol::{
    ClassStatus, ErrorCode, LineEntry, Location, MethodId, MethodInfo, ReferenceTypeId, TaggedType,
};

use crate::access::access;
use crate::{Error, Result, Session};

/// A location, by name. It is displayed as `pkg.Class.method:LINE`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    pub location: Location,
    pub class: String,
    pub method: String,
    /// Absent in a native method, and in code without a line table.
    pub line: Option<i32>,
    pub(crate) is_bridge: bool,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.class, self.method)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

#[derive(Default)]
pub(super) struct Symbols {
    classes: HashMap<ReferenceTypeId, Arc<Class>>,
    lines: HashMap<(ReferenceTypeId, MethodId), Arc<[LineEntry]>>,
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

impl Session {
    pub async fn place(&mut self, location: Location) -> Result<Place> {
        let class = self.class(location.class).await?;
        let Some(method) = class.methods.iter().find(|method| method.id == location.method) else {
            let method = "<obsolete>".to_owned();
            let class = class.name.clone();
            return Ok(Place { location, class, method, line: None, is_bridge: false });
        };
        let lines = self.lines(location.class, method).await?;
        let started = lines.partition_point(|entry| entry.index <= location.index);
        // Code before the first entry belongs to the first line.
        let line = lines.get(started.saturating_sub(1)).map(|entry| entry.line);
        Ok(Place {
            location,
            class: class.name.clone(),
            method: method.name.clone(),
            line,
            is_bridge: is_bridge(method),
        })
    }

    /// The prepared classes with this dotted name, one for each loader that has defined it.
    pub async fn classes_named(&self, name: &str) -> Result<Vec<TaggedType>> {
        let signature = format!("L{};", name.replace('.', "/"));
        let found = self.connection.send(virtual_machine::ClassesBySignature { signature }).await?;
        let prepared = found.iter().filter(|found| found.status.contains(ClassStatus::PREPARED));
        Ok(prepared.map(|found| found.class).collect())
    }

    /// The name of a class's source file, without its folder.
    pub(crate) async fn source_file(&self, class: ReferenceTypeId) -> Result<Option<String>> {
        match self.connection.send(reference_type::SourceFile { class }).await {
            Err(Error::Refused { .. }) => Ok(None),
            name => name.map(Some),
        }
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

/// Whether the compiler made the method only to pass a call on. Before Java 11, it also reached
/// the private members of nested classes in that way.
fn is_bridge(method: &MethodInfo) -> bool {
    let is_accessor = |number: &str| number.starts_with(|first: char| first.is_ascii_digit());
    access(method.modifiers).is_bridge()
        || method.name.strip_prefix("access$").is_some_and(is_accessor)
}

fn has_code(method: &MethodInfo) -> bool {
    !access(method.modifiers).intersects(Access::NATIVE | Access::ABSTRACT)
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
