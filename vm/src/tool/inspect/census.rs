//! Questions about the whole heap. Only reachable objects count, and nothing is collected.

use rustc_hash::FxHashMap;

use crate::heap::{Obj, Reach};
use crate::model::Class;
use crate::tool::thread::{Handle, Thread};

/// Up to `limit` instances of exactly this class.
pub fn instances<'s>(thread: &mut Thread<'s>, class: &Class, limit: usize) -> Vec<Handle<'s>> {
    select(thread, limit, |_, object| object.class() == class)
}

/// The number of instances of exactly each class.
pub fn instance_counts(thread: &mut Thread, classes: &[&'static Class]) -> Vec<u64> {
    let mut counts: FxHashMap<_, u64> = classes.iter().map(|class| (class.id(), 0)).collect();
    thread.walk_heap(Reach::Program, |_, object| {
        counts.entry(object.class().id()).and_modify(|count| *count += 1);
    });
    classes.iter().map(|class| counts[&class.id()]).collect()
}

/// Up to `limit` objects that refer to `target`. An object refers to its class, and a
/// `java.lang.Class` to what its static fields hold.
pub fn referrers<'s>(thread: &mut Thread<'s>, target: Handle, limit: usize) -> Vec<Handle<'s>> {
    let mirrored = target.get(thread).as_class();
    select(thread, limit, |thread, object| {
        let target = target.get(thread).address();
        let mut refers = mirrored == Some(object.class());
        object.each_referent(|referent| refers |= referent.address() == target);
        refers
    })
}

fn select<'s>(
    thread: &mut Thread<'s>,
    limit: usize,
    is_wanted: impl Fn(&Thread, Obj) -> bool,
) -> Vec<Handle<'s>> {
    let mut found = Vec::new();
    thread.walk_heap(Reach::Program, |thread, object| {
        if found.len() < limit && is_wanted(thread, object) {
            found.push(thread.handle(object));
        }
    });
    found
}
