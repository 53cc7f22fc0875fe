//! The start-up cache: the boot layer and the built-in class loaders, as one run leaves them for the next, and lists of
//! the classes that runs load, by which another thread reads ahead.
//!
//! Building the module graph is about half of the JDK's start-up. The JDK skips it if the fields that class data
//! sharing would fill are set, so the first run saves their objects, and later runs make them again.
//! A cache that is missing, stale or damaged only means that the JDK does the work.

mod class_lists;
mod file;
mod module_graph;
mod objects;

use serde::{Deserialize, Serialize};

use self::class_lists::ClassLists;
pub use self::class_lists::{list_program_classes, list_start_up_classes};
use self::file::{CacheFile, Folder};
use self::module_graph::ModuleGraph;
use self::objects::{FILLED_FROM_CACHE, ObjectGraph, ObjectIndex, Saver};
use crate::config::{config, properties};
use crate::heap::Value;
use crate::loading::{self, mirror};
use crate::model::known::{self, KnownClass, KnownField, known_classes};
use crate::model::loader::all_loaders;
use crate::model::{Class, Loader};
use crate::threads::{Result, Thread};

known_classes! {
    ARCHIVED_LOADERS = "jdk/internal/loader/ArchivedClassLoaders" {
        LOADERS = "archivedClassLoaders",
    }
    ARCHIVED_LAYER = "jdk/internal/module/ArchivedBootLayer" {
        LAYER = "archivedBootLayer",
        ARCHIVE_LAYER = "archive" "(Ljava/lang/ModuleLayer;)V",
    }
}

/// The static fields in which the JDK leaves its results, and looks for earlier ones.
static ROOTS: [(&KnownClass, &KnownField); 2] =
    [(&ARCHIVED_LOADERS, &LOADERS), (&ARCHIVED_LAYER, &LAYER)];

/// The properties that change the module graph start with one of these.
const MODULE_PROPERTIES: [&str; 3] = ["jdk.module.", "jdk.system.module.", "jdk.boot.class.path."];

#[derive(Serialize, Deserialize)]
struct Snapshot<'a> {
    #[serde(borrow)]
    objects: ObjectGraph<'a>,
    roots: Vec<ObjectIndex>,
    modules: ModuleGraph<'a>,
}

/// One run's use of the cache.
pub struct Cache {
    /// `None` if this run must build its own module graph.
    files: Option<Files>,
    is_layer_restored: bool,
}

struct Files {
    layer: CacheFile,
    classes: ClassLists,
}

impl Cache {
    /// Starts to read ahead, if an earlier run has listed the classes.
    pub fn open() -> Self {
        Self { files: Files::open(), is_layer_restored: false }
    }

    /// Runs `start_modules`, which says whether it has succeeded, with the cache's help or to fill the cache.
    pub fn around(
        &mut self,
        thread: &mut Thread,
        start_modules: impl FnOnce(&mut Thread) -> Result<bool>,
    ) -> Result<bool> {
        let Some(Files { layer: file, .. }) = &self.files else { return start_modules(thread) };
        let bytes = file.read();
        if let Some(snapshot) = bytes.as_deref().and_then(|bytes| postcard::from_bytes(bytes).ok())
        {
            self.is_layer_restored = thread.scope(|thread| restore(thread, &snapshot))?;
        }
        let has_started = start_modules(thread)?;
        if has_started && !self.is_layer_restored && !has_incubator_modules() {
            // From JDK 25 on, the JDK does this only when it is told that an archive is being written.
            let layer =
                known::SYSTEM.loaded(thread)?.mirror(thread).get_ref(&known::SYSTEM_BOOT_LAYER);
            let layer = Value::Object(thread.handle_of(layer));
            ARCHIVE_LAYER.call(thread, &[layer])?;
            file.replace(|| postcard::to_stdvec(&save(thread)?).ok());
        }
        // Building and restoring the graph use up different numbers of identity hashes. With a new seed, most programs
        // get the same hashes after either.
        thread.seed_identity_hashes(u32::MAX);
        Ok(has_started)
    }

    /// Called once the JDK has started. A run that has built the module graph writes no list, as it has loaded many
    /// classes that later runs do not.
    pub fn close(self) {
        if let Some(files) = self.files.filter(|_| self.is_layer_restored) {
            files.classes.keep();
        }
    }
}

impl Files {
    fn open() -> Option<Self> {
        // Ticks must not depend on whether there was a cache.
        let folder = config().cache_folder.as_deref().filter(|_| !config().counts_ticks)?;
        let changes_modules = |name: &str| MODULE_PROPERTIES.iter().any(|it| name.starts_with(it));
        let properties = properties();
        if properties.iter().any(|(name, _)| changes_modules(name)) {
            return None;
        }
        let folder = Folder::at(folder)?;
        Some(Self {
            layer: folder.file("boot-layer"),
            classes: ClassLists::open(&folder, &properties),
        })
    }
}

/// The JDK warns of these in each run, as it builds the graph. A linked image may resolve them by default.
fn has_incubator_modules() -> bool {
    let mut modules = all_loaders().into_iter().flat_map(|loader| loader.modules.all());
    modules.any(|module| module.name.as_ref().is_some_and(|it| it.starts_with("jdk.incubator.")))
}

fn save(thread: &Thread) -> Option<Snapshot<'static>> {
    let mut saver = Saver::new(thread);
    let mut roots = Vec::new();
    for (class, field) in ROOTS {
        roots.push(saver.add(class.if_loaded()?.mirror(thread).get_ref(field)?));
    }
    let modules = ModuleGraph::save(thread, &mut saver)?;
    Some(Snapshot { objects: saver.finish()?, roots, modules })
}

/// False if the snapshot does not fit this run. The JDK has then seen nothing of it.
fn restore(thread: &mut Thread, snapshot: &Snapshot) -> Result<bool> {
    let Some(objects) = snapshot.objects.restore(thread)? else { return Ok(false) };
    // Finding a constant runs its class's initialiser, which on some JDK might make the loaders anew.
    let loaders = FILLED_FROM_CACHE.map(|name| Loader::boot().find_loaded(name));
    if loaders.into_iter().flatten().any(Class::is_initialised) {
        return Ok(false);
    }
    mirror::define_base_module(thread, |thread| snapshot.modules.restore(thread, &objects));
    for ((class, field), &root) in ROOTS.into_iter().zip(&snapshot.roots) {
        let holder = class.initialised(thread)?.mirror(thread);
        holder.set_ref(field, Some(objects.get(thread, root)));
    }
    // This comes last, since the loaders' initialisers read the roots.
    for class in objects.classes() {
        loading::initialise(thread, class)?;
    }
    Ok(true)
}
