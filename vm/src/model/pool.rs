//! The run-time constant pool. Each entry resolves once, to one value or to one linkage error.
//!
//! A pool also stands for one version of its class, and owns all that is derived from that class file.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use fathom_classfile::ClassFile;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::epoch::{Epoch, Lifetime};
use super::metaspace::{Arena, Charge, MetadataBox};
use super::{Body, Class, Field, Linkage, Method, Root, upcalls};

#[derive(Clone, Copy)]
pub(crate) enum Resolved {
    Class(&'static Class),
    Field(&'static Field),
    Method(&'static Method),
    Object(&'static Root),
    /// The bits of a dynamic constant of a primitive type.
    Primitive(u64),
    /// A call site or a signature-polymorphic call.
    Linked(&'static Linkage),
    Failed(&'static Root),
}

/// The outcome of a resolution that all threads agree on.
#[derive(Default)]
pub(crate) struct Entry(pub OnceLock<Resolved>);

/// A class file that has been read, and is not part of a class yet.
pub(crate) struct Parsed {
    pub file: &'static ClassFile<'static>,
    /// What a retransformation starts from: the bytes before any retransformation-capable agent changed them.
    pub original_bytes: &'static [u8],
    /// Owns the parsed class file and the bytes.
    pub arena: Arena,
}

/// What in the heap keeps a version of a class alive.
#[derive(Clone, Copy)]
pub(crate) enum KeepAlive {
    /// Nothing: this is the original version of a class that is never unloaded.
    Permanent,
    /// The class's mirror, for the original version of a class that can be unloaded.
    Mirror,
    /// For a later version: an object of its own, which refers to the mirror.
    Anchor(&'static Root),
}

pub struct Pool {
    pub(crate) class: &'static Class,
    pub(crate) file: &'static ClassFile<'static>,
    original_bytes: &'static [u8],
    /// Made on first use, since many classes are loaded and never run.
    pub(crate) entries: OnceLock<Box<[Entry]>>,
    /// These take the place of the entries that a change of shape has made stale.
    renewed: OnceLock<Mutex<FxHashMap<u16, Arc<Entry>>>>,
    pub(super) lifetime: Lifetime,
    pub(crate) keep_alive: KeepAlive,
    /// The objects that entries and call sites have resolved to.
    pub(crate) owned: Mutex<Vec<&'static Root>>,
    pub(crate) bodies: Mutex<Vec<&'static Body>>,
    /// Set by the collection that is about to free it.
    pub(crate) is_dead: AtomicBool,
    pub(crate) arena: Arena,
    _charge: Charge,
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.owned.get_mut().drain(..).for_each(Root::free);
        if let KeepAlive::Anchor(anchor) = self.keep_alive {
            anchor.free();
        }
    }
}

impl Pool {
    pub(crate) fn new(
        class: &'static Class,
        parsed: Parsed,
        keep_alive: KeepAlive,
    ) -> MetadataBox<Pool> {
        let Parsed { file, original_bytes, arena } = parsed;
        MetadataBox::new(Pool {
            class,
            file,
            original_bytes,
            entries: OnceLock::new(),
            renewed: OnceLock::new(),
            lifetime: Lifetime::starting(Epoch::now()),
            keep_alive,
            owned: Mutex::default(),
            bodies: Mutex::default(),
            is_dead: AtomicBool::new(false),
            arena,
            _charge: match keep_alive {
                KeepAlive::Permanent => Charge::default(),
                KeepAlive::Mirror | KeepAlive::Anchor(_) => Charge::for_class_file(file.bytes),
            },
        })
    }

    /// Keeps this version alive for the calling thread. The caller holds only the class, and may be paused while a
    /// redefinition makes the version obsolete and a collection frees it.
    #[inline]
    pub(super) fn keep_for_reader(&self) {
        if let KeepAlive::Anchor(_) = self.keep_alive {
            (upcalls::get().keep_version)(self);
        }
    }

    pub(crate) fn is_dead(&self) -> bool {
        self.is_dead.load(Relaxed)
    }

    pub fn original_bytes(&self) -> &'static [u8] {
        self.original_bytes
    }

    pub fn owner(&self) -> &'static Class {
        self.class
    }

    pub fn file(&self) -> &'static ClassFile<'static> {
        self.file
    }

    /// The epoch in which this code sees the classes, unless that is always the present one. It is for versions that
    /// have been replaced, and for generated classes, which name a method once and for all.
    pub(crate) fn as_of(&self) -> Option<Epoch> {
        // The boot loader's classes can name only each other, and keep their shapes.
        if Epoch::now() == Epoch::FIRST || self.class.loader().is_boot() {
            return None;
        }
        let is_generated = || self.class.is_hidden() || self.class.is_reflection_accessor();
        self.lifetime.last().or_else(|| is_generated().then(|| self.lifetime.first()))
    }

    /// Has an entry resolved again. A resolution that is under way completes the former one.
    pub(crate) fn renew(&self, index: u16) {
        self.renewed.get_or_init(Mutex::default).lock().insert(index, Arc::default());
    }

    #[inline]
    pub(crate) fn renewed_entry(&self, index: u16) -> Option<Arc<Entry>> {
        self.renewed.get()?.lock().get(&index).cloned()
    }

    /// What the entry has resolved to, if it has. This loads nothing and cannot fail.
    pub(crate) fn peek(&self, index: u16) -> Option<Resolved> {
        if let Some(entry) = self.renewed_entry(index) {
            return entry.0.get().copied();
        }
        self.entries.get()?.get(usize::from(index))?.0.get().copied()
    }

    pub(crate) fn resolved_class(&self, index: u16) -> Option<&'static Class> {
        if let Some(Resolved::Class(class)) = self.peek(index) { Some(class) } else { None }
    }

    pub(crate) fn resolved_field(&self, index: u16) -> Option<&'static Field> {
        if let Some(Resolved::Field(field)) = self.peek(index) { Some(field) } else { None }
    }
}
