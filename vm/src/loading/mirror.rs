//! Making the `java.lang.Class` that stands for a class, and giving the earliest ones their module once it is defined.

use crate::heap;
use crate::heap::{Handle, Obj};
use crate::image::release;
use crate::model::known::KnownField;
use crate::model::{Class, Loader, known};
use crate::threads::{self, Operation, Result, Thread};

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
    mirror.set_ref(&known::CLASS_MODULE, module_object(thread, class));
    mirror.set_ref(
        &known::CLASS_COMPONENT,
        class.component().map(|component| component.mirror(thread)),
    );
    complete_mirror(mirror, class, protection_domain.map(|domain| domain.get(thread)));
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

/// Until `java.base` has been defined the JDK expects no class to have a module.
fn module_object<'t>(thread: &'t Thread, class: &Class) -> Option<Obj<'t>> {
    Loader::boot().modules.named("java.base").and(class.module().object(thread))
}

/// Runs `define`, which defines `java.base`, and gives the classes that were loaded before it their `Class.module`.
///
/// This changes the module of every class, while the JDK's first threads are running. So the world is stopped: an
/// access check must not see the change half made, nor may a mirror that is being made miss it.
pub fn define_base_module(thread: &mut Thread, define: impl FnOnce(&Thread)) {
    threads::stop_the_world(thread, Operation::DefineBaseModule, |world| {
        define(world.current());
        assign_modules(world.current());
    });
}

fn assign_modules(thread: &Thread) {
    let classes = crate::model::table::every_class();
    for (class, mirror) in
        classes.into_iter().filter_map(|class| Some((class, class.mirror.get(thread)?)))
    {
        mirror.set_ref(&known::CLASS_MODULE, module_object(thread, class));
    }
}

/// Sets the modifiers, the primitive flag and the protection domain, on JDKs whose `java.lang.Class` has such fields.
fn complete_mirror(mirror: Obj, class: &Class, protection_domain: Option<Obj>) {
    static MODIFIERS: KnownField = KnownField::new(&known::CLASS, "modifiers");
    static IS_PRIMITIVE: KnownField = KnownField::new(&known::CLASS, "primitive");
    static DOMAIN: KnownField = KnownField::new(&known::CLASS, "protectionDomain");
    if release::keeps_modifiers_in_mirrors() {
        mirror.set(&MODIFIERS, class.modifiers());
        mirror.set(&IS_PRIMITIVE, u8::from(class.is_primitive()));
        mirror.set_ref(&DOMAIN, protection_domain);
    }
}
