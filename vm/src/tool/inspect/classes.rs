//! Classes, their mirrors, loaders and modules, and whether a value fits a declared type.

use std::iter::successors;
use std::path::PathBuf;

use fathom_classfile::Kind;

use super::category::Category;
use super::error::{Error, Result};
use crate::config::config;
use crate::model::known::{KnownField, known_classes};
use crate::model::{Class, Loader, constraint_table, known};
use crate::runtime::strings;
use crate::tool::thread::{Handle, Thread};
use crate::tool::value::Value;
use crate::{heap, model};

static LOADER_PARENT: KnownField = KnownField::new(&known::LOADER, "parent");

known_classes! {
    VERSION_PROPS = "java/lang/VersionProps" {
        VERSION_NUMBER = "VERSION_NUMBER",
    }
}

/// The `java.lang.Class`. While the handle lives, the class stays loaded.
pub fn mirror<'s>(thread: &Thread<'s>, class: &Class) -> Result<Handle<'s>> {
    let mirror = class.mirror_root().get(thread.raw()).filter(|_| !class.is_unloaded());
    thread.handle_of(mirror).ok_or(Error::ClassUnloaded)
}

/// The class that a `java.lang.Class` stands for.
pub fn reflected_class(thread: &Thread, mirror: Handle) -> Result<&'static Class> {
    mirror.get(thread).as_class().ok_or(Error::Expected(Category::Class))
}

/// The classes and array classes that a `java.lang.ClassLoader`, or else the boot loader, can find by
/// name without loading.
pub fn visible_classes(thread: &Thread, loader: Option<Handle>) -> Result<Vec<&'static Class>> {
    use Kind::*;
    let object = loader.map(|loader| Category::Loader.open(thread, loader)).transpose()?;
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
/// If the loader has not been asked for that name yet, it is taken to delegate to its parents. An
/// answer of `true` then imposes a loader constraint, so that the name cannot come to mean another class.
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
    if let Some(declared) = loader.find_loaded(name) {
        return class.is_subtype_of(declared);
    }
    let own = loader_object(thread, loader).map(|object| object.get(thread));
    let parents = successors(own, |object| object.get_ref(&LOADER_PARENT)).skip(1);
    let mut parents = parents.map(|object| Loader::of(Some(object))).chain([Loader::boot()]);
    let found = parents.find_map(|parent| Some((parent, parent.find_loaded(name)?)));
    found.is_some_and(|(parent, declared)| {
        class.is_subtype_of(declared) && constraint_table::impose(declared.name(), [loader, parent])
    })
}

/// The loader of the JDK's core classes.
pub fn boot_loader(_in_vm: &Thread) -> &'static Loader {
    Loader::boot()
}

/// The `java.lang.ClassLoader`. The boot loader has none, and nor has one that has been unloaded.
pub fn loader_object<'s>(thread: &Thread<'s>, loader: &Loader) -> Option<Handle<'s>> {
    loader.object(thread.raw()).map(|raw| thread.wrap(raw))
}

/// Every named `java.lang.Module`, and the unnamed one of each loader that the VM has met.
pub fn modules<'s>(thread: &Thread<'s>) -> Vec<Handle<'s>> {
    heap::module_objects(thread.raw()).into_iter().map(|module| thread.handle(module)).collect()
}

/// The `java.lang.Module` of a class. It is missing until the module system has started.
pub fn module_of<'s>(thread: &Thread<'s>, class: &Class) -> Result<Option<Handle<'s>>> {
    Ok(thread.handle_of(mirror(thread, class)?.get(thread).get_ref(&known::CLASS_MODULE)))
}

/// The name of a `java.lang.Module`. An unnamed one has none.
pub fn module_name(thread: &Thread, module: Handle) -> Result<Option<String>> {
    Ok(Category::Module.open(thread, module)?.get_ref(&known::MODULE_NAME).map(strings::to_rust))
}

/// The class loader of a `java.lang.Module`. `None` stands for the boot loader.
pub fn module_loader<'s>(thread: &Thread<'s>, module: Handle) -> Result<Option<Handle<'s>>> {
    Ok(thread.handle_of(Category::Module.open(thread, module)?.get_ref(&known::MODULE_LOADER)))
}

/// The class library's version, such as `17.0.9`, once it has started.
pub fn java_version(thread: &Thread) -> Option<String> {
    VERSION_PROPS.if_loaded()?.mirror(thread.raw()).get_ref(&VERSION_NUMBER).map(strings::to_rust)
}

/// A system property as the VM was started with it.
pub fn property(name: &str) -> Option<&'static str> {
    config().properties.iter().rev().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
}

/// What the boot loader searches after the JDK's own classes.
pub fn boot_class_path() -> &'static [PathBuf] {
    &config().boot_class_path
}
