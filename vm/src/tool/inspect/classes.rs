//! Classes, their mirrors, loaders and modules, and whether a value fits a declared type.

use std::iter::successors;
use std::path::PathBuf;

use fathom_classfile::Kind;

use super::{Category, Error, Result};
use crate::config::config;
use crate::heap::{Handle, Value};
use crate::model::known::{KnownField, known_classes};
use crate::model::{Class, Loader, known};
use crate::runtime::strings;
use crate::threads::Thread;
use crate::{heap, model};

static LOADER_PARENT: KnownField = KnownField::new(&known::LOADER, "parent");

known_classes! {
    VERSION_PROPS = "java/lang/VersionProps" {
        VERSION_NUMBER = "VERSION_NUMBER",
    }
}

/// The `java.lang.Class`. While the handle lives, the class stays loaded.
pub fn mirror(thread: &Thread, class: &Class) -> Result<Handle> {
    let mirror = class.mirror_root().get(thread).filter(|_| !class.is_unloaded());
    thread.handle_of(mirror).ok_or(Error::ClassUnloaded)
}

/// The class that a `java.lang.Class` stands for.
pub fn reflected_class(thread: &Thread, mirror: Handle) -> Result<&'static Class> {
    mirror.get(thread).as_class().ok_or(Error::Expected(Category::Class))
}

/// The classes and array classes that a `java.lang.ClassLoader`, or else the boot loader, can find by
/// name without loading.
pub fn visible_classes(
    thread: &Thread,
    loader: impl Into<Option<Handle>>,
) -> Result<Vec<&'static Class>> {
    use Kind::*;
    let object = loader.into().map(|loader| Category::Loader.open(thread, loader)).transpose()?;
    let primitive_arrays =
        [Boolean, Byte, Char, Short, Int, Long, Float, Double].map(model::primitive_array);
    let elements = Loader::of(object).visible_classes().into_iter().chain(primitive_arrays);
    Ok(elements.flat_map(with_its_arrays).collect())
}

/// A class, and the array classes of each dimension that have been made of it.
pub fn with_its_arrays(class: &'static Class) -> impl Iterator<Item = &'static Class> {
    successors(Some(class), |class| class.existing_array())
        .filter(|class| class.mirror_root().address() != 0)
}

/// Refuses a value that a variable of this field descriptor, in a class of `loader`, cannot hold.
pub fn check_value(
    thread: &Thread,
    value: Value,
    descriptor: &str,
    loader: &'static Loader,
) -> Result<()> {
    let fits = |object: Handle| is_assignable(thread, object.class(thread), descriptor, loader);
    if value.kind() == Kind::of(descriptor) && value.object().is_none_or(fits) {
        Ok(())
    } else {
        Err(Error::TypeMismatch)
    }
}

/// Whether `class` is a subtype of what a field descriptor names in `loader`.
///
/// If the loader has not been asked for that name yet, it is taken to delegate to its parents.
pub fn is_assignable(
    thread: &Thread,
    class: &'static Class,
    descriptor: &str,
    loader: &'static Loader,
) -> bool {
    if let Some(inner) = descriptor.strip_prefix('[') {
        return class
            .component()
            .is_some_and(|component| is_assignable(thread, component, inner, loader));
    }
    let Some(name) = descriptor.strip_prefix('L').and_then(|rest| rest.strip_suffix(';')) else {
        return class.is_primitive() && class.kind() == Kind::of(descriptor);
    };
    let own = loader.object(thread).map(|object| object.get(thread));
    let chain = successors(own, |object| object.get_ref(&LOADER_PARENT))
        .map(|object| Loader::of(Some(object)));
    let declared = chain.chain([Loader::boot()]).find_map(|loader| loader.find_loaded(name));
    declared.is_some_and(|declared| class.is_subtype_of(declared))
}

/// Every named `java.lang.Module`, and the unnamed one of each loader that the VM has met.
pub fn modules(thread: &Thread) -> Vec<Handle> {
    heap::module_objects(thread).into_iter().map(|module| thread.handle(module)).collect()
}

pub fn module_of(thread: &Thread, class: &Class) -> Result<Option<Handle>> {
    Ok(thread.handle_of(mirror(thread, class)?.get(thread).get_ref(&known::CLASS_MODULE)))
}

/// An unnamed module has none.
pub fn module_name(thread: &Thread, module: Handle) -> Result<Option<String>> {
    Ok(Category::Module.open(thread, module)?.get_ref(&known::MODULE_NAME).map(strings::to_rust))
}

/// `None` stands for the boot loader.
pub fn module_loader(thread: &Thread, module: Handle) -> Result<Option<Handle>> {
    Ok(thread.handle_of(Category::Module.open(thread, module)?.get_ref(&known::MODULE_LOADER)))
}

/// The class library's version, such as `17.0.9`, once it has started.
pub fn java_version(thread: &Thread) -> Option<String> {
    VERSION_PROPS.if_loaded()?.mirror(thread).get_ref(&VERSION_NUMBER).map(strings::to_rust)
}

/// A system property as the VM was started with it.
pub fn property(name: &str) -> Option<&'static str> {
    config().properties.iter().rev().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
}

/// What the boot loader searches after the JDK's own classes.
pub fn boot_class_path() -> &'static [PathBuf] {
    &config().boot_class_path
}
