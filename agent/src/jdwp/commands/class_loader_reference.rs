//! What a class loader can see.

use fathom_protocol::TaggedType;
use fathom_protocol::commands::class_loader_reference::VisibleClasses;
use fathom_vm::tool::inspect::{self, Category};

use super::context::Context;
use super::handlers::Handlers;
use crate::jdwp::refusal::Result;

const APPLICATION_LOADER: &str = "jdk/internal/loader/ClassLoaders$AppClassLoader";

/// Always listed as visible to the application's loader, as HotSpot's agent lists them. JDI passes or assigns a value
/// only if its type is visible.
const CORE_TYPES: [&str; 6] = [
    "java/lang/Class",
    "java/lang/ClassLoader",
    "java/lang/String",
    "java/lang/System",
    "java/lang/Thread",
    "java/lang/ThreadGroup",
];

pub(super) fn register(handlers: &mut Handlers) {
    handlers.add(visible_classes);
}

/// The null id stands for the boot loader.
fn visible_classes(cx: &mut Context, command: VisibleClasses) -> Result<Vec<TaggedType>> {
    let named = Some(command.loader).filter(|id| !id.is_null());
    let loader = named.map(|id| cx.of_category(id, Category::Loader)).transpose()?;
    let mut classes = inspect::visible_classes(cx.thread, loader)?;
    if loader.is_some_and(|loader| loader.class(cx.thread).is_boot_class(APPLICATION_LOADER)) {
        let boot = inspect::boot_loader(cx.thread);
        let core = CORE_TYPES.iter().filter_map(|name| boot.find_loaded(name));
        let unseen: Vec<_> = core.filter(|class| !classes.contains(class)).collect();
        classes.extend(unseen.into_iter().flat_map(inspect::with_its_arrays));
    }
    Ok(classes.into_iter().map(|class| cx.ids.tagged_type(class)).collect())
}
