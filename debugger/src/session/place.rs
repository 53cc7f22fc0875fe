//! A code location, by name.

use std::fmt;

use fathom_protocol::Location;

/// A location, by name. It is displayed as `pkg.Class.method:LINE`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The same place, by its ids.
    pub location: Location,
    /// The binary name, with dots.
    pub class: String,
    /// The method's name, or `<obsolete>` after a redefinition.
    pub method: String,
    /// Absent in a native method, and in code without a line table. A source map counts.
    pub line: Option<i32>,
    /// The line as the line table has it.
    pub(crate) class_line: Option<i32>,
    /// The file that a source map names for it, relative to a source folder.
    pub(crate) mapped_file: Option<String>,
    pub(crate) is_bridge: bool,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.class, self.method)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}
