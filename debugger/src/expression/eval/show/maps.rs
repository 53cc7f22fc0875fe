//! Reads the entries of the JDK's hash tables, trees and skip lists, and its enum collections.

use fathom_protocol::{ObjectId, Value};

use super::contents::{Contents, Item, MAX_SKIPPED};
use super::inspect::{count, in_java_util, reference, unknown_layout};
use crate::Result;
use crate::expression::Type;
use crate::expression::eval::context::Evaluation;

/// A hash table is read in pieces of this many buckets.
const BUCKETS: usize = 4096;

impl Evaluation<'_> {
    /// The groups of `width` slots whose first is not null.
    pub(super) async fn occupied(
        &mut self,
        table: Value,
        width: usize,
        limit: usize,
    ) -> Result<Vec<Vec<Value>>> {
        let capacity = self.capacity(table).await?;
        let mut found = Vec::new();
        for start in (0..capacity).step_by(BUCKETS) {
            let slots =
                self.elements(reference(table)?, start..capacity.min(start + BUCKETS)).await?;
            let groups = slots.chunks_exact(width).filter(|group| group[0].object().is_some());
            found.extend(groups.map(<[Value]>::to_vec).take(limit - found.len()));
            if found.len() == limit {
                break;
            }
        }
        Ok(found)
    }

    pub(super) async fn hashed(
        &mut self,
        id: ObjectId,
        fields: [&str; 3],
        size: &str,
        limit: usize,
    ) -> Result<Contents> {
        let [table, size] = self.library_fields(id, ["table", size]).await?;
        Ok(Contents { items: self.buckets(table, fields, limit).await?, size: Some(count(size)?) })
    }

    pub(super) async fn buckets(
        &mut self,
        table: Value,
        fields: [&str; 3],
        limit: usize,
    ) -> Result<Vec<Item>> {
        let mut nodes = Vec::new();
        for mut first in self.occupied(table, 1, limit).await?.into_iter().flatten() {
            match in_java_util(self.class_of(reference(first)?).await?.name()) {
                "ConcurrentHashMap$TreeBin" => {
                    [first] = self.library_fields(reference(first)?, ["first"]).await?
                }
                "ConcurrentHashMap$ReservationNode" => continue,
                // The table is being resized.
                "ConcurrentHashMap$ForwardingNode" => return Err(unknown_layout()),
                _ => {}
            }
            nodes.extend(self.chain(first, fields, limit - nodes.len(), |_| true).await?);
        }
        Ok(entries(nodes))
    }

    pub(super) async fn weak_map(&mut self, id: ObjectId, limit: usize) -> Result<Contents> {
        let [table] = self.library_fields(id, ["table"]).await?;
        let mut items =
            self.buckets(table, ["referent", "value", "next"], MAX_SKIPPED.min(limit * 10)).await?;
        let is_complete = items.len() < MAX_SKIPPED.min(limit * 10);
        items.retain(|item| matches!(item, Item::Entry(key, _) if key.object().is_some()));
        if !is_complete && items.len() <= limit {
            return Err(unknown_layout());
        }
        let null = self.sentinel("WeakHashMap", "NULL_KEY").await?;
        Ok(Contents { items: unmasked(items, null), size: None })
    }

    pub(super) async fn concurrent_map(&mut self, id: ObjectId, limit: usize) -> Result<Contents> {
        let [table, base, cells] =
            self.library_fields(id, ["table", "baseCount", "counterCells"]).await?;
        let items = self.buckets(table, ["key", "val", "next"], limit + 1).await?;
        // Under contention, the count is spread over cells.
        Ok(Contents { items, size: count(base).ok().filter(|_| cells.object().is_none()) })
    }

    pub(super) async fn skip_list(&mut self, id: ObjectId, limit: usize) -> Result<Contents> {
        let [head] = self.library_fields(id, ["head"]).await?;
        let Some(head) = head.object() else { return Ok(Contents::default()) };
        let [first] = self.library_fields(head, ["node"]).await?;
        let is_live = |[key, value, _]: &[Value; 3]| key.object().and(value.object()).is_some();
        let nodes = self.chain(first, ["key", "val", "next"], limit + 1, is_live).await?;
        Ok(Contents { items: entries(nodes), size: None })
    }

    pub(super) async fn tree(&mut self, id: ObjectId, limit: usize) -> Result<Contents> {
        let [mut next, size] = self.library_fields(id, ["root", "size"]).await?;
        let mut items = Vec::new();
        let mut above = Vec::new();
        while items.len() < limit {
            let spine =
                self.chain(next, ["key", "value", "right", "left"], u32::BITS as usize * 2, |_| {
                    true
                });
            above.extend(spine.await?);
            let Some([key, value, right, _]) = above.pop() else { break };
            items.push(Item::Entry(key, value));
            next = right;
        }
        Ok(Contents { items, size: Some(count(size)?) })
    }

    /// A table in which each key is followed by its value.
    pub(super) async fn open_addressed(
        &mut self,
        id: ObjectId,
        table: &str,
        null: Option<&str>,
        limit: usize,
    ) -> Result<Contents> {
        let [table, size] = self.library_fields(id, [table, "size"]).await?;
        let pairs = self.occupied(table, 2, limit).await?;
        let items = pairs.iter().map(|pair| Item::Entry(pair[0], pair[1])).collect();
        let null = match null {
            Some(field) => self.sentinel("IdentityHashMap", field).await?,
            None => None,
        };
        Ok(Contents { items: unmasked(items, null), size: Some(count(size)?) })
    }

    pub(super) async fn one_entry(&mut self, id: ObjectId, fields: [&str; 2]) -> Result<Contents> {
        let [key, value] = self.library_fields(id, fields).await?;
        Ok(Contents::all(vec![Item::Entry(key, value)]))
    }

    pub(super) async fn enum_set(&mut self, id: ObjectId) -> Result<Contents> {
        let [constants, bits] = self.library_fields(id, ["universe", "elements"]).await?;
        let words =
            if bits.object().is_some() { self.all_elements(bits).await? } else { vec![bits] };
        let is_member = |ordinal: usize| matches!(words.get(ordinal / 64), Some(Value::Long(word)) if word >> (ordinal % 64) & 1 == 1);
        let constants = self.all_elements(constants).await?.into_iter().enumerate();
        let members = constants.filter(|(ordinal, _)| is_member(*ordinal));
        Ok(Contents::all(members.map(|(_, constant)| Item::Element(constant)).collect()))
    }

    pub(super) async fn enum_map(&mut self, id: ObjectId) -> Result<Contents> {
        let [keys, values] = self.library_fields(id, ["keyUniverse", "vals"]).await?;
        let pairs =
            self.all_elements(keys).await?.into_iter().zip(self.all_elements(values).await?);
        let items =
            pairs.filter(|(_, value)| value.object().is_some()).map(|(k, v)| Item::Entry(k, v));
        Ok(Contents::all(unmasked(items.collect(), self.sentinel("EnumMap", "NULL").await?)))
    }

    /// The object that a class of `java.util` stores in place of nothing.
    pub(super) async fn sentinel(&mut self, class: &str, field: &str) -> Result<Option<ObjectId>> {
        let class = self.loaded(&Type::class(&format!("java.util.{class}"))).await?;
        let class = class.ok_or_else(unknown_layout)?;
        self.find_field(class, field).await?.ok_or_else(unknown_layout)?;
        Ok(self.static_field(class, field).await?.object())
    }
}

pub(super) fn entries(nodes: Vec<[Value; 3]>) -> Vec<Item> {
    nodes.into_iter().map(|[key, value, _]| Item::Entry(key, value)).collect()
}

fn unmasked(items: Vec<Item>, null: Option<ObjectId>) -> Vec<Item> {
    let unmask = |value: Value| if value.object() == null { Value::NULL } else { value };
    let unmask_item = |item| match item {
        Item::Entry(key, value) => Item::Entry(unmask(key), unmask(value)),
        element => element,
    };
    items.into_iter().map(unmask_item).collect()
}
