//! Metadata memory: arenas that are freed whole, and the accounting that triggers a collection to unload classes.

#![expect(unsafe_code, reason = "metadata lives as long as the collector says")]

use std::borrow::Cow;
use std::ops::Deref;
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};

use parking_lot::Mutex;

/// Owns values of any type, which keep their addresses until it is dropped.
#[derive(Default)]
pub struct Arena(Mutex<Vec<Owned>>);

/// An owned allocation, kept as a raw pointer because a `Box` must not be aliased and references to this one exist.
struct Owned(*mut (dyn Send + Sync));

// SAFETY: it owns a value that is `Send` and `Sync`.
unsafe impl Send for Owned {}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the pointer came from a box, and the arena's owner has outlived all who use it.
        drop(unsafe { Box::from_raw(self.0) });
    }
}

impl Arena {
    /// The reference lasts only as long as the arena, like all references to metadata.
    pub fn keep<T: Send + Sync + 'static>(&self, value: T) -> &'static T {
        let pointer = Box::into_raw(Box::new(value));
        self.0.lock().push(Owned(pointer));
        // SAFETY: the box is alive, and nothing changes or moves its contents.
        unsafe { &*pointer }
    }

    pub fn keep_bytes(&self, bytes: Cow<'static, [u8]>) -> &'static [u8] {
        match bytes {
            Cow::Borrowed(lasting) => lasting,
            Cow::Owned(bytes) => self.keep(bytes.into_boxed_slice()),
        }
    }
}

/// Owns one piece of metadata, which keeps its address until it is dropped.
pub struct MetadataBox<T: 'static> {
    value: &'static T,
    _arena: Arena,
}

impl<T: Send + Sync> MetadataBox<T> {
    pub fn new(value: T) -> Self {
        let arena = Arena::default();
        Self { value: arena.keep(value), _arena: arena }
    }

    /// As with [`Arena::keep`], the box is dropped only once a collection has found no user left.
    pub fn lend(&self) -> &'static T {
        self.value
    }
}

impl<T> Deref for MetadataBox<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value
    }
}

/// An `Option<&'static T>` that threads may race on.
pub struct AtomicRef<T>(AtomicPtr<T>);

impl<T> Default for AtomicRef<T> {
    fn default() -> Self {
        Self(AtomicPtr::default())
    }
}

impl<T: Sync> AtomicRef<T> {
    #[inline(always)]
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: the pointer is null, or `set` has made it from such a reference.
        unsafe { self.0.load(Acquire).as_ref() }
    }

    pub fn set(&self, value: Option<&'static T>) {
        self.0.store(value.map_or(ptr::null(), ptr::from_ref).cast_mut(), Release);
    }
}

/// A part of a class that a redefinition may replace. The former values stay readable.
pub struct Replaceable<T> {
    original: T,
    replacement: AtomicRef<T>,
}

impl<T> From<T> for Replaceable<T> {
    fn from(original: T) -> Self {
        Self { original, replacement: AtomicRef::default() }
    }
}

impl<T: Send + Sync + 'static> Replaceable<T> {
    #[inline(always)]
    pub fn get(&self) -> &T {
        let Some(replacement) = self.replacement.get() else { return &self.original };
        std::hint::cold_path();
        replacement
    }

    /// `arena` must live as long as this does.
    pub fn replace(&self, arena: &Arena, value: T) {
        self.replacement.set(Some(arena.keep(value)));
    }
}

/// Metadata may grow by this much, at least, before it asks for a full collection.
const LEAST_GROWTH: usize = 32 << 20;

static IN_USE: AtomicUsize = AtomicUsize::new(0);
static THRESHOLD: AtomicUsize = AtomicUsize::new(LEAST_GROWTH);
static IS_KEPT_FOREVER: AtomicBool = AtomicBool::new(false);

/// An estimate of metadata bytes that a collection may be able to free. They count as in use until this is dropped.
#[derive(Default)]
pub struct Charge(usize);

impl Charge {
    pub fn new(bytes: usize) -> Self {
        IN_USE.fetch_add(bytes, Relaxed);
        Self(bytes)
    }

    /// For a class file with all that will be derived from it.
    pub fn for_class_file(bytes: &[u8]) -> Self {
        Self::new(bytes.len() * 6 + 2048)
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        IN_USE.fetch_sub(self.0, Relaxed);
    }
}

pub fn threshold() -> usize {
    THRESHOLD.load(Relaxed)
}

pub fn in_use() -> usize {
    IN_USE.load(Relaxed)
}

/// Whether metadata has passed its threshold. Dead classes take little heap, so heap pressure would not unload them.
pub fn wants_collection() -> bool {
    IN_USE.load(Relaxed) > THRESHOLD.load(Relaxed)
}

/// Sets the next threshold in proportion to what has survived, so that collections cost amortised constant time a byte.
pub fn after_collection(live_heap: usize) {
    let in_use = IN_USE.load(Relaxed);
    THRESHOLD.store(in_use + LEAST_GROWTH.max(in_use).max(live_heap / 4), Relaxed);
}

/// From now on classes are still unloaded, but no metadata is freed.
pub fn keep_forever() {
    IS_KEPT_FOREVER.store(true, Relaxed);
}

pub(crate) fn may_free() -> bool {
    !IS_KEPT_FOREVER.load(Relaxed)
}
