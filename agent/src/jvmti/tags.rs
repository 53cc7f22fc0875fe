//! An environment's tags. Objects move, so they are found by their identity hashes.

use fathom_vm::tool::Weak;
use fathom_vm::tool::native::Node;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Tags(FxHashMap<u32, Vec<(Weak, i64)>>);

impl Tags {
    /// Zero stands for no tag.
    pub fn get(&self, object: Node) -> i64 {
        let mut entries =
            object.assigned_hash().and_then(|hash| self.0.get(&hash)).into_iter().flatten();
        entries.find(|(weak, _)| object.is(weak)).map_or(0, |&(_, tag)| tag)
    }

    pub fn of_class(&self, object: Node) -> i64 {
        object.mirror_of(object.class()).map_or(0, |mirror| self.get(mirror))
    }

    pub fn set(&mut self, object: Node, tag: i64) {
        if self.get(object) == tag {
            return;
        }
        let entries = self.0.entry(object.identity_hash()).or_default();
        entries.retain(|(weak, _)| !object.is(weak));
        entries.extend((tag != 0).then(|| (object.downgrade(), tag)));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Weak, i64)> {
        self.0.values().flatten()
    }

    /// Forgets the objects that have been collected, and gives their tags.
    pub fn sweep(&mut self) -> Vec<i64> {
        let mut freed = Vec::new();
        self.0.retain(|_, entries| {
            freed.extend(
                entries.extract_if(.., |(weak, _)| weak.is_collected()).map(|(_, tag)| tag),
            );
            !entries.is_empty()
        });
        freed
    }
}
