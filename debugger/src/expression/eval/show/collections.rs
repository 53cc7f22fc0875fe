//! The first elements of the JDK's collections and maps, read from their fields.
//!
//! A thread may be stopped in the middle of a change, so no walk trusts the links to end: each is
//! bounded by the number of elements that is wanted. What does not have the expected layout gives
//! `unknown_layout`.

use std::ops::Range;

use fathom_protocol::commands::array_reference;
use fathom_protocol::{ObjectId, Value};

use super::{Boxed, Evaluation, Subject, unknown_layout};
use crate::Result;
use crate::expression::Type;

/// A hash table is read in pieces of this many buckets.
const BUCKETS: usize = 4096;
/// The most nodes that are passed over on the way to the elements that are shown.
const MAX_PASSED: usize = 10_000;
const MAX_WRAPPERS: usize = 16;

#[derive(Clone, Copy)]
pub(super) enum Item {
    Element(Value),
    Entry(Value, Value),
}

#[derive(Default)]
pub(super) struct Contents {
    /// If the size is unknown, there is one more than was wanted, unless that is all.
    pub items: Vec<Item>,
    pub size: Option<usize>,
}

impl Contents {
    fn of(elements: impl IntoIterator<Item = Value>, size: Option<usize>) -> Self {
        Self { items: elements.into_iter().map(Item::Element).collect(), size }
    }

    fn all(items: Vec<Item>) -> Self {
        Self { size: Some(items.len()), items }
    }

    fn seen_as(mut self, view: View) -> Self {
        for item in &mut self.items {
            *item = match (*item, view) {
                (Item::Entry(key, _), View::Keys) => Item::Element(key),
                (Item::Entry(_, value), View::Values) => Item::Element(value),
                (item, _) => item,
            };
        }
        self
    }
}

#[derive(Clone, Copy)]
enum View {
    Whole,
    Keys,
    Values,
}

/// The field that holds what a wrapper or a view stands for.
fn wrapped(subject: &Subject) -> Option<(&'static str, View)> {
    let wrapper = subject.lineage.iter().find_map(|class| {
        Some(match in_java_util(class.name()) {
            "Collections$UnmodifiableCollection"
            | "Collections$SynchronizedCollection"
            | "Collections$CheckedCollection" => ("c", View::Whole),
            "Collections$UnmodifiableMap"
            | "Collections$SynchronizedMap"
            | "Collections$CheckedMap" => ("m", View::Whole),
            "Collections$AsLIFOQueue" | "DelayQueue" => ("q", View::Whole),
            "CopyOnWriteArraySet" => ("al", View::Whole),
            "Properties" => ("map", View::Whole),
            "HashSet" | "ConcurrentHashMap$KeySetView" => ("map", View::Keys),
            "ConcurrentHashMap$ValuesView" => ("map", View::Values),
            "ConcurrentHashMap$EntrySetView" => ("map", View::Whole),
            "TreeSet"
            | "ConcurrentSkipListSet"
            | "Collections$SetFromMap"
            | "TreeMap$KeySet"
            | "ConcurrentSkipListMap$KeySet" => ("m", View::Keys),
            "ConcurrentSkipListMap$Values" => ("m", View::Values),
            "ConcurrentSkipListMap$EntrySet" => ("m", View::Whole),
            _ => return None,
        })
    });
    wrapper.or_else(|| {
        let (_, inner) = in_java_util(subject.lineage[0].name()).split_once('$')?;
        let view = match inner.trim_start_matches("Linked") {
            "KeySet" => View::Keys,
            "Values" | "ValueCollection" => View::Values,
            "EntrySet" => View::Whole,
            _ => return None,
        };
        Some(("this$0", view))
    })
}

/// The name within `java.util` or `java.util.concurrent`, and otherwise nothing.
fn in_java_util(class: &str) -> &str {
    class.strip_prefix("java.util.").unwrap_or_default().trim_start_matches("concurrent.")
}

