//! The start-up cache: the boot layer and the built-in class loaders, as one run leaves them for the next.
//!
//! Building the module graph is about half of the JDK's start-up. The JDK skips it if the fields that class data
//! sharing would fill are set, so the first run saves their objects, and later runs make them again.
//! A cache that is missing, stale or damaged only means that the JDK does the work.

mod file;
mod module_graph;
mod objects;

use serde::{Deserialize, Serialize};

use self::file::CacheFile;
use self::module_graph::ModuleGraph;
use self::objects::{FILLED_FROM_CACHE, ObjectGraph, ObjectIndex, Saver};
use crate::config::{config, properties};
use crate::heap::Value;
use crate::loading;
use crate::model::known::{KnownClass, KnownField, known_classes};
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
    SYSTEM = "java/lang/System" {
        BOOT_LAYER = "bootLayer",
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

/// Runs `start_modules`, which says whether it has succeeded, with the cache's help or to fill the cache.
pub fn around(
    thread: &mut Thread,
    start_modules: impl FnOnce(&mut Thread) -> Result<bool>,
) -> Result<bool> {
    let Some(file) = cache_file() else { return start_modules(thread) };
    let bytes = file.read();
    let is_restored = match bytes.as_deref().and_then(|bytes| postcard::from_bytes(bytes).ok()) {
        Some(snapshot) => thread.scope(|thread| restore(thread, &snapshot))?,
        None => false,
    };
    let has_started = start_modules(thread)?;
    if has_started && !is_restored && !has_incubator_modules() {
        // From JDK 25 on, the JDK does this only when it is told that an archive is being written.
        let layer = SYSTEM.loaded(thread)?.mirror(thread).get_ref(&BOOT_LAYER);
        let layer = Value::Object(thread.handle_of(layer));
        ARCHIVE_LAYER.call(thread, &[layer])?;
        file.replace(|| postcard::to_stdvec(&save(thread)?).ok());
    }
    // The two ways draw different numbers of identity hashes. This gives most programs the same ones in each run.
    thread.seed_identity_hashes(u32::MAX);
    Ok(has_started)
}

/// `None` if this run must build its own module graph.
fn cache_file() -> Option<CacheFile> {
    // Ticks must not depend on whether there was a cache.
    let folder = config().cache_folder.as_deref().filter(|_| !config().counts_ticks)?;
    let changes_modules = |name: &str| MODULE_PROPERTIES.iter().any(|it| name.starts_with(it));
    if properties().iter().any(|(name, _)| changes_modules(name)) {
        return None;
    }
    CacheFile::in_folder(folder)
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
    snapshot.modules.restore(thread, &objects);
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
