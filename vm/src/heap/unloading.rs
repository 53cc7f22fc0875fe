//! Class unloading: finds the classes that a full collection keeps, and frees the rest.
//!
//! A class is live if an instance or its mirror is reachable, a frame runs one of its methods, or a live loader has
//! recorded it. A live class keeps alive its supertypes, its array class and the objects that it owns, and its mirror
//! keeps its loader. A version that redefinition has replaced is live while a frame runs it, it has the last body of a
//! retired method, or its *anchor*, a heap object that stands for the version, is reachable.
//!
//! Profiles, compiled code, module edges, loader constraints and tools' tables may still point to dead metadata. They
//! all drop those pointers between [`Trace::unload`] and [`Dead::free`].

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::config::TagSet;
use crate::logging;
use crate::model::class::Liveness;
use crate::model::loader::{LOADERS, all_loaders};
use crate::model::pool::{KeepAlive, Pool};
use crate::model::{Body, Class, Loader, Method, Root, constraint_table, metaspace, table};
use crate::threads::upcalls;

static COLLECTIONS: AtomicU32 = AtomicU32::new(0);
static UNLOADED: AtomicUsize = AtomicUsize::new(0);

/// How many classes have been unloaded so far, arrays aside.
pub fn unloaded_count() -> usize {
    UNLOADED.load(Relaxed)
}

/// How many classes a full collection might unload. The boot loader's lambda forms are left out, as they hold little.
pub fn unloadable_count() -> usize {
    let is_permanent = |loader: &Loader| loader.is_built_in() && !loader.is_boot();
    let may_die = |class: &&Class| {
        !class.loader().is_built_in() || class.is_hidden() && is_permanent(class.loader())
    };
    let permanent = all_loaders().into_iter().filter(|loader| is_permanent(loader));
    let kept_by_loaders = permanent.map(|loader| loader.strong_hidden.lock().len()).sum();
    table::every_class().into_iter().filter(may_die).count().saturating_sub(kept_by_loaders)
}

pub struct Trace {
    number: u32,
    /// The classes whose roots have yet to be handed out.
    reached: Vec<&'static Class>,
    /// The anchors that have been reached through a body.
    anchors: FxHashSet<*const Root>,
    /// The replaced versions of live classes, with their anchors, that are not known to be held.
    replaced: Vec<(&'static Pool, &'static Root)>,
    /// Roots that live as long as a class does, without being its own.
    dependants: FxHashMap<&'static Class, Vec<&'static Root>>,
    roots: Vec<&'static Root>,
}

impl Trace {
    pub fn begin() -> Self {
        let mut trace = Self {
            number: COLLECTIONS.fetch_add(1, Relaxed).wrapping_add(1),
            reached: Vec::new(),
            anchors: FxHashSet::default(),
            replaced: Vec::new(),
            dependants: FxHashMap::default(),
            roots: Vec::new(),
        };
        trace.reach_loader(Loader::boot());
        let is_root =
            |class: &&Class| class.is_primitive() || class.liveness() == Liveness::Defining;
        table::every_class().into_iter().filter(is_root).for_each(|class| trace.reach(class));
        trace
    }

    /// Has `root` keep its object for as long as `class` lives. Call it before [`Trace::advance`].
    pub fn add_dependant(&mut self, class: &'static Class, root: &'static Root) {
        self.dependants.entry(class).or_default().push(root);
    }

    #[inline(always)]
    pub fn reach(&mut self, class: &'static Class) {
        if class.reached_in.load(Relaxed) != self.number {
            class.reached_in.store(self.number, Relaxed);
            self.reached.push(class);
        }
    }

    pub fn reach_body(&mut self, body: &'static Body) {
        self.reach(body.method().class());
        if let KeepAlive::Anchor(anchor) = body.pool().keep_alive
            && self.anchors.insert(anchor)
        {
            self.roots.push(anchor);
        }
    }

    pub fn reach_loader(&mut self, loader: &'static Loader) {
        if loader.reached_in.swap(self.number, Relaxed) != self.number {
            loader.known.read().values().for_each(|class| self.reach(class));
            loader.strong_hidden.lock().iter().for_each(|class| self.reach(class));
        }
    }

