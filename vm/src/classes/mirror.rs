//! Making the `java.lang.Class` that stands for a class.

use super::{Class, known};
use crate::heap::{self, Handle};
use crate::runtime::Result;
use crate::threads::Thread;

/// Makes the mirror, unless `java.lang.Class` itself is still being loaded.
pub(super) fn create(
    thread: &mut Thread,
    class: &'static Class,
    protection_domain: Option<Handle>,
) -> Result<Option<Handle>> {
    let Some(class_class) = known::CLASS.if_loaded() else { return Ok(None) };
    let handle = heap::new_mirror(thread, class_class, class)?;
    let mirror = handle.get(thread);
    let loader = class.loader().object(thread).map(|loader| loader.get(thread));
    mirror.set_ref(&known::CLASS_LOADER, loader);
    if let Some(unnamed) = loader.and_then(|loader| loader.get_ref(&known::LOADER_UNNAMED_MODULE)) {
        class.loader().modules.unnamed().bind(unnamed);
    }
    mirror.set_ref(&known::CLASS_MODULE, class.module().object(thread));
    mirror.set_ref(
        &known::CLASS_COMPONENT,
        class.component().map(|component| component.mirror(thread)),
    );
    if let Some(domain) = protection_domain {
        class.protection_domain.get_or_init(|| class.own(Some(domain.get(thread))));
    }
    // Two threads may make an array class's mirror at once. The first one stays.
    let _publishing = class.owned.lock();
    if class.mirror.address() == 0 {
        class.mirror.set(Some(mirror));
    }
    Ok(Some(thread.mirror(class)))
}

/// Gives the classes that were loaded before their module existed their `Class.module`.
pub fn assign_modules(thread: &Thread) {
    let classes = super::loader::CLASSES.lock().clone();
    for (class, mirror) in
        classes.into_iter().filter_map(|class| Some((class, class.mirror.get(thread)?)))
    {
        mirror.set_ref(&known::CLASS_MODULE, class.module().object(thread));
    }
}
