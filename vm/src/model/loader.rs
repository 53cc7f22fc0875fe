//! Class loaders as the VM knows them.

use std::sync::LazyLock;
use std::sync::atomic::AtomicU32;

use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use super::class::Liveness;
use super::metaspace::{Charge, MetadataBox};
use super::modules::Namespace;
use super::{Class, Weak};

/// The VM's side of a class loader: the classes and modules that it knows.
pub struct Loader {
    /// The `java.lang.ClassLoader`. The boot loader has none.
    pub(crate) object: Option<Weak>,
    is_privileged: bool,
    is_built_in: bool,
    /// The classes that this loader has defined or been asked for, arrays and hidden ones aside.
    pub(crate) known: RwLock<FxHashMap<&'static str, &'static Class>>,
    /// Hidden classes that live as long as the loader.
    pub(crate) strong_hidden: Mutex<Vec<&'static Class>>,
    pub(crate) modules: Namespace,
    /// The last full collection that reached the loader.
    pub(crate) reached_in: AtomicU32,
    _charge: Charge,
}

/// Owns each loader until its object is dead.
pub(crate) static LOADERS: Mutex<Vec<MetadataBox<Loader>>> = Mutex::new(Vec::new());

pub(crate) fn all_loaders() -> Vec<&'static Loader> {
    LOADERS.lock().iter().map(|loader| loader.lend()).collect()
}

impl Loader {
    /// `object` is the `java.lang.ClassLoader`, with its class.
    pub(crate) fn new(object: Option<(Weak, &Class)>) -> MetadataBox<Loader> {
        const PLATFORM: &str = "jdk/internal/loader/ClassLoaders$PlatformClassLoader";
        const APPLICATION: &str = "jdk/internal/loader/ClassLoaders$AppClassLoader";
        let (object, class) = object.unzip();
        let is = |name| class.is_none_or(|class| class.is_boot_class(name));
        MetadataBox::new(Loader {
            object,
            is_privileged: is(PLATFORM),
            is_built_in: is(PLATFORM) || is(APPLICATION),
            known: RwLock::default(),
            strong_hidden: Mutex::default(),
            modules: Namespace::default(),
            reached_in: AtomicU32::new(0),
            _charge: Charge::new(size_of::<Loader>()),
        })
    }

    pub(crate) fn boot() -> &'static Loader {
        static BOOT: LazyLock<&'static Loader> =
            LazyLock::new(|| LOADERS.lock().push_mut(Loader::new(None)).lend());
        &BOOT
    }

    /// The boot, platform and application loaders, which are never unloaded.
    pub(crate) fn is_built_in(&self) -> bool {
        self.is_built_in
    }

    /// Whether this is the boot loader, which Java code sees as null.
    pub fn is_boot(&self) -> bool {
        self.object.is_none()
    }

    /// The boot and platform loaders, which alone may define `java.*` and use the JDK's annotations.
    pub(crate) fn is_privileged(&self) -> bool {
        self.is_privileged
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
            class.set_liveness(Liveness::Loaded);
            class
        })
    }
}

/// A class whose supertypes are being loaded.
pub struct Definition {
    pub loader: &'static Loader,
    pub name: &'static str,
}

impl Definition {
    pub(crate) fn is(&self, loader: &Loader, name: &str) -> bool {
        self.loader == loader && self.name == name
    }
}
