//! The table that owns every class, and finds one by its id.
//!
//! An id is never reused, so one that a tool or C code has kept too long finds nothing.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;

use super::class::Liveness;
use super::{Class, ClassId, metaspace};
use crate::platform::low::{LowBox, LowRefs};

/// Oldest first.
static CLASSES: Mutex<Vec<LowBox<Class>>> = Mutex::new(Vec::new());
/// Those that are unloaded but not freed yet.
static UNLOADED: Mutex<Vec<LowBox<Class>>> = Mutex::new(Vec::new());

static DEFINED: AtomicUsize = AtomicUsize::new(0);

const ID_CHUNK: usize = 1 << 16;

/// Each class that is not unloaded, in chunks that are made on demand.
static BY_ID: [OnceLock<LowRefs<Class>>; (1 << u32::BITS) / ID_CHUNK] =
    [const { OnceLock::new() }; _];

fn set_by_id(id: ClassId, class: Option<&'static Class>) {
    let chunk = BY_ID[id.0 as usize / ID_CHUNK].get_or_init(|| LowRefs::new(ID_CHUNK));
    chunk.set(id.0 as usize % ID_CHUNK, class);
}

/// No safepoint may pass before the class is complete.
pub(super) fn add(class: Class) -> &'static Class {
    let owned = LowBox::new(class);
    let class = owned.lend();
    CLASSES.lock().push(owned);
    set_by_id(class.id(), Some(class));
    class
}

impl Class {
    /// The class with this id, unless it has been unloaded. Its definition may not be complete.
    #[inline]
    pub(super) fn by_id(id: ClassId) -> Option<&'static Class> {
        BY_ID[id.0 as usize / ID_CHUNK].get()?.get(id.0 as usize % ID_CHUNK)
    }
}

/// Also primitive types, and classes whose definition is under way or has failed.
pub(crate) fn every_class() -> Vec<&'static Class> {
    CLASSES.lock().iter().map(LowBox::lend).collect()
}

/// Every class and array class that is loaded, oldest first.
pub(crate) fn all_classes() -> Vec<&'static Class> {
    let classes = CLASSES.lock();
    classes
        .iter()
        .map(LowBox::lend)
        .filter(|class| is_loaded(class) && !class.is_primitive())
        .collect()
}

/// The class, array class or primitive type with this id, if it is loaded.
pub(crate) fn loaded_class(id: ClassId) -> Option<&'static Class> {
    Class::by_id(id).filter(|class| is_loaded(class))
}

/// Runs `read` on a loaded class, which cannot be freed meanwhile. The caller need not be in the VM.
pub(crate) fn with_class<R>(id: ClassId, read: impl FnOnce(&Class) -> R) -> Option<R> {
    let _classes = CLASSES.lock();
    loaded_class(id).map(read)
}

pub(crate) fn note_defined() {
    DEFINED.fetch_add(1, Ordering::Relaxed);
}

/// How many classes have been defined from class files, unloaded ones too.
pub(crate) fn defined_count() -> usize {
    DEFINED.load(Ordering::Relaxed)
}

fn is_loaded(class: &Class) -> bool {
    class.liveness() == Liveness::Loaded && class.mirror.address() != 0
}

/// Takes the dead classes out of the table, and gives them. They stay readable for now.
pub(crate) fn remove(is_dead: impl Fn(&Class) -> bool) -> Vec<&'static Class> {
    let mut all = CLASSES.lock();
    let dead: Vec<_> = all.extract_if(.., |class| is_dead(class)).collect();
    dead.iter().for_each(|class| set_by_id(class.id(), None));
    drop(all);
    let classes = dead.iter().map(LowBox::lend).collect();
    UNLOADED.lock().extend(dead);
    classes
}

/// Frees the classes that have been removed, but for those that a tool retains.
pub(crate) fn free_unloaded() {
    if metaspace::may_free() {
        UNLOADED.lock().retain(|class| class.retainers.load(Ordering::Acquire) > 0);
    }
}

/// Keeps references to a class and its members from dangling, without keeping the class loaded.
///
/// Once it is unloaded they may still be compared, and may tell their class, its id, and that it is
/// unloaded. All else may be gone.
pub struct Retained(&'static Class);

impl Retained {
    /// Retains `class`, which must not have been freed yet.
    pub fn new(class: &'static Class) -> Self {
        class.retainers.fetch_add(1, Ordering::Relaxed);
        Self(class)
    }

    /// The class, which may have been [unloaded](Class::is_unloaded).
    pub fn class(&self) -> &'static Class {
        self.0
    }
}

impl Clone for Retained {
    fn clone(&self) -> Self {
        Self::new(self.0)
    }
}

impl Drop for Retained {
    fn drop(&mut self) {
        self.0.retainers.fetch_sub(1, Ordering::Release);
    }
}
