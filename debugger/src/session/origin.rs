//! Which source files a class was compiled from. A source map's default stratum counts, as it does in JDI.

use std::path::Path;

use fathom_classfile::SourceMap;
use fathom_protocol::LineEntry;

pub(crate) struct Origin {
    /// Without folders.
    pub file: Option<String>,
    pub(super) map: Option<SourceMap<'static>>,
}

/// A line of a file that a source map names.
pub(super) struct MappedLine {
    /// Relative to a source folder.
    pub file: String,
    pub line: i32,
}

/// The path of a class's file, relative to a source folder.
pub(crate) fn in_package_of(class: &str, file: &str) -> String {
    let package = class.rsplit_once('.').map(|(package, _)| package.replace('.', "/") + "/");
    package.unwrap_or_default() + file
}

impl Origin {
    /// Whether a file of this name, which has no folders, is among the class's.
    pub(super) fn has_file(&self, name: &str) -> bool {
        self.file.as_deref() == Some(name)
            || self.map.iter().flat_map(SourceMap::files).any(|file| file.name == name)
    }

    /// What a line of the class's line table was compiled from, if a source map tells.
    pub(super) fn map(&self, class: &str, line: i32) -> Option<MappedLine> {
        let map = self.map.as_ref()?;
        let stratum = map.stratum("")?;
        let found = map.source_line(stratum, line.try_into().ok()?)?;
        let file = map.files().find(|file| file.stratum == stratum && file.id == found.file)?;
        let path = match file.path {
            Some(path) => Path::new(path).with_file_name(file.name).to_string_lossy().into_owned(),
            None => in_package_of(class, file.name),
        };
        Some(MappedLine { file: path, line: found.line.try_into().ok()? })
    }

    pub(super) fn has_map(&self) -> bool {
        self.map.is_some()
    }

    /// The first of the adjacent lines of the class that are mapped as this one is.
    pub(super) fn start_of_range(&self, line: i32) -> i32 {
        let mapped = |line| self.map("", line).map(|at| (at.file, at.line));
        let Some(own) = mapped(line) else { return line };
        (1..line)
            .rev()
            .take_while(|&other| mapped(other).as_ref() == Some(&own))
            .last()
            .unwrap_or(line)
    }

    /// Code that the map leaves out belongs to the mapped line before it, or else to the method's first.
    pub(super) fn map_entry(
        &self,
        class: &str,
        table: &[LineEntry],
        index: usize,
    ) -> Option<MappedLine> {
        self.map.as_ref()?;
        let (before, after) = table.split_at_checked(index + 1)?;
        before.iter().rev().chain(after).find_map(|entry| self.map(class, entry.line))
    }
}