    /// Follows what has been reached since the last call, and returns the roots that it owns.
    pub fn advance(&mut self) -> Vec<&'static Root> {
        while let Some(class) = self.reached.pop() {
            self.roots.push(class.mirror);
            self.roots.extend(class.owned.lock().iter());
            self.roots.extend(self.dependants.remove(class).unwrap_or_default());
            self.reach_versions(class);
            let retired = class.retired_methods().filter_map(Method::existing_body);
            retired.for_each(|body| self.reach_body(body));
            let array = class.array.get().copied();
            let related =
                [class.superclass(), class.component(), array, class.nest_host.get().copied()];
            let interfaces = class.interfaces().iter().copied();
            related.into_iter().flatten().chain(interfaces).for_each(|other| self.reach(other));
        }
        std::mem::take(&mut self.roots)
    }

    fn reach_versions(&mut self, class: &Class) {
        let versions = class.versions.lock();
        for (index, version) in versions.iter().enumerate() {
            match version.keep_alive {
                KeepAlive::Anchor(anchor) if index + 1 < versions.len() => {
                    self.replaced.push((version.lend(), anchor));
                    continue;
                }
                KeepAlive::Anchor(anchor) => self.roots.push(anchor),
                KeepAlive::Permanent | KeepAlive::Mirror => {}
            }
            self.roots.extend(version.owned.lock().iter());
        }
    }

    /// Follows the replaced versions whose anchors have been marked. False if there were none.
    ///
    /// One that only a finalisable object holds is missed, which does no harm: it can never run again.
    pub fn reach_held_versions(&mut self, is_marked: impl Fn(usize) -> bool) -> bool {
        let unknown = self.replaced.len();
        for (version, _) in self.replaced.extract_if(.., |(_, anchor)| is_marked(anchor.address()))
        {
            self.roots.extend(version.owned.lock().iter());
        }
        self.replaced.len() < unknown
    }

    /// Marks what has not been reached as dead, and tells tools. The roots have been updated.
    pub fn unload(self) -> Dead {
        let classes = table::remove(|class| class.reached_in.load(Relaxed) != self.number);
        for &class in &classes {
            let was_loaded = class.liveness() == Liveness::Loaded;
            class.set_liveness(Liveness::Unloaded);
            class.versions.lock().iter().for_each(|pool| pool.is_dead.store(true, Relaxed));
            if was_loaded {
                UNLOADED.fetch_add((!class.is_array()).into(), Relaxed);
                if !class.is_array() {
                    logging::write(TagSet::ClassUnload, || {
                        format!("unloading class {}", class.java_name())
                    });
                }
                (upcalls::get().on_class_unload)(class);
            }
        }
        let survivors = table::every_class();
        if !classes.is_empty() {
            survivors.iter().for_each(|class| forget_dead_receivers(class));
        }
        let outdated = survivors.into_iter().filter(|class| mark_dead_versions(class)).collect();
        self.forget_dead_loaders();
        Dead { number: self.number, has_classes: !classes.is_empty(), outdated }
    }

    fn forget_dead_loaders(&self) {
        let is_dead = |loader: &Loader| loader.reached_in.load(Relaxed) != self.number;
        let (dead, live): (Vec<_>, Vec<_>) =
            all_loaders().into_iter().partition(|each| is_dead(each));
        if !dead.is_empty() {
            constraint_table::forget(is_dead);
            let modules = dead.iter().flat_map(|loader| loader.modules.all()).collect();
            live.iter().for_each(|loader| loader.modules.forget(&modules));
        }
    }
}

fn forget_dead_receivers(class: &Class) {
    for version in class.versions.lock().iter() {
        version.bodies.lock().iter().for_each(|body| body.forms.profile.forget_unloaded());
    }
}

/// Marks as dead the class's versions whose anchors were collected, and tells tools. False if there are none.
fn mark_dead_versions(class: &Class) -> bool {
    let is_dead =
        |pool: &&Pool| matches!(pool.keep_alive, KeepAlive::Anchor(root) if root.address() == 0);
    let dead: Vec<_> =
        class.versions.lock().iter().map(|pool| pool.lend()).filter(is_dead).collect();
    for version in &dead {
        version.is_dead.store(true, Relaxed);
        version.bodies.lock().iter().for_each(|body| (upcalls::get().on_body_unload)(body));
    }
    !dead.is_empty()
}

/// Metadata that has been unloaded but not freed yet, and so can still be read.
#[must_use]
pub struct Dead {
    number: u32,
    has_classes: bool,
    /// The live classes that have dead versions.
    outdated: Vec<&'static Class>,
}

impl Dead {
    pub fn has_bodies(&self) -> bool {
        self.has_classes || !self.outdated.is_empty()
    }

    pub fn free(self) {
        table::free_unloaded();
        let loaders: Vec<_> = LOADERS
            .lock()
            .extract_if(.., |each| each.reached_in.load(Relaxed) != self.number)
            .collect();
        let versions: Vec<_> = self
            .outdated
            .iter()
            .flat_map(|class| {
                class.versions.lock().extract_if(.., |pool| pool.is_dead()).collect::<Vec<_>>()
            })
            .collect();
        if !metaspace::may_free() {
            std::mem::forget((loaders, versions));
        }
    }
}
