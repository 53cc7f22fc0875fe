//! Which classes a full collection keeps.
//!
//! A class lives if an instance, its mirror or one of its frames does, or if a live loader knows it.
//! It keeps its supertypes, its array class and whatever it owns in the heap; its mirror keeps its loader.

use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use super::loader::{CLASSES, LOADERS};
use super::{Class, Loader};
use crate::heap::Root;
use crate::tool;

static COLLECTIONS: AtomicU32 = AtomicU32::new(0);
static UNLOADED: AtomicUsize = AtomicUsize::new(0);

/// How many classes have been unloaded so far, arrays aside.
pub fn unloaded_count() -> usize {
    UNLOADED.load(Relaxed)
}

pub struct Trace {
    number: u32,
    reached: Vec<&'static Class>,
    unreached_loaders: Vec<&'static Loader>,
}

impl Trace {
    pub fn begin() -> Self {
        let number = COLLECTIONS.fetch_add(1, Relaxed).wrapping_add(1);
        let mut trace =
            Self { number, reached: Vec::new(), unreached_loaders: LOADERS.lock().clone() };
        // A class that is still being defined has no mirror to be reached through.
        let is_permanent = |class: &&&Class| class.is_primitive() || class.mirror.address() == 0;
        CLASSES.lock().iter().filter(is_permanent).for_each(|class| trace.reach(class));
        trace
    }

    #[inline(always)]
    pub fn reach(&mut self, class: &'static Class) {
        if class.reached_in.load(Relaxed) != self.number {
            class.reached_in.store(self.number, Relaxed);
            self.reached.push(class);
        }
    }

    /// Follows what has been reached since the last call, and returns the roots that it owns.
    pub fn advance(&mut self, is_marked: impl Fn(usize) -> bool) -> Vec<&'static Root> {
        let is_live = |loader: &mut &Loader| {
            loader
                .object
                .as_ref()
                .is_none_or(|object| object.address() != 0 && is_marked(object.address()))
        };
        let live: Vec<_> = self.unreached_loaders.extract_if(.., is_live).collect();
        for loader in live {
            loader
                .known
                .read()
                .values()
                .chain(&*loader.strong_hidden.lock())
                .for_each(|class| self.reach(class));
        }
        let mut roots = Vec::new();
        while let Some(class) = self.reached.pop() {
            roots.push(class.mirror);
            roots.extend(class.owned.lock().iter());
            let related = [
                class.superclass(),
                class.component(),
                class.array.get().copied(),
                class.nest_host.get().copied(),
            ];
            related
                .into_iter()
                .flatten()
                .chain(class.interfaces().iter().copied())
                .for_each(|other| self.reach(other));
        }
        roots
    }

    pub fn unload_the_rest(self) {
        LOADERS.lock().retain(|loader| !self.unreached_loaders.contains(loader));
        super::constraints::forget(&self.unreached_loaders);
        for loader in self.unreached_loaders {
            *loader.known.write() = Default::default();
        }
        let is_dead = |class: &mut &Class| class.reached_in.load(Relaxed) != self.number;
        let dead: Vec<_> = CLASSES.lock().extract_if(.., is_dead).collect();
        for class in dead {
            UNLOADED.fetch_add((!class.is_array()).into(), Relaxed);
            class.is_unloaded.store(true, Relaxed);
            std::mem::take(&mut *class.owned.lock()).into_iter().for_each(Root::free);
            tool::raise::class_unloaded(class);
        }
    }
}
