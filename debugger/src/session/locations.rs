//! Turns a [`Spot`] into the modifiers of its event requests in one class.

use std::path::Path;

use fathom_protocol::commands::{method, reference_type};
use fathom_protocol::{Location, MethodInfo, Modifier, ReferenceTypeId, TaggedType};

use super::{line_copies, simple_name};
use crate::{Error, Result, Session, Spot};

impl Session {
    /// The modifier of each request. There are none if the class lacks the line or the member.
    pub(super) async fn filters(
        &mut self,
        spot: &Spot,
        class: TaggedType,
    ) -> Result<Vec<Modifier>> {
        let id = class.id;
        let known = self.class(id).await?;
        let at = |method: &MethodInfo, index| Modifier::LocationOnly {
            location: Location { type_tag: class.tag, class: id, method: method.id, index },
        };
        Ok(match spot {
            Spot::Write { field: name, .. } => {
                let fields = self.connection.send(reference_type::Fields { class: id }).await?;
                let named = fields.iter().filter(|field| field.name == *name);
                named.map(|field| Modifier::FieldOnly { class: id, field: field.id }).collect()
            }
            Spot::Throw { only_uncaught, .. } => {
                vec![Modifier::ExceptionOnly { class: id, caught: !only_uncaught, uncaught: true }]
            }
            Spot::Method { method: written, .. } => {
                let is_meant =
                    |method: &&MethodInfo| names_method(written, &known.name, &method.name);
                known.source_methods().filter(is_meant).map(|method| at(method, 0)).collect()
            }
            Spot::Line { line, .. } | Spot::SourceLine { line, .. } => {
                let mut filters = Vec::new();
                for method in known.source_methods() {
                    let starts = self.line_starts(id, method, *line).await?;
                    filters.extend(starts.into_iter().map(|index| at(method, index)));
                }
                filters
            }
        })
    }

    /// Whether a class was compiled from a file, whose name may start with folders.
    pub(super) async fn is_from(&mut self, class: ReferenceTypeId, file: &str) -> Result<bool> {
        let file = Path::new(file);
        let Some(source) = self.source_file(class).await?.filter(|name| file.ends_with(name))
        else {
            return Ok(false);
        };
        let name = self.class(class).await?.name.replace('.', "/");
        let path = Path::new(&name).with_file_name(source);
        Ok(path.ends_with(file) || file.ends_with(path))
    }

    pub(super) async fn has_lines(&mut self, class: ReferenceTypeId) -> Result<bool> {
        for method in &self.class(class).await?.methods {
            if !self.lines(class, method).await?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn line_starts(
        &mut self,
        class: ReferenceTypeId,
        method: &MethodInfo,
        line: i32,
    ) -> Result<Vec<i64>> {
        let table = self.lines(class, method).await?;
        let entries = table.iter().filter(|entry| entry.line == line);
        let indices: Vec<_> = entries.map(|entry| entry.index).collect();
        if indices.len() < 2 {
            return Ok(indices);
        }
        let code = self.connection.send(method::Bytecodes { class, method: method.id }).await?;
        line_copies::starts(&code, &table, line)
            .map_err(|error| Error::Malformed(error.to_string()))
    }
}

/// Source code names a constructor after its class.
pub(crate) fn names_method(written: &str, class: &str, method: &str) -> bool {
    written == method || method == "<init>" && (written == "new" || written == simple_name(class))
}
