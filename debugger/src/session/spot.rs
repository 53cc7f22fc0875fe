//! Where a breakpoint is to be, in the terms of source code.

use fathom_protocol::{EventKind, Modifier};

use super::class_names::ClassName;

/// Where to break. A class has its binary name, such as `pkg.Outer$Inner`, or one that source code
/// could use for it, such as `Outer.Inner`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spot {
    /// The start of each copy of the line, in the class or else in those that are nested in it.
    Line {
        /// The class's name.
        class: String,
        /// Counted from one.
        line: i32,
    },
    /// The start of every overload. A constructor has the name of its class, or `<init>`.
    Method {
        /// The class's name.
        class: String,
        /// The method's name. With the types of its parameters, as in `add(int, List)`, only that overload is meant.
        method: String,
    },
    /// A line of a source file, in every class from it. The name may start with folders.
    SourceLine {
        /// The file's name.
        file: String,
        /// Counted from one.
        line: i32,
    },
    /// Just before each write to a field.
    Write {
        /// The class that declares the field.
        class: String,
        /// The field's name.
        field: String,
    },
    /// Each throw of the class or of a subclass.
    Throw {
        /// The exception's class.
        class: String,
        /// Whether to ignore exceptions that a handler will catch.
        only_uncaught: bool,
    },
}

impl Spot {
    /// A [`Spot::Line`].
    pub fn line(class: &str, line: i32) -> Self {
        Self::Line { class: class.to_owned(), line }
    }

    /// A [`Spot::Method`].
    pub fn method(class: &str, method: &str) -> Self {
        Self::Method { class: class.to_owned(), method: method.to_owned() }
    }

    pub(super) fn class(&self) -> Option<ClassName<'_>> {
        match self {
            Self::SourceLine { .. } => None,
            Self::Line { class, .. }
            | Self::Method { class, .. }
            | Self::Write { class, .. }
            | Self::Throw { class, .. } => Some(ClassName(class)),
        }
    }

    pub(super) fn class_filter(&self) -> Modifier {
        if let Self::SourceLine { file, .. } = self {
            let pattern = file.rsplit('/').next().unwrap_or_default().to_owned();
            return Modifier::SourceNameMatch { pattern };
        }
        Modifier::ClassMatch { pattern: self.class().map(ClassName::pattern).unwrap_or_default() }
    }

    pub(super) fn kind(&self) -> EventKind {
        match self {
            Self::Write { .. } => EventKind::FieldModification,
            Self::Throw { .. } => EventKind::Exception,
            _ => EventKind::Breakpoint,
        }
    }
}
