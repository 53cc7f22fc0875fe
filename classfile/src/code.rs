//! A method's code. Its debugging tables are decoded only when they are asked for.

use std::collections::HashMap;

/// The `Code` attribute (JVMS 4.7.3).
#[derive(Clone, Debug, Default)]
pub struct Code<'a> {
    /// The most slots that the operand stack takes.
    pub max_stack: u16,
    /// The slots of the local variables, arguments included.
    pub max_locals: u16,
    /// From 1 to 65,535 bytes, not yet verified.
    pub bytecode: &'a [u8],
    /// In the order in which they are tried.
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
    /// The first bytecode index that it covers.
    pub start: u16,
    /// The first index that it no longer covers.
    pub end: u16,
    /// The index at which its code starts.
    pub handler: u16,
    /// The class that it catches. Absent if it catches everything.
    pub catch_type: Option<u16>,
}

/// An entry of `LineNumberTable`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineNumber {
    /// The bytecode index at which the line's code starts.
    pub start: u16,
    /// The line in the source file.
    pub line: u16,
}

/// An entry of `LocalVariableTable`, joined with that of `LocalVariableTypeTable`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalVariable {
    /// The bytecode index at which its scope starts.
    pub start: u16,
    /// The length of its scope in bytes.
    pub length: u16,
    /// Its name in the source code.
    pub name: u16,
    /// Its erased type.
    pub descriptor: u16,
    /// Its generic type.
    pub signature: Option<u16>,
    /// Its index among the frame's locals.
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

    /// Whether it has a line number table with any entry.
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

    /// Whether it has a local variable table with any entry.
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
