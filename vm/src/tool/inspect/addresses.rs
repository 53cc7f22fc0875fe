//! A map that finds objects by their addresses, since asking for an identity hash would change the hashes that the program gets.

use rustc_hash::FxHashMap;

use super::objects::Pinnable;
use crate::heap;
use crate::tool::thread::{Handle, Thread};

/// Gives the key under which an object is kept elsewhere. It keeps no object alive.
///
/// After a collection the next [`ObjectIndex::refresh`] re-enters the objects that may have moved. So a young
/// collection costs nothing for the old ones.
pub struct ObjectIndex<K> {
    young: FxHashMap<usize, K>,
    old: FxHashMap<usize, K>,
    /// How many times the young and the old generation had been collected at the last refresh. If a count has changed since, that
    /// generation's addresses are stale.
    collections: [u64; 2],
}

impl<K> Default for ObjectIndex<K> {
    fn default() -> Self {
        Self { young: FxHashMap::default(), old: FxHashMap::default(), collections: [0; 2] }
    }
}

impl<K: Copy> ObjectIndex<K> {
    /// Catches up with the collector, and returns the keys whose objects it has freed. Call it before any other
    /// method, with no safepoint between.
    pub fn refresh<'r>(
        &mut self,
        thread: &Thread,
        object_of: impl Fn(K) -> &'r Pinnable,
    ) -> Vec<K> {
        let now = heap::usage().collections_by_generation();
        let [young, old] = std::mem::replace(&mut self.collections, now);
        let mut moved = Vec::new();
        if old != now[1] {
            moved.extend(std::mem::take(&mut self.old).into_values());
        }
        if young != now[0] {
            moved.extend(std::mem::take(&mut self.young).into_values());
        }
        moved.retain(|&key| {
            let address = object_of(key).address(thread);
            address.map(|address| self.generation(address).insert(address, key)).is_none()
        });
        moved
    }

    /// The key of the handle's object, if it has one.
    pub fn get(&self, thread: &Thread, object: Handle) -> Option<K> {
        let address = object.get(thread).address();
        self.young.get(&address).or_else(|| self.old.get(&address)).copied()
    }

    /// Gives the handle's object a key.
    pub fn insert(&mut self, thread: &Thread, object: Handle, key: K) {
        let address = object.get(thread).address();
        self.generation(address).insert(address, key);
    }

    /// Forgets the object's key.
    pub fn remove(&mut self, thread: &Thread, object: &Pinnable) {
        if let Some(address) = object.address(thread) {
            self.generation(address).remove(&address);
        }
    }

    fn generation(&mut self, address: usize) -> &mut FxHashMap<usize, K> {
        if heap::is_young(address) { &mut self.young } else { &mut self.old }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::heap::Cause;
    use crate::testing;

    #[test]
    fn an_old_object_that_a_concurrent_marking_frees_is_reported() {
        testing::in_vm(|raw| {
            let mut index = ObjectIndex::default();
            let object = raw.scope(|raw| {
                let array = testing::new_object_array(raw, 1);
                heap::collect(raw, Cause::Explicit);
                let thread = Thread::lend(raw);
                let array = thread.wrap(array);
                assert_eq!(index.refresh(thread, |_| unreachable!("it is empty")), []);
                index.insert(thread, array, 7);
                Pinnable::new(thread, array)
            });
            heap::tests::mark_concurrently(raw, |_| ());
            assert_eq!(index.refresh(Thread::lend(raw), |_| &object), [7]);
        });
    }
}
