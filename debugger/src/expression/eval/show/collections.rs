//! Chooses how to read each of the JDK's collections, and looks through wrappers and views.
//!
//! A thread may be stopped in the middle of an update, so links may form a loop: every traversal is
//! bounded by the number of elements wanted. An unexpected layout gives `unknown_layout`.

use fathom_protocol::{ObjectId, Value};

use super::contents::{Contents, Item, MAX_SKIPPED, MAX_WRAPPERS, View};
use super::inspect::{Instance, count, in_java_util, reference, unknown_layout};
use super::maps::entries;
use crate::expression::eval::context::{Boxed, Evaluation};
use crate::{Error, Result};

/// The field that holds what a wrapper or a view stands for.
fn wrapped(instance: &Instance) -> Option<(&'static str, View)> {
    let wrapper = instance.supertypes.iter().find_map(|class| {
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
        let (_, inner) = in_java_util(instance.supertypes[0].name()).split_once('$')?;
        let view = match inner.trim_start_matches("Linked") {
            "KeySet" => View::Keys,
            "Values" | "ValueCollection" => View::Values,
            "EntrySet" => View::Whole,
            _ => return None,
        };
        Some(("this$0", view))
    })
}

impl Evaluation<'_> {
    /// At least `limit` items, if there are so many.
    pub(super) fn contents(&mut self, mut object: ObjectId, limit: usize) -> Boxed<'_, Contents> {
        Box::pin(async move {
            let mut views = Vec::new();
            while views.len() < MAX_WRAPPERS {
                let instance = self.instance(object).await?;
                let Some((field, view)) = wrapped(&instance) else {
                    let contents = self.stored(&instance, limit).await?;
                    return Ok(views.into_iter().rfold(contents, Contents::seen_as));
                };
                if self.field_of(object, "reversed").await? == Value::Boolean(true)
                    && instance.is_library()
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

    async fn stored(&mut self, instance: &Instance, limit: usize) -> Result<Contents> {
        let id = instance.id;
        for class in &instance.supertypes {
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
                "IdentityHashMap" => {
                    self.open_addressed(id, "table", Some("NULL_KEY"), limit).await
                }
                "ImmutableCollections$MapN" => self.open_addressed(id, "table", None, limit).await,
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

    /// For a collection whose layout is not known. It runs code in the program, and gives fewer items
    /// if the time for calls is used up.
    pub(super) async fn contents_by_invoking(
        &mut self,
        instance: &Instance,
        limit: usize,
    ) -> Result<Contents> {
        let is_map = instance.is("java.util.Map");
        let collection = match is_map {
            true => {
                reference(self.invoke_getter(instance.id, "entrySet", "()Ljava/util/Set;").await?)?
            }
            false => instance.id,
        };
        let Value::Int(size) = self.invoke_getter(collection, "size", "()I").await? else {
            return Err(unknown_layout());
        };
        let size = size.unsigned_abs() as usize;
        let iterator = self.invoke_getter(collection, "iterator", "()Ljava/util/Iterator;").await?;
        let mut contents = Contents::of([], Some(size));
        for _ in 0..size.min(limit) {
            match self.next_item(reference(iterator)?, is_map).await {
                Ok(item) => contents.items.push(item),
                Err(Error::Hung(_)) if self.is_out_of_time() => break,
                Err(error) => return Err(error),
            }
        }
        Ok(contents)
    }

    /// A call that could not be cancelled has ended the stop too.
    fn is_out_of_time(&self) -> bool {
        !self.session.has_time_for_calls() && self.session.stop().is_ok()
    }

    async fn next_item(&mut self, iterator: ObjectId, is_entry: bool) -> Result<Item> {
        const RETURNS_OBJECT: &str = "()Ljava/lang/Object;";
        let element = self.invoke_getter(iterator, "next", RETURNS_OBJECT).await?;
        if !is_entry {
            return Ok(Item::Element(element));
        }
        let key = self.invoke_getter(reference(element)?, "getKey", RETURNS_OBJECT).await?;
        let value = self.invoke_getter(reference(element)?, "getValue", RETURNS_OBJECT).await?;
        Ok(Item::Entry(key, value))
    }

    async fn sublist(&mut self, id: ObjectId, limit: usize) -> Result<Contents> {
        let [root, offset, size] = self.library_fields(id, ["root", "offset", "size"]).await?;
        let offset = count(offset)
            .ok()
            .filter(|offset| *offset <= MAX_SKIPPED)
            .ok_or_else(unknown_layout)?;
        let size = count(size)?;
        let items = self.contents(reference(root)?, offset + size.min(limit)).await?.items;
        Ok(Contents {
            items: items.into_iter().skip(offset).take(size).collect(),
            size: Some(size),
        })
    }
}
