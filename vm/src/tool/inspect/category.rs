//! The kinds of object that tools treat specially.

use crate::model::{Class, known};

/// The kinds of object that tools treat specially.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Category {
    /// Any array.
    Array,
    /// `java.lang.String`.
    String,
    /// `java.lang.Class`.
    Class,
    /// `java.lang.ClassLoader` and its subclasses.
    Loader,
    /// `java.lang.Module`.
    Module,
    /// `java.lang.Thread` and its subclasses.
    Thread,
    /// `java.lang.ThreadGroup` and its subclasses.
    ThreadGroup,
    /// `java.lang.Throwable` and its subclasses.
    Throwable,
    /// Everything else.
    Other,
}

impl Category {
    /// The category of the instances of `class`.
    pub fn of(class: &Class) -> Self {
        if class.is_array() {
            return Self::Array;
        }
        let roots = [
            (&known::STRING, Self::String),
            (&known::CLASS, Self::Class),
            (&known::LOADER, Self::Loader),
            (&known::MODULE, Self::Module),
            (&known::THREAD, Self::Thread),
            (&known::THREAD_GROUP, Self::ThreadGroup),
            (&known::THROWABLE, Self::Throwable),
        ];
        let found = roots.into_iter().find(|(root, _)| root.is_supertype_of(class));
        found.map_or(Self::Other, |(_, category)| category)
    }
}
