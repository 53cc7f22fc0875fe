//! Class loaders as the VM knows them, and the list of all classes.

use std::sync::LazyLock;

use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use super::modules::Namespace;
use super::{Class, known};
use crate::heap::{Handle, Obj, Weak};
use crate::threads::Thread;

pub struct Loader {
    /// The `java.lang.ClassLoader`. The boot loader has none.
    pub(super) object: Option<Weak>,
    is_privileged: bool,
    /// The classes that this loader has defined or been asked for, arrays and hidden ones aside.
    pub(super) known: RwLock<FxHashMap<&'static str, &'static Class>>,
    /// Hidden classes that live as long as the loader.
    pub(super) strong_hidden: Mutex<Vec<&'static Class>>,
    pub(crate) modules: Namespace,
}

pub(super) static LOADERS: Mutex<Vec<&'static Loader>> = Mutex::new(Vec::new());
pub(super) static CLASSES: Mutex<Vec<&'static Class>> = Mutex::new(Vec::new());

/// Every class and array class that is loaded, oldest first.
pub(crate) fn all_classes() -> Vec<&'static Class> {
    CLASSES
        .lock()
        .iter()
        .copied()
        .filter(|class| !class.is_primitive() && class.mirror.address() != 0)
        .collect()
}

impl Loader {
    fn new(object: Option<Obj>, loaders: &mut Vec<&'static Loader>) -> &'static Loader {
        const PLATFORM: &str = "jdk/internal/loader/ClassLoaders$PlatformClassLoader";
        let loader = Box::leak(Box::new(Loader {
            object: object.map(Weak::of),
            is_privileged: object.is_none_or(|object| object.class().is_boot_class(PLATFORM)),
            known: RwLock::default(),
            strong_hidden: Mutex::default(),
            modules: Namespace::default(),
        }));
        loaders.push(loader);
        loader
    }

    pub fn boot() -> &'static Loader {
        static BOOT: LazyLock<&'static Loader> =
            LazyLock::new(|| Loader::new(None, &mut LOADERS.lock()));
        &BOOT
    }

    /// The loader behind a `java.lang.ClassLoader`, or the boot loader for null.
    pub(crate) fn of(object: Option<Obj>) -> &'static Loader {
        let Some(object) = object else { return Loader::boot() };
        // SAFETY: only this function writes the field, with the address of a leaked loader.
        let stored =
            || unsafe { (object.get::<i64>(&known::LOADER_DATA) as *const Loader).as_ref() };
        stored().unwrap_or_else(|| {
            let mut loaders = LOADERS.lock();
            stored().unwrap_or_else(|| {
                let loader = Loader::new(Some(object), &mut loaders);
                object.set(&known::LOADER_DATA, std::ptr::from_ref(loader) as i64);
                loader
            })
        })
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
        self.known.write().entry(class.name()).or_insert(class)
    }

    /// The loader as HotSpot's messages name it: `'app'`, or its class and identity hash.
    pub(crate) fn describe(&self, thread: &Thread) -> String {
        let Some(object) = self.object(thread) else { return "'bootstrap'".to_owned() };
        let name = object.get(thread).get_ref(&known::LOADER_NAME_AND_ID);
        name.map_or_else(|| object.class(thread).java_name(), crate::runtime::strings::to_rust)
    }
}
