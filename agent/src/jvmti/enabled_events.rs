//! An environment's callbacks, and which events it has enabled on which threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

use fathom_vm::tool::{JavaThread, Key, ThreadId};
use parking_lot::{Mutex, RwLock};
use rustc_hash::{FxHashMap, FxHashSet};

use super::c::Callback;
use super::event_kind::Kind;

#[derive(Default)]
pub struct EnabledEvents {
    pub callbacks: RwLock<Vec<Option<Callback>>>,
    /// Sets of [`Kind::bit`].
    everywhere: AtomicU64,
    by_thread: Mutex<FxHashMap<ThreadId, (Arc<JavaThread>, u64)>>,
    /// The keys of the interests that follow from them. Its holder may stop the world, but never waits for a debugger.
    pub subscribed: Mutex<FxHashSet<Key>>,
    pub is_collecting: AtomicBool,
}

impl EnabledEvents {
    pub fn set(&self, kind: Kind, target: Option<Arc<JavaThread>>, is_enabled: bool) {
        let change = |set: u64| if is_enabled { set | kind.bit() } else { set & !kind.bit() };
        let mut by_thread = self.by_thread.lock();
        match target {
            None => self.everywhere.store(change(self.everywhere.load(SeqCst)), SeqCst),
            Some(target) => {
                let (_, set) = by_thread.entry(target.id()).or_insert((target, 0));
                *set = change(*set);
                by_thread.retain(|_, (_, set)| *set != 0);
            }
        }
    }

    pub fn is_enabled_everywhere(&self, kind: Kind) -> bool {
        self.everywhere.load(SeqCst) & kind.bit() != 0
    }

    pub fn is_enabled(&self, kind: Kind, thread: ThreadId) -> bool {
        self.is_enabled_everywhere(kind)
            || self.by_thread.lock().get(&thread).is_some_and(|(_, set)| set & kind.bit() != 0)
    }

    pub fn is_enabled_anywhere(&self, kind: Kind) -> bool {
        self.is_enabled_everywhere(kind) || !self.threads_with(kind).is_empty()
    }

    pub fn threads_with(&self, kind: Kind) -> Vec<Arc<JavaThread>> {
        let by_thread = self.by_thread.lock();
        by_thread
            .values()
            .filter(|(_, set)| set & kind.bit() != 0)
            .map(|(thread, _)| thread.clone())
            .collect()
    }

    /// Drops the events that were enabled for just this thread, and returns whether there were any.
    pub fn forget(&self, thread: ThreadId) -> bool {
        self.by_thread.lock().remove(&thread).is_some()
    }
}
