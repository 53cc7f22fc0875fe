//! A bytecode index in a method.

use crate::model::{Body, Method};
/// A place in a method.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Location {
    /// The version of the method that `bci` refers to.
    pub body: &'static Body,
    /// A native method has no bytecode index.
    pub bci: Option<u16>,
}

impl Location {
    /// The method, whichever version of it this is.
    pub fn method(self) -> &'static Method {
        self.body.method()
    }

    /// The source line, if the method has bytecode and line numbers.
    pub fn line(self) -> Option<u16> {
        self.body.line_at(self.bci?)
    }
}

/// As a stack trace shows it.
impl std::fmt::Display for Location {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let method = self.method();
        let file = self.body.file();
        write!(formatter, "{}.{}", crate::model::names::class(method.class()), method.name())?;
        match (self.bci, file.source_file.and_then(|index| file.pool.utf8(index)), self.line()) {
            (None, ..) => write!(formatter, "(Native Method)"),
            (_, Some(source), Some(line)) => write!(formatter, "({source}:{line})"),
            (_, source, _) => write!(formatter, "({})", source.unwrap_or("Unknown Source")),
        }
    }
}
