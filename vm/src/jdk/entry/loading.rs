//! Finding and defining classes, for `Class.forName`, `ClassLoader` and `Lookup`.

use std::collections::BTreeSet;

use fathom_classfile::Kind;

use crate::heap::Handle;
use crate::jni::{Items, Ref, Text, exported};
use crate::loading::{BootPath, Hidden, Origin, access};
use crate::model::known::KnownField;
use crate::model::{Class, Loader, known};
use crate::replay;
use crate::replay::Event;
use crate::runtime::{arrays, strings};
use crate::threads::{Exception, Result, Thread, monitor};
use crate::{loading, model};

static CLASS_DATA: KnownField = KnownField::new(&known::CLASS, "classData");

/// The flags of `ClassLoader.defineClass0`.
const NESTMATE: i32 = 0x1;
const HIDDEN: i32 = 0x2;
const STRONG: i32 = 0x4;

/// A loader that is not parallel capable defines its classes under its own lock.
fn define(thread: &mut Thread, bytes: Items<u8>, origin: Origin) -> Result<&'static Class> {
    let bytes = bytes.as_slice().to_vec().into();
    let is_serial =
        |loader: &Handle| loader.get(thread).get_ref(&known::LOADER_PARALLEL_LOCKS).is_none();
    match origin.loader.object(thread).filter(is_serial).filter(|_| origin.hidden.is_none()) {
        Some(loader) => {
            monitor::holding(thread, loader, |thread| loading::define(thread, bytes, origin))
        }
        None => loading::define(thread, bytes, origin),
    }
}

/// Where the boot loader found a class: its module's location, or an entry of the appended path.
fn boot_location(thread: &Thread, class: &Class) -> Option<String> {
    let in_appended_path = || {
        let appended = BootPath::get().appended.read();
        let archive =
            appended.iter().find(|archive| matches!(archive.class(class.name()), Ok(Some(_))))?;
        Some(archive.path().display().to_string())
    };
    class
        .module()
        .location
        .clone()
        .or_else(|| replay::input(thread, Event::ClassFile, in_appended_path))
}

exported! {
    fn JVM_FindPrimitiveClass(thread: &mut Thread, name: Text) -> Result<&'static Class> {
        use Kind::*;
        let name = name.read(thread)?;
        let kinds = [Boolean, Byte, Char, Short, Int, Long, Float, Double, Void];
        let kind = kinds.into_iter().find(|kind| kind.java_name() == name);
        kind.map(model::primitive).ok_or_else(|| thread.throw(Exception::ClassNotFound, name))
    }

    fn JVM_FindClassFromBootLoader(
        thread: &mut Thread,
        name: Text,
    ) -> Result<Option<&'static Class>> {
        let name = name.read(thread)?;
        loading::find(thread, Loader::boot(), &name)
    }

    fn JVM_FindClassFromCaller(
        thread: &mut Thread,
        name: Text,
        initialise: u8,
        loader: Ref,
        _caller: Ref,
    ) -> Result<&'static Class> {
        let name = name.read(thread)?;
        let loader = Loader::of(loader.peek(thread));
        let class = loading::find(thread, loader, &name)?;
        let class = class.ok_or_else(|| thread.throw(Exception::ClassNotFound, name))?;
        if initialise != 0 {
            loading::initialise(thread, class)?;
        }
        Ok(class)
    }

    fn JVM_FindLoadedClass(thread: &mut Thread, loader: Ref, name: Ref) -> Result<Option<&'static Class>> {
        let Some(name) = name.peek(thread) else { return Ok(None) };
        let name = strings::to_rust(name).replace('.', "/");
        let loader = Loader::of(loader.peek(thread));
        match loader.find_loaded(&name) {
            // The loader would read the image through C code, which an invoke in a replay cannot run.
            None if replay::fork::is_fork() => loading::define_from_image(thread, loader, &name),
            found => Ok(found),
        }
    }

    fn JVM_DefineClassWithSource(
        thread: &mut Thread,
        name: Text,
        loader: Ref,
        bytes: Items<u8>,
        domain: Ref,
        source: Text,
    ) -> Result<&'static Class> {
        let name = name.nullable();
        let source = source.nullable();
        let origin = Origin {
            name: name.as_deref(),
            source: source.as_deref(),
            protection_domain: domain.nullable(thread),
            ..Origin::new(Loader::of(loader.peek(thread)))
        };
        define(thread, bytes, origin)
    }

    fn JVM_LookupDefineClass(
        thread: &mut Thread,
        lookup: Ref,
        name: Text,
        bytes: Items<u8>,
        domain: Ref,
        initialise: u8,
        flags: i32,
        data: Ref,
    ) -> Result<&'static Class> {
        let lookup = lookup.class(thread)?;
        let nest_host =
            (flags & NESTMATE != 0).then(|| access::nest_host(thread, lookup)).transpose()?;
        let name = name.nullable();
        let source = lookup.java_name();
        let origin = Origin {
            name: name.as_deref(),
            source: Some(&source),
            protection_domain: domain.nullable(thread),
            hidden: (flags & HIDDEN != 0)
                .then_some(Hidden { nest_host, is_strong: flags & STRONG != 0 }),
            ..Origin::new(lookup.loader())
        };
        let class = define(thread, bytes, origin)?;
        class.mirror(thread).set_ref(&CLASS_DATA, data.peek(thread));
        if initialise != 0 {
            loading::initialise(thread, class)?;
        } else {
            loading::link(thread, class)?;
        }
        Ok(class)
    }

    /// Null unless the boot loader has loaded a class of the package.
    fn JVM_GetSystemPackage(thread: &mut Thread, package: Ref) -> Result<Option<Handle>> {
        let package = package.string(thread)?;
        let classes = Loader::boot().visible_classes().into_iter();
        let mut classes = classes.filter(|class| class.package() == package);
        let location = classes.find_map(|class| boot_location(thread, class));
        location.map(|location| strings::new(thread, &location)).transpose()
    }

    /// Leaves out those that only generated classes, such as proxies, are in.
    fn JVM_GetSystemPackages(thread: &mut Thread) -> Result<Handle> {
        let classes = Loader::boot().visible_classes().into_iter();
        let mut packages: BTreeSet<_> =
            classes.filter(|class| boot_location(thread, class).is_some()).map(Class::package).collect();
        packages.remove("");
        arrays::collect(thread, &known::STRING, packages, strings::new)
    }
}
