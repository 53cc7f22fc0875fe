//! Reads the elements of arrays, ring buffers and linked lists.

use std::ops::Range;

use fathom_protocol::commands::array_reference;
use fathom_protocol::{ObjectId, Value};

use super::contents::{Contents, MAX_SKIPPED, MAX_WRAPPERS};
use super::inspect::{count, reference, unknown_layout};
use crate::Result;
use crate::expression::eval::context::Evaluation;

impl Evaluation<'_> {
    pub(super) async fn array_contents(
        &mut self,
        array: ObjectId,
        limit: usize,
    ) -> Result<Contents> {
        let size = self.length(array).await?.unsigned_abs() as usize;
        Ok(Contents::of(self.elements(array, 0..size.min(limit)).await?, Some(size)))
    }

    pub(super) async fn elements(
        &self,
        array: ObjectId,
        range: Range<usize>,
    ) -> Result<Vec<Value>> {
        if range.is_empty() {
            return Ok(Vec::new());
        }
        let read = array_reference::GetValues {
            array,
            first: range.start as i32,
            length: range.len() as i32,
        };
        Ok(self.session.connection().send(read).await?.values)
    }

    pub(super) async fn all_elements(&mut self, array: Value) -> Result<Vec<Value>> {
        self.elements(reference(array)?, 0..self.capacity(array).await?).await
    }

    pub(super) async fn capacity(&self, array: Value) -> Result<usize> {
        let Some(array) = array.object() else { return Ok(0) };
        Ok(self.length(array).await?.unsigned_abs() as usize)
    }

    pub(super) async fn whole_array(
        &mut self,
        id: ObjectId,
        field: &str,
        limit: usize,
    ) -> Result<Contents> {
        let [array] = self.library_fields(id, [field]).await?;
        self.array_contents(reference(array)?, limit).await
    }

    pub(super) async fn filled(
        &mut self,
        id: ObjectId,
        fields: [&str; 2],
        limit: usize,
    ) -> Result<Contents> {
        let [array, size] = self.library_fields(id, fields).await?;
        self.ring(array, 0, count(size)?, limit).await
    }

    pub(super) async fn ring(
        &mut self,
        array: Value,
        head: usize,
        size: usize,
        limit: usize,
    ) -> Result<Contents> {
        let capacity = self.capacity(array).await?;
        let end = head + size.min(limit);
        let mut elements = self.elements(reference(array)?, head..end.min(capacity)).await?;
        elements.extend(
            self.elements(reference(array)?, 0..end.saturating_sub(capacity).min(head)).await?,
        );
        Ok(Contents::of(elements, Some(size)))
    }

    /// The fields of the nodes that count. The last field is the link.
    pub(super) async fn chain<const N: usize>(
        &mut self,
        mut next: Value,
        fields: [&str; N],
        limit: usize,
        counts: fn(&[Value; N]) -> bool,
    ) -> Result<Vec<[Value; N]>> {
        let mut nodes = Vec::new();
        for _ in 0..limit + MAX_SKIPPED {
            let Some(node) = next.object().filter(|_| nodes.len() < limit) else {
                return Ok(nodes);
            };
            let values = self.library_fields(node, fields).await?;
            next = values[N - 1];
            nodes.extend(Some(values).filter(counts));
        }
        Err(unknown_layout())
    }

    /// A node without an item is a placeholder, or has been removed.
    pub(super) async fn queue(
        &mut self,
        id: ObjectId,
        head: &str,
        limit: usize,
    ) -> Result<Contents> {
        let [mut first] = self.library_fields(id, [head]).await?;
        // The head of a concurrent deque lags behind what was added in front.
        for _ in 0..MAX_WRAPPERS {
            let Some(node) = first.object() else { break };
            match self.field_of(node, "prev").await? {
                before if before.object().is_some() => first = before,
                _ => break,
            }
        }
        let nodes =
            self.chain(first, ["item", "next"], limit + 1, |[item, _]| item.object().is_some());
        Ok(Contents::of(nodes.await?.into_iter().map(|[item, _]| item), None))
    }
}
