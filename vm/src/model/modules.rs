//! The VM's copy of the module graph, against which it checks access. The JDK builds it.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::{Mutex, RwLock};
use rustc_hash::{FxHashMap, FxHashSet};

use super::metaspace::Arena;
use super::{Class, Weak};

#[derive(Default)]
pub struct Module {
    /// An unnamed module has none.
    pub name: Option<String>,
    pub version: Option<String>,
    pub location: Option<String>,
    pub is_open: bool,
    /// The `java.lang.Module`, which its loader or layer keeps alive.
    pub(crate) object: OnceLock<Weak>,
    reads: Mutex<FxHashSet<&'static Module>>,
    reads_all_unnamed: AtomicBool,
    /// Whether the JDK has been told that an agent has transformed one of its classes.
    pub is_transformed: AtomicBool,
}

/// To whom a package is exported.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Audience {
    Everyone,
    AllUnnamed,
    Only(&'static Module),
}

struct Package {
    module: &'static Module,
    exported_to: FxHashSet<Audience>,
}

/// One loader's modules and packages.
#[derive(Default)]
pub struct Namespace {
    pub(crate) unnamed: Module,
    pub(crate) named: RwLock<Vec<&'static Module>>,
    /// By class-file name, such as `java/lang`.
    packages: RwLock<FxHashMap<Box<str>, Package>>,
    /// Owns the named modules.
    arena: Arena,
}

impl Namespace {
    pub fn unnamed(&self) -> &Module {
        &self.unnamed
    }

    pub fn named(&self, name: &str) -> Option<&'static Module> {
        self.named.read().iter().copied().find(|module| module.name.as_deref() == Some(name))
    }

    /// The named module that has this package.
    pub fn owner_of(&self, package: &str) -> Option<&'static Module> {
        self.packages.read().get(package).map(|package| package.module)
    }

    /// Whether the boot loader may use this module of the image: only those that were resolved.
    pub(crate) fn may_load_from(&self, module: &str) -> bool {
        module == "java.base" || self.named(module).is_some()
    }

    /// Adds a named module. The caller has checked that its name and packages are new here.
    /// `bind` ties it to its `java.lang.Module` before any other thread can find it.
    pub fn define(
        &self,
        module: Module,
        packages: Vec<String>,
        bind: impl FnOnce(&'static Module),
    ) -> &'static Module {
        let module = self.arena.keep(module);
        bind(module);
        self.named.write().push(module);
        let entries = packages
            .into_iter()
            .map(|name| (name.into(), Package { module, exported_to: FxHashSet::default() }));
        self.packages.write().extend(entries);
        module
    }

    /// False if `module` has no such package.
    pub fn export(&self, module: &Module, package: &str, audience: Audience) -> bool {
        let mut packages = self.packages.write();
        let Some(package) = packages.get_mut(package).filter(|package| package.module == module)
        else {
            return false;
        };
        package.exported_to.insert(audience);
        true
    }

    pub fn exports(&self, package: &str, to: &'static Module) -> bool {
        let unnamed = to.name.is_none().then_some(Audience::AllUnnamed);
        let mut audiences = [Audience::Everyone, Audience::Only(to)].into_iter().chain(unnamed);
        self.packages.read().get(package).is_none_or(|package| {
            package.module.is_open || audiences.any(|each| package.exported_to.contains(&each))
        })
    }

    /// The module's packages, each with those to whom it is exported.
    pub(crate) fn packages_of(&self, module: &Module) -> Vec<(String, Vec<Audience>)> {
        let packages = self.packages.read();
        let own = packages.iter().filter(|(_, package)| package.module == module);
        own.map(|(name, package)| (name.to_string(), package.exported_to.iter().copied().collect()))
            .collect()
    }

    pub(crate) fn all(&'static self) -> Vec<&'static Module> {
        [self.named.read().clone(), vec![&self.unnamed]].concat()
    }

    /// Drops the edges that lead to the modules of dead loaders.
    pub(crate) fn forget(&self, dead: &FxHashSet<&'static Module>) {
        for module in self.named.read().iter() {
            module.reads.lock().retain(|other| !dead.contains(other));
        }
        let is_dead =
            |audience: &Audience| matches!(audience, Audience::Only(to) if dead.contains(to));
        for package in self.packages.write().values_mut() {
            package.exported_to.retain(|audience| !is_dead(audience));
        }
    }
}

impl Module {
    pub fn new(
        name: String,
        version: Option<String>,
        location: Option<String>,
        is_open: bool,
    ) -> Self {
        Self { name: Some(name), version, location, is_open, ..Self::default() }
    }

    /// `None` stands for all unnamed modules.
    pub fn add_reads(&self, other: Option<&'static Module>) {
        match other {
            None => self.reads_all_unnamed.store(true, Relaxed),
            Some(other) if !self.reads(other) => _ = self.reads.lock().insert(other),
            Some(_) => {}
        }
    }

    /// What [`Module::add_reads`] has added.
    pub(crate) fn added_reads(&self) -> Vec<Option<&'static Module>> {
        let unnamed = self.reads_all_unnamed.load(Relaxed).then_some(None);
        self.reads.lock().iter().copied().map(Some).chain(unnamed).collect()
    }

    pub fn reads(&self, other: &'static Module) -> bool {
        self.name.is_none()
            || self == other
            || other.name.as_deref() == Some("java.base")
            || other.name.is_none() && self.reads_all_unnamed.load(Relaxed)
            || self.reads.lock().contains(other)
    }
}

impl Class {
    pub(crate) fn module(&self) -> &'static Module {
        let namespace = &self.loader().modules;
        namespace.owner_of(self.package()).unwrap_or(&namespace.unnamed)
    }
}
