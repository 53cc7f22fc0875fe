//! Which methods an instruction of machine code belongs to, inlined ones included. A profiler reads this at any time,
//! so it holds numbers and no references to metadata.

use std::collections::BTreeMap;
use std::iter::successors;
use std::ops::Range;

use parking_lot::Mutex;

use crate::model::{ClassId, Method};

/// Names a method, and finds nothing once its class is unloaded.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MethodKey {
    pub class: ClassId,
    pub index: u32,
}

impl MethodKey {
    pub fn of(method: &Method) -> Self {
        Self { class: method.class().id(), index: method.index() as u32 }
    }
}

/// The compiled method, or one that is inlined into it.
#[derive(Clone, Copy)]
pub struct InlinedScope {
    pub method: MethodKey,
    /// The index of the caller's scope.
    pub caller: Option<u32>,
}

#[derive(Default)]
pub struct ScopeMap {
    /// The compiled method's is the first.
    pub scopes: Vec<InlinedScope>,
    /// Each offset in the code at which the scope changes, with the scope's index, in rising order.
    pub changes: Vec<(u32, u32)>,
}

/// By the start of the code, with its end.
static MAPS: Mutex<BTreeMap<usize, (usize, ScopeMap)>> = Mutex::new(BTreeMap::new());

pub(super) fn add(code: Range<usize>, mut map: ScopeMap) {
    map.scopes.shrink_to_fit();
    map.changes.shrink_to_fit();
    MAPS.lock().insert(code.start, (code.end, map));
}

pub(super) fn remove(start: usize) {
    MAPS.lock().remove(&start);
}

/// The methods that are running at this address, innermost first. There are none outside compiled code.
pub fn methods_at(address: usize) -> Vec<MethodKey> {
    let maps = MAPS.lock();
    let found = maps.range(..=address).next_back().filter(|(_, (end, _))| address < *end);
    let Some((start, (_, map))) = found else { return Vec::new() };
    let passed = map.changes.partition_point(|&(offset, _)| offset as usize <= address - start);
    let innermost = map.changes[..passed].last().map_or(0, |&(_, scope)| scope);
    let indices = successors(Some(innermost), |&index| map.scopes[index as usize].caller);
    indices.map(|index| map.scopes[index as usize].method).collect()
}
