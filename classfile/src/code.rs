//! A method's code. Its debugging tables are decoded only when they are asked for.

use std::collections::HashMap;

#[derive(Clone, Debug, Default)]
pub struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytecode: &'a [u8],
    pub handlers: Vec<Handler>,
    /// The body of the `StackMapTable` attribute.
    pub stack_map: Option<&'a [u8]>,
    pub(crate) line_table: Table<'a, 2>,
    pub(crate) variable_table: Table<'a, 5>,
    pub(crate) variable_type_table: Table<'a, 5>,
}

/// An exception handler for the bytecode in `start..end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    pub start: u16,
    pub end: u16,
    pub handler: u16,
    pub catch_type: Option<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineNumber {
    pub start: u16,
    pub line: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalVariable {
    pub start: u16,
    pub length: u16,
    pub name: u16,
    pub descriptor: u16,
    pub signature: Option<u16>,
    pub slot: u16,
}

/// Rows of two-byte columns. A table may be spread over several attributes, but seldom is.
#[derive(Clone, Debug, Default)]
pub(crate) struct Table<'a, const COLUMNS: usize> {
    first: &'a [u8],
    more: Vec<&'a [u8]>,
}

impl<'a, const COLUMNS: usize> Table<'a, COLUMNS> {
    /// Adds the rows of an attribute, or says that its length does not fit its count.
    pub fn append(&mut self, attribute: &'a [u8]) -> bool {
        let Some((&count, rows)) = attribute.split_first_chunk() else {
            return false;
        };
        if self.first.is_empty() {
            self.first = rows;
        } else {
            self.more.push(rows);
        }
        rows.len() == usize::from(u16::from_be_bytes(count)) * COLUMNS * 2
    }

    pub fn rows(&self) -> impl Iterator<Item = [u16; COLUMNS]> {
        std::iter::once(&self.first)
            .chain(&self.more)
            .flat_map(|part| part.chunks_exact(COLUMNS * 2))
            .map(|row| std::array::from_fn(|i| u16::from_be_bytes([row[2 * i], row[2 * i + 1]])))
    }
}

impl Code<'_> {
    /// The line numbers in the file's order, which need not be the bytecode's.
    pub fn lines(&self) -> impl Iterator<Item = LineNumber> {
        self.line_table.rows().map(|[start, line]| LineNumber { start, line })
    }

    pub fn has_lines(&self) -> bool {
        !self.line_table.first.is_empty()
    }

    /// As in HotSpot: the first entry that starts at `bci`, or else the last of the nearest before.
    pub fn line_at(&self, bci: u16) -> Option<u16> {
        let exact = self.lines().find(|entry| entry.start == bci);
        let before =
            || self.lines().filter(|entry| entry.start < bci).max_by_key(|entry| entry.start);
        exact.or_else(before).map(|entry| entry.line)
    }

    pub fn has_local_variables(&self) -> bool {
        !self.variable_table.first.is_empty()
    }

    /// The local variables in the file's order, each with its generic signature if it has one.
    pub fn local_variables(&self) -> Vec<LocalVariable> {
        let signatures: HashMap<_, _> = self
            .variable_type_table
            .rows()
            .map(|[start, length, name, signature, slot]| ([start, length, name, slot], signature))
            .collect();
        self.variable_table
            .rows()
            .map(|[start, length, name, descriptor, slot]| {
                let signature = signatures.get(&[start, length, name, slot]).copied();
                LocalVariable { start, length, name, descriptor, signature, slot }
            })
            .collect()
    }
}