impl Evaluation<'_> {
    /// At least `limit` items, if there are so many.
    pub(super) fn contents(&mut self, mut object: ObjectId, limit: usize) -> Boxed<'_, Contents> {
        Box::pin(async move {
            let mut views = Vec::new();
            while views.len() < MAX_WRAPPERS {
                let subject = self.subject(object).await?;
                let Some((field, view)) = wrapped(&subject) else {
                    let contents = self.stored(&subject, limit).await?;
                    return Ok(views.into_iter().rfold(contents, Contents::seen_as));
                };
                if self.field_of(object, "reversed").await? == Value::Boolean(true)
                    && subject.is_library()
                {
                    break;
                }
                let [inner] = self.library_fields(object, [field]).await?;
                object = reference(inner)?;
                views.push(view);
            }
            Err(unknown_layout())
        })
    }

    async fn stored(&mut self, subject: &Subject, limit: usize) -> Result<Contents> {
        let id = subject.id;
        for class in &subject.lineage {
            return match in_java_util(class.name()) {
                "ArrayList" => self.filled(id, ["elementData", "size"], limit).await,
                "Vector" => self.filled(id, ["elementData", "elementCount"], limit).await,
                "PriorityQueue" | "PriorityBlockingQueue" => {
                    self.filled(id, ["queue", "size"], limit).await
                }
                "Arrays$ArrayList" => self.whole_array(id, "a", limit).await,
                "CopyOnWriteArrayList" => self.whole_array(id, "array", limit).await,
                "ImmutableCollections$ListN" => self.whole_array(id, "elements", limit).await,
                "ArrayDeque" => {
                    let [array, head, tail] =
                        self.library_fields(id, ["elements", "head", "tail"]).await?;
                    let capacity = self.capacity(array).await?.max(1);
                    let size = (count(tail)? + capacity).saturating_sub(count(head)?) % capacity;
                    self.ring(array, count(head)?, size, limit).await
                }
                "ArrayBlockingQueue" => {
                    let [array, head, size] =
                        self.library_fields(id, ["items", "takeIndex", "count"]).await?;
                    self.ring(array, count(head)?, count(size)?, limit).await
                }
                "ArrayList$SubList" | "AbstractList$SubList" | "ImmutableCollections$SubList" => {
                    self.sublist(id, limit).await
                }
                "LinkedList" => {
                    let [first, size] = self.library_fields(id, ["first", "size"]).await?;
                    let nodes = self.chain(first, ["item", "next"], limit, |_| true).await?;
                    Ok(Contents::of(nodes.into_iter().map(|[item, _]| item), Some(count(size)?)))
                }
                "LinkedBlockingDeque" => self.queue(id, "first", limit).await,
                "LinkedBlockingQueue" | "ConcurrentLinkedQueue" | "ConcurrentLinkedDeque" => {
                    self.queue(id, "head", limit).await
                }
                "LinkedHashMap" => {
                    let [head, size] = self.library_fields(id, ["head", "size"]).await?;
                    let nodes =
                        self.chain(head, ["key", "value", "after"], limit, |_| true).await?;
                    Ok(Contents { items: entries(nodes), size: Some(count(size)?) })
                }
                "HashMap" => self.hashed(id, ["key", "value", "next"], "size", limit).await,
                "Hashtable" => self.hashed(id, ["key", "value", "next"], "count", limit).await,
                "WeakHashMap" => self.weak_map(id, limit).await,
                "ConcurrentHashMap" => self.concurrent_map(id, limit).await,
                "ConcurrentSkipListMap" => self.skip_list(id, limit).await,
                "TreeMap" => self.tree(id, limit).await,
                "IdentityHashMap" => self.probed(id, "table", Some("NULL_KEY"), limit).await,
                "ImmutableCollections$MapN" => self.probed(id, "table", None, limit).await,
                "ImmutableCollections$SetN" => {
                    let [array, size] = self.library_fields(id, ["elements", "size"]).await?;
                    let slots = self.occupied(array, 1, limit).await?;
                    Ok(Contents::of(slots.into_iter().flatten(), Some(count(size)?)))
                }
                "ImmutableCollections$List12" | "ImmutableCollections$Set12" => {
                    let mut pair = self.library_fields(id, ["e0", "e1"]).await?.to_vec();
                    let absent = self.sentinel("ImmutableCollections", "EMPTY").await?;
                    pair.retain(|element| element.object() != absent);
                    Ok(Contents::all(pair.into_iter().map(Item::Element).collect()))
                }
                "ImmutableCollections$Map1" => self.one_entry(id, ["k0", "v0"]).await,
                "Collections$SingletonMap" => self.one_entry(id, ["k", "v"]).await,
                "Collections$SingletonList" | "Collections$SingletonSet" => {
                    Ok(Contents::of(self.library_fields(id, ["element"]).await?, Some(1)))
                }
                "Collections$CopiesList" => {
                    let [element, size] = self.library_fields(id, ["element", "n"]).await?;
                    Ok(Contents::of(vec![element; count(size)?.min(limit)], Some(count(size)?)))
                }
                "Collections$EmptyList" | "Collections$EmptySet" | "Collections$EmptyMap" => {
                    Ok(Contents::default())
                }
                "EnumSet" => self.enum_set(id).await,
                "EnumMap" => self.enum_map(id).await,
                _ => continue,
            };
        }
        Err(unknown_layout())
    }

    /// For a collection whose layout is not known. It runs code in the program.
    pub(super) async fn asked_contents(
        &mut self,
        subject: &Subject,
        limit: usize,
    ) -> Result<Contents> {
        let is_map = subject.is("java.util.Map");
        let collection = match is_map {
            true => reference(self.ask(subject.id, "entrySet", "()Ljava/util/Set;").await?)?,
            false => subject.id,
        };
        let Value::Int(size) = self.ask(collection, "size", "()I").await? else {
            return Err(unknown_layout());
        };
        let size = size.unsigned_abs() as usize;
        let iterator = self.ask(collection, "iterator", "()Ljava/util/Iterator;").await?;
        let mut contents = Contents::of([], Some(size));
        for _ in 0..size.min(limit) {
            let element = self.ask(reference(iterator)?, "next", "()Ljava/lang/Object;").await?;
            contents.items.push(Item::Element(element));
        }
        for item in contents.items.iter_mut().filter(|_| is_map) {
            let (Item::Element(entry) | Item::Entry(entry, _)) = *item;
            let key = self.ask(reference(entry)?, "getKey", "()Ljava/lang/Object;").await?;
            let value = self.ask(reference(entry)?, "getValue", "()Ljava/lang/Object;").await?;
            *item = Item::Entry(key, value);
        }
        Ok(contents)
    }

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

    async fn capacity(&self, array: Value) -> Result<usize> {
        let Some(array) = array.object() else { return Ok(0) };
        Ok(self.length(array).await?.unsigned_abs() as usize)
    }

    async fn whole_array(&mut self, id: ObjectId, field: &str, limit: usize) -> Result<Contents> {
        let [array] = self.library_fields(id, [field]).await?;
        self.array_contents(reference(array)?, limit).await
    }

    async fn filled(&mut self, id: ObjectId, fields: [&str; 2], limit: usize) -> Result<Contents> {
        let [array, size] = self.library_fields(id, fields).await?;
        self.ring(array, 0, count(size)?, limit).await
    }

    async fn ring(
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

    async fn sublist(&mut self, id: ObjectId, limit: usize) -> Result<Contents> {
        let [root, offset, size] = self.library_fields(id, ["root", "offset", "size"]).await?;
        let offset =
            count(offset).ok().filter(|offset| *offset <= MAX_PASSED).ok_or_else(unknown_layout)?;
        let size = count(size)?;
        let items = self.contents(reference(root)?, offset + size.min(limit)).await?.items;
        Ok(Contents {
            items: items.into_iter().skip(offset).take(size).collect(),
            size: Some(size),
        })
    }

    /// The fields of the nodes that count. The last field is the link.
    async fn chain<const N: usize>(
        &mut self,
        mut next: Value,
        fields: [&str; N],
        limit: usize,
        counts: fn(&[Value; N]) -> bool,
    ) -> Result<Vec<[Value; N]>> {
        let mut nodes = Vec::new();
        for _ in 0..limit + MAX_PASSED {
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
    async fn queue(&mut self, id: ObjectId, head: &str, limit: usize) -> Result<Contents> {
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

    /// The groups of `width` slots whose first is not null.
    async fn occupied(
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

    async fn hashed(
        &mut self,
        id: ObjectId,
        fields: [&str; 3],
        size: &str,
        limit: usize,
    ) -> Result<Contents> {
        let [table, size] = self.library_fields(id, ["table", size]).await?;
        Ok(Contents { items: self.buckets(table, fields, limit).await?, size: Some(count(size)?) })
    }

    async fn buckets(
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

    async fn weak_map(&mut self, id: ObjectId, limit: usize) -> Result<Contents> {
        let [table] = self.library_fields(id, ["table"]).await?;
        let mut items =
            self.buckets(table, ["referent", "value", "next"], MAX_PASSED.min(limit * 10)).await?;
        let is_complete = items.len() < MAX_PASSED.min(limit * 10);
        items.retain(|item| matches!(item, Item::Entry(key, _) if key.object().is_some()));
        if !is_complete && items.len() <= limit {
            return Err(unknown_layout());
        }
        let null = self.sentinel("WeakHashMap", "NULL_KEY").await?;
        Ok(Contents { items: unmasked(items, null), size: None })
    }

    async fn concurrent_map(&mut self, id: ObjectId, limit: usize) -> Result<Contents> {
        let [table, base, cells] =
            self.library_fields(id, ["table", "baseCount", "counterCells"]).await?;
        let items = self.buckets(table, ["key", "val", "next"], limit + 1).await?;
        // Under contention, the count is spread over cells.
        Ok(Contents { items, size: count(base).ok().filter(|_| cells.object().is_none()) })
    }

    async fn skip_list(&mut self, id: ObjectId, limit: usize) -> Result<Contents> {
        let [head] = self.library_fields(id, ["head"]).await?;
        let Some(head) = head.object() else { return Ok(Contents::default()) };
        let [first] = self.library_fields(head, ["node"]).await?;
        let is_live = |[key, value, _]: &[Value; 3]| key.object().and(value.object()).is_some();
        let nodes = self.chain(first, ["key", "val", "next"], limit + 1, is_live).await?;
        Ok(Contents { items: entries(nodes), size: None })
    }

    async fn tree(&mut self, id: ObjectId, limit: usize) -> Result<Contents> {
        let [mut next, size] = self.library_fields(id, ["root", "size"]).await?;
        let (mut items, mut above) = (Vec::new(), Vec::new());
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
    async fn probed(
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

    async fn one_entry(&mut self, id: ObjectId, fields: [&str; 2]) -> Result<Contents> {
        let [key, value] = self.library_fields(id, fields).await?;
        Ok(Contents::all(vec![Item::Entry(key, value)]))
    }

    async fn all_elements(&mut self, array: Value) -> Result<Vec<Value>> {
        self.elements(reference(array)?, 0..self.capacity(array).await?).await
    }

    async fn enum_set(&mut self, id: ObjectId) -> Result<Contents> {
        let [constants, bits] = self.library_fields(id, ["universe", "elements"]).await?;
        let words =
            if bits.object().is_some() { self.all_elements(bits).await? } else { vec![bits] };
        let is_member = |ordinal: usize| matches!(words.get(ordinal / 64), Some(Value::Long(word)) if word >> (ordinal % 64) & 1 == 1);
        let constants = self.all_elements(constants).await?.into_iter().enumerate();
        let members = constants.filter(|(ordinal, _)| is_member(*ordinal));
        Ok(Contents::all(members.map(|(_, constant)| Item::Element(constant)).collect()))
    }

    async fn enum_map(&mut self, id: ObjectId) -> Result<Contents> {
        let [keys, values] = self.library_fields(id, ["keyUniverse", "vals"]).await?;
        let pairs =
            self.all_elements(keys).await?.into_iter().zip(self.all_elements(values).await?);
        let items =
            pairs.filter(|(_, value)| value.object().is_some()).map(|(k, v)| Item::Entry(k, v));
        Ok(Contents::all(unmasked(items.collect(), self.sentinel("EnumMap", "NULL").await?)))
    }

    /// The object that a class of `java.util` stores in place of nothing.
    async fn sentinel(&mut self, class: &str, field: &str) -> Result<Option<ObjectId>> {
        let class = self.loaded(&Type::class(&format!("java.util.{class}"))).await?;
        let class = class.ok_or_else(unknown_layout)?;
        self.find_field(class, field).await?.ok_or_else(unknown_layout)?;
        Ok(self.static_field(class, field).await?.object())
    }
}

fn entries(nodes: Vec<[Value; 3]>) -> Vec<Item> {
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

pub(super) fn count(value: Value) -> Result<usize> {
    let number = match value {
        Value::Int(number) => number.into(),
        Value::Long(number) => number,
        _ => -1,
    };
    number.try_into().map_err(|_| unknown_layout())
}

pub(super) fn reference(value: Value) -> Result<ObjectId> {
    value.object().ok_or_else(unknown_layout)
}
