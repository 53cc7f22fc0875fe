//! The objects that belong to metadata: mirrors, class loaders, modules and resolved constants.
//!
//! `model` has only the roots. Reading one takes the thread's token, so that is done here.

use super::{Handle, Obj, strings};
use crate::model::loader::{LOADERS, all_loaders};
use crate::model::modules::Module;
use crate::model::pool::{KeepAlive, Pool};
use crate::model::{Body, Class, Field, Loader, Root, Strength, Weak, known, layout};
use crate::threads::{Thread, lifecycle};

impl Class {
    /// The `java.lang.Class`. The class must not have been unloaded.
    #[inline]
    pub(crate) fn mirror<'t>(&self, thread: &'t Thread) -> Obj<'t> {
        self.mirror.get(thread).expect("a loaded class has a mirror")
    }

    /// Keeps the class loaded until the thread's scope ends.
    #[inline]
    pub(crate) fn keep(&self, thread: &Thread) {
        if !self.loader().is_built_in() || self.element_type().is_hidden() {
            thread.mirror(self);
        }
    }

    /// Holds an object for as long as this class is loaded.
    pub(crate) fn own(&self, object: Option<Obj>) -> &'static Root {
        let root = Root::new(Strength::ClassOwned, object);
        self.owned.lock().push(root);
        root
    }

    pub(crate) fn is_redefined(&self, thread: &Thread) -> bool {
        self.mirror(thread).get::<i32>(&known::CLASS_REDEFINED_COUNT) != 0
    }
}

impl Field {
    /// Whether `holder` has this field: as an instance, or as the mirror for a static field.
    #[inline]
    pub(crate) fn is_in(&self, holder: Obj) -> bool {
        if self.is_static() {
            holder.as_class() == Some(self.class)
        } else {
            holder.is_instance_of(self.class)
        }
    }

    /// The declared field that lies at `offset` in `holder`.
    pub(crate) fn at_offset(holder: Obj, offset: usize) -> Option<&'static Field> {
        let statics = holder.as_class().filter(|_| offset >= layout::STATICS);
        let mut candidates =
            statics.unwrap_or(holder.class()).superclass_chain().flat_map(Class::fields);
        candidates.find(|field| field.offset() == offset && field.is_in(holder))
    }
}

impl Body {
    /// Keeps this body, and its class, until the thread's scope ends.
    #[inline]
    pub(crate) fn keep(&self, thread: &Thread) {
        self.pool.keep(thread);
    }
}

impl Pool {
    /// The object whose reachability keeps this version alive, or `None` if the version is permanent.
    #[inline]
    pub(crate) fn keep_alive<'t>(&self, thread: &'t Thread) -> Option<Obj<'t>> {
        match self.keep_alive {
            KeepAlive::Permanent => None,
            KeepAlive::Mirror => self.class.mirror.get(thread),
            KeepAlive::Anchor(anchor) => anchor.get(thread),
        }
    }

    /// Keeps this version, and its class, until the thread's scope ends.
    #[inline]
    pub(crate) fn keep(&self, thread: &Thread) {
        if let Some(keep_alive) = self.keep_alive(thread) {
            thread.context().handles.push_unless_recent(keep_alive);
        }
    }

    /// Holds an object for as long as this version lives.
    pub(crate) fn own(&self, object: Option<Obj>) -> &'static Root {
        let root = Root::new(Strength::ClassOwned, object);
        self.owned.lock().push(root);
        root
    }
}

/// Keeps a version until the calling thread's scope ends.
pub fn keep_version(version: &Pool) {
    // A thread in any other state either reaches no safepoint or may not touch the heap, so it needs no handle.
    lifecycle::if_in_vm(|thread| version.keep(thread));
}

impl Loader {
    /// The loader behind a `java.lang.ClassLoader`, or the boot loader for null.
    pub(crate) fn of(object: Option<Obj>) -> &'static Loader {
        let Some(object) = object else { return Loader::boot() };
        Self::existing(object).unwrap_or_else(|| {
            let mut loaders = LOADERS.lock();
            Self::existing(object).unwrap_or_else(|| {
                let loader =
                    loaders.push_mut(Loader::new(Some((Weak::of(object), object.class())))).lend();
                object.set_metadata(&known::LOADER_DATA, loader);
                loader
            })
        })
    }

    /// The loader behind a `java.lang.ClassLoader`, if the VM has met that.
    pub(crate) fn existing(object: Obj) -> Option<&'static Loader> {
        object.metadata(&known::LOADER_DATA)
    }

    /// The `java.lang.ClassLoader`, in the thread's current scope.
    pub(crate) fn object(&self, thread: &Thread) -> Option<Handle> {
        self.object.as_ref()?.upgrade(thread)
    }

    /// The parent of a loader that is not one of the JDK's own three.
    pub(crate) fn parent_loader(&self, thread: &Thread) -> Option<&'static Loader> {
        let object = self.object.as_ref()?.get(thread)?;
        let is_built_in = object.class().package() == "jdk/internal/loader";
        (!is_built_in).then(|| Loader::of(object.get_ref(&known::LOADER_PARENT)))
    }

    /// The loader as HotSpot's messages name it: `'app'`, or its class and identity hash.
    pub(crate) fn describe(&self, thread: &Thread) -> String {
        let Some(object) = self.object(thread) else { return "'bootstrap'".to_owned() };
        let name = object.get(thread).get_ref(&known::LOADER_NAME_AND_ID);
        name.map_or_else(|| object.class(thread).java_name(), strings::to_rust)
    }
}

impl Module {
    /// The module behind a `java.lang.Module`. A named one that has not been defined has none.
    pub fn of(object: Obj) -> Option<&'static Module> {
        let bound = object.metadata(&known::MODULE_DATA);
        let is_unnamed = object.get_ref(&known::MODULE_NAME).is_none();
        bound.or_else(|| {
            is_unnamed.then(|| Loader::of(object.get_ref(&known::MODULE_LOADER)).modules.unnamed())
        })
    }

    pub fn bind(&'static self, object: Obj) {
        self.object.get_or_init(|| Weak::of(object));
        object.set_metadata(&known::MODULE_DATA, self);
    }

    pub fn object<'t>(&self, thread: &'t Thread) -> Option<Obj<'t>> {
        self.object.get()?.get(thread)
    }
}

/// The objects of all named modules, and of each loader's unnamed one.
pub fn module_objects(thread: &Thread) -> Vec<Obj<'_>> {
    let mut objects = Vec::new();
    for loader in all_loaders() {
        objects.extend(loader.modules.named.read().iter().filter_map(|named| named.object(thread)));
        objects.extend(match loader.object(thread) {
            Some(object) => object.get(thread).get_ref(&known::LOADER_UNNAMED_MODULE),
            None => loader.modules.unnamed.object(thread),
        });
    }
    objects
}
