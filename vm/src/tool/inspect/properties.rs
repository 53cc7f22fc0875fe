//! Reading the system properties without running Java code.

use std::collections::BTreeMap;
use std::iter::successors;

use rustc_hash::FxHashSet;

use crate::config;
use crate::heap::Obj;
use crate::model::known;
use crate::model::known::{KnownClass, KnownField, known_classes};
use crate::runtime::strings;
use crate::tool::thread::Thread;

known_classes! {
    SUPPORT = "jdk/internal/vm/VMSupport" {
        AGENT_PROPERTIES = "agentProps",
    }
    PROPERTIES = "java/util/Properties" {
        PROPERTIES_MAP = "map",
        PROPERTIES_DEFAULTS = "defaults",
    }
    MAP = "java/util/concurrent/ConcurrentHashMap" {
        MAP_TABLE = "table",
        MAP_NEXT_TABLE = "nextTable",
    }
    NODE = "java/util/concurrent/ConcurrentHashMap$Node" {
        NODE_KEY = "key",
        NODE_VALUE = "val",
        NODE_NEXT = "next",
    }
    TREE = "java/util/concurrent/ConcurrentHashMap$TreeBin" {
        TREE_FIRST = "first",
    }
}

/// The strings in `System.getProperties()` now. They are read from the heap, since Java code could
/// need a lock that a suspended or deadlocked thread holds.
pub fn system_properties(thread: &mut Thread) -> BTreeMap<String, String> {
    read(thread, &known::SYSTEM, &known::SYSTEM_PROPERTIES)
}

/// What attach clients are told: how the VM was started, and what the JDK's agents have published, such as JMX's address.
pub fn published_properties(thread: &mut Thread) -> BTreeMap<String, String> {
    let mut all = read(thread, &SUPPORT, &AGENT_PROPERTIES);
    all.extend(config::agent_properties().map(|(name, value)| (name.to_owned(), value)));
    all
}

/// The strings in the `Properties` that a static field holds.
fn read(thread: &mut Thread, class: &KnownClass, field: &KnownField) -> BTreeMap<String, String> {
    thread.with_world(|thread, _| {
        let holder = class.if_loaded().map(|class| class.mirror(thread.raw()));
        let first = holder.and_then(|holder| holder.get_ref(field));
        let mut seen = FxHashSet::default();
        let layers = successors(first, |layer| layer.get_ref(&PROPERTIES_DEFAULTS))
            .take_while(|layer| seen.insert(layer.address()));
        let mut all = BTreeMap::new();
        for node in layers.filter_map(|layer| layer.get_ref(&PROPERTIES_MAP)).flat_map(nodes) {
            if let (Some(key), Some(value)) =
                (text(node.get_ref(&NODE_KEY)), text(node.get_ref(&NODE_VALUE)))
            {
                all.entry(key).or_insert(value);
            }
        }
        all
    })
}

/// A map that is growing has its nodes in two tables, and keyless nodes mark what has moved.
fn nodes(map: Obj<'_>) -> impl Iterator<Item = Obj<'_>> {
    let tables = [map.get_ref(&MAP_NEXT_TABLE), map.get_ref(&MAP_TABLE)].into_iter().flatten();
    let bins =
        tables.flat_map(|table| (0..table.length()).filter_map(move |index| table.element(index)));
    bins.flat_map(|bin| {
        let first = if TREE.is(bin.class()) { bin.get_ref(&TREE_FIRST) } else { Some(bin) };
        successors(first, |node| node.get_ref(&NODE_NEXT))
    })
}

fn text(object: Option<Obj>) -> Option<String> {
    object.filter(|object| known::STRING.is(object.class())).map(strings::to_rust)
}
