//! Class loaders as the VM knows them.

use std::sync::LazyLock;
use std::sync::atomic::AtomicU32;

use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use super::class::Life;
use super::metaspace::Charge;
use super::modules::Namespace;
use super::{Class, known};
use crate::heap::{Handle, Obj, Weak};
use crate::threads::Thread;

pub struct Loader {
    /// The `java.lang.ClassLoader`. The boot loader has none.
    pub(super) object: Option<Weak>,
    is_privileged: bool,
    is_built_in: bool,
    /// The classes that this loader has defined or been asked for, arrays and hidden ones aside.
    pub(super) known: RwLock<FxHashMap<&'static str, &'static Class>>,
    /// Hidden classes that live as long as the loader.
    pub(super) strong_hidden: Mutex<Vec<&'static Class>>,
    pub(crate) modules: Namespace,
    /// The last full collection that reached the loader.
    pub(super) reached_in: AtomicU32,
    _charge: Charge,
}

/// Owns each loader until its object is dead.
#[expect(clippy::vec_box, reason = "a loader must not move when the list grows")]
pub(super) static LOADERS: Mutex<Vec<Box<Loader>>> = Mutex::new(Vec::new());

pub(super) fn all_loaders() -> Vec<&'static Loader> {
    LOADERS.lock().iter().map(|loader| loader.lend()).collect()
}

impl Loader {
    fn new(object: Option<Obj>) -> Box<Loader> {
        const PLATFORM: &str = "jdk/internal/loader/ClassLoaders$PlatformClassLoader";
        const APPLICATION: &str = "jdk/internal/loader/ClassLoaders$AppClassLoader";
        let is = |name| object.is_none_or(|object| object.class().is_boot_class(name));
        Box::new(Loader {
            object: object.map(Weak::of),
            is_privileged: is(PLATFORM),
            is_built_in: is(PLATFORM) || is(APPLICATION),
            known: RwLock::default(),
            strong_hidden: Mutex::default(),
            modules: Namespace::default(),
            reached_in: AtomicU32::new(0),
            _charge: Charge::new(size_of::<Loader>()),
        })
    }

    pub(super) fn lend(&self) -> &'static Loader {
        // SAFETY: the list keeps a loader until a collection has found that nothing can reach it.
        unsafe { &*std::ptr::from_ref(self) }
    }

    pub fn boot() -> &'static Loader {
        static BOOT: LazyLock<&'static Loader> =
            LazyLock::new(|| LOADERS.lock().push_mut(Loader::new(None)).lend());
        &BOOT
    }

    /// The loader behind a `java.lang.ClassLoader`, or the boot loader for null.
    pub(crate) fn of(object: Option<Obj>) -> &'static Loader {
        let Some(object) = object else { return Loader::boot() };
        Self::existing(object).unwrap_or_else(|| {
            let mut loaders = LOADERS.lock();
            Self::existing(object).unwrap_or_else(|| {
                let loader = loaders.push_mut(Loader::new(Some(object))).lend();
                object.set(&known::LOADER_DATA, std::ptr::from_ref(loader) as i64);
                loader
            })
        })
    }

    /// The loader behind a `java.lang.ClassLoader`, if the VM has met that.
    pub(crate) fn existing(object: Obj) -> Option<&'static Loader> {
        // SAFETY: only `of` writes the field, with a loader that lives as long as the object.
        unsafe { (object.get::<i64>(&known::LOADER_DATA) as *const Loader).as_ref() }
    }

    /// The boot, platform and application loaders, which are never unloaded.
    pub(super) fn is_built_in(&self) -> bool {
        self.is_built_in
    }

    pub fn is_boot(&self) -> bool {
        self.object.is_none()
    }

    /// The boot and platform loaders, which alone may define `java.*` and use the JDK's annotations.
    pub(crate) fn is_privileged(&self) -> bool {
        self.is_privileged
    }

    /// The `java.lang.ClassLoader`, in the thread's current scope.
    pub fn object(&self, thread: &Thread) -> Option<Handle> {
        self.object.as_ref()?.upgrade(thread)
    }

    /// The parent of a loader that is not one of the JDK's own three.
    pub(super) fn parent(&self, thread: &Thread) -> Option<&'static Loader> {
        let object = self.object.as_ref()?.get(thread)?;
        let is_built_in = object.class().package() == "jdk/internal/loader";
        (!is_built_in).then(|| Loader::of(object.get_ref(&known::LOADER_PARENT)))
    }

    /// A class that this loader has defined or been asked for. It loads nothing.
    pub fn find_loaded(&self, name: &str) -> Option<&'static Class> {
        self.known.read().get(name).copied()
    }

    /// The classes, without arrays, that this loader has defined or been asked for, oldest first.
    pub fn visible_classes(&self) -> Vec<&'static Class> {
        let mut classes: Vec<_> = self.known.read().values().copied().collect();
        classes.sort_unstable_by_key(|class| class.id());
        classes
    }

    /// Records `class` under its name, and returns the class that has that name from now on.
    pub(super) fn record(&self, class: &'static Class) -> &'static Class {
        self.known.write().entry(class.name()).or_insert_with(|| {
            // Another thread may prepare the class, and tell tools of it, as soon as it is found here.
            class.set_life(Life::Loaded);
            class
        })
    }

    /// The loader as HotSpot's messages name it: `'app'`, or its class and identity hash.
    pub(crate) fn describe(&self, thread: &Thread) -> String {
        let Some(object) = self.object(thread) else { return "'bootstrap'".to_owned() };
        let name = object.get(thread).get_ref(&known::LOADER_NAME_AND_ID);
        name.map_or_else(|| object.class(thread).java_name(), crate::runtime::strings::to_rust)
    }
}
