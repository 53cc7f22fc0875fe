//! Turns a [`Spot`] into the modifiers of its event requests in one class.

use std::collections::HashSet;
use std::sync::Arc;

use fathom_classfile::descriptor;
use fathom_protocol::commands::{method, reference_type};
use fathom_protocol::{
    ErrorCode, LineEntry, Location, MethodInfo, Modifier, ReferenceTypeId, TaggedType,
};

use super::stack::{is_in_scope, is_inline_marker};
use super::{in_package_of, line_copies, simple_name};
use crate::source_files::is_same_file;
use crate::{Error, Result, Session, Spot};

/// Stands for a line of another file.
const ELSEWHERE: i32 = -1;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct InlinedCopy {
    /// Where the scope of the innermost marker starts.
    marker: Option<i64>,
    /// Of the class's lines that the map turns into this one.
    first_line: i32,
}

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
                let (name, parameters) = match written.split_once('(') {
                    Some((name, rest)) => (name, rest.strip_suffix(')')),
                    None => (written.as_str(), None),
                };
                let is_meant = |method: &&MethodInfo| {
                    names_method(name, &known.name, &method.name)
                        && parameters.is_none_or(|all| names_parameters(all, &method.signature))
                };
                known.source_methods().filter(is_meant).map(|method| at(method, 0)).collect()
            }
            Spot::Line { line, .. } | Spot::SourceLine { line, .. } => {
                let mut filters = Vec::new();
                for method in known.source_methods() {
                    let table = match spot {
                        Spot::SourceLine { file, .. } => self.lines_in(file, id, method).await?,
                        _ => self.lines(id, method).await?,
                    };
                    let starts = self.line_starts(id, method, &table, *line).await?;
                    filters.extend(starts.into_iter().map(|index| at(method, index)));
                }
                filters
            }
        })
    }

    /// Whether a class was compiled from a file, whose name may start with folders.
    pub(super) async fn is_from(&mut self, class: ReferenceTypeId, file: &str) -> Result<bool> {
        let origin = self.origin(class).await?;
        if !origin.has_file(file.rsplit('/').next().unwrap_or_default()) {
            return Ok(false);
        }
        let known = self.class(class).await?;
        if origin
            .file
            .as_ref()
            .is_some_and(|own| is_same_file(file, &in_package_of(&known.name, own)))
        {
            return Ok(true);
        }
        for method in known.source_methods() {
            if self.lines_in(file, class, method).await?.iter().any(|entry| entry.line != ELSEWHERE)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A method's line table in the lines of one file.
    async fn lines_in(
        &mut self,
        file: &str,
        class: ReferenceTypeId,
        method: &MethodInfo,
    ) -> Result<Arc<[LineEntry]>> {
        let origin = self.origin(class).await?;
        let name = &self.class(class).await?.name;
        let own = origin.file.as_ref().map(|own| in_package_of(name, own));
        let is_own = own.as_ref().is_some_and(|own| is_same_file(file, own));
        let line_of = |entry: &LineEntry| match origin.map(name, entry.line) {
            Some(mapped) if is_same_file(file, &mapped.file) => mapped.line,
            // A page's generated Java file keeps its own lines. Inlined code has numbers past the file's end.
            _ if is_own => entry.line,
            _ => ELSEWHERE,
        };
        let table = self.lines(class, method).await?;
        Ok(table.iter().map(|entry| LineEntry { line: line_of(entry), ..*entry }).collect())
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
        table: &[LineEntry],
        line: i32,
    ) -> Result<Vec<i64>> {
        let entries = table.iter().filter(|entry| entry.line == line);
        let indices: Vec<_> = entries.map(|entry| entry.index).collect();
        if indices.len() < 2 {
            return Ok(indices);
        }
        let code = self.connection.send(method::Bytecodes { class, method: method.id }).await?;
        let mut starts = line_copies::starts(&code, table, line)
            .map_err(|error| Error::Malformed(error.to_string()))?;
        let copies = self.inlined_copies(class, method, &indices).await?;
        let has_start = |(index, _): &&(i64, _)| starts.contains(index);
        let mut seen: HashSet<_> = copies.iter().filter(has_start).map(|&(_, copy)| copy).collect();
        starts
            .extend(copies.iter().filter(|&&(_, copy)| seen.insert(copy)).map(|&(index, _)| index));
        Ok(starts)
    }

    /// Tells which copy of included or inlined code each index is in. Only a class with a source map has such copies.
    async fn inlined_copies(
        &mut self,
        class: ReferenceTypeId,
        method: &MethodInfo,
        indices: &[i64],
    ) -> Result<Vec<(i64, InlinedCopy)>> {
        let origin = self.origin(class).await?;
        if !origin.has_map() {
            return Ok(Vec::new());
        }
        let markers =
            match self.connection.send(method::VariableTable { class, method: method.id }).await {
                Err(error) if error.code() == Some(ErrorCode::ABSENT_INFORMATION) => Vec::new(),
                table => table?.variables,
            };
        let table = self.lines(class, method).await?;
        let copy_at = |entry: &LineEntry| {
            let around = markers
                .iter()
                .filter(|it| is_inline_marker(&it.name) && is_in_scope(it, entry.index));
            let marker = around.map(|marker| marker.start).max();
            (entry.index, InlinedCopy { marker, first_line: origin.start_of_range(entry.line) })
        };
        Ok(table.iter().filter(|entry| indices.contains(&entry.index)).map(copy_at).collect())
    }
}

/// Source code names a constructor after its class.
pub(crate) fn names_method(written: &str, class: &str, method: &str) -> bool {
    written == method || method == "<init>" && (written == "new" || written == simple_name(class))
}

/// A type may lack its package and its outer classes. Type arguments and the parameters' names are passed over.
fn names_parameters(written: &str, signature: &str) -> bool {
    let mut depth = 0_usize;
    let is_kept = |character: &char| {
        depth += usize::from(*character == '<');
        let is_outside = depth == 0;
        depth = depth.saturating_sub(usize::from(*character == '>'));
        is_outside
    };
    let erased: String = written.chars().filter(is_kept).collect();
    let erased = erased.replace("...", "[] ").replace('$', ".");
    let names: Vec<_> =
        erased.split(',').filter_map(|each| each.split_whitespace().next()).collect();
    let parameters: Vec<_> = descriptor::parameters(signature).map(descriptor::java_name).collect();
    let fits = |(name, parameter): (&&str, &String)| {
        format!(".{parameter}").replace('$', ".").ends_with(&format!(".{name}"))
    };
    parameters.len() == names.len() && names.iter().zip(&parameters).all(fits)
}
