//! The state that all parts of the parser share, and its look-ups in the constant pool.

use std::collections::HashSet;
use std::hash::Hash;

use crate::error::{FormatError, Result, refuse};
use crate::{Access, ConstantPool};

/// What is known once the constant pool and the class's flags have been read.
pub(super) struct Parser<'p, 'a> {
    pub pool: &'p ConstantPool<'a>,
    pub version: u16,
    pub access: Access,
    /// Whether the format checks of [`Checks::Full`](crate::Checks::Full) apply.
    pub strict: bool,
}

impl<'p> Parser<'p, '_> {
    /// The first item that comes twice, in a class that is not trusted.
    pub(super) fn first_duplicate<T: Copy + Eq + Hash>(
        &self,
        mut items: impl Iterator<Item = T>,
    ) -> Option<T> {
        if !self.strict {
            return None;
        }
        let mut seen = HashSet::new();
        items.find(|&item| !seen.insert(item))
    }

    pub(super) fn is_utf8(&self, index: u16) -> bool {
        self.pool.utf8(index).is_some()
    }

    pub(super) fn is_class(&self, index: u16) -> bool {
        self.pool.class_name(index).is_some()
    }

    /// The text at `index`, which is the name or the signature of a `place`.
    #[inline]
    pub(super) fn text(&self, index: u16, place: &str) -> Result<&'p str> {
        match self.pool.utf8(index) {
            Some(text) => Ok(text),
            None => refuse!("Invalid constant pool index {index} for {place} in class file"),
        }
    }
}

/// An error whose message has the class's name in its middle.
pub(super) fn about_class(head: impl Into<String>, tail: impl Into<String>) -> FormatError {
    FormatError::around_class(head.into(), tail.into())
}
