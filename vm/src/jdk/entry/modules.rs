//! How `java.lang.Module` tells the VM of modules, and of what they read and export.

use crate::heap::{Handle, Obj};
use crate::jni::{Ref, exported};
use crate::loading::mirror;
use crate::model::modules::{Audience, Module};
use crate::model::{Loader, known};
use crate::runtime::strings;
use crate::threads::{Exception, Result, Thread};

fn loader_of(thread: &Thread, module: Handle) -> &'static Loader {
    Loader::of(module.get(thread).get_ref(&known::MODULE_LOADER))
}

fn defined(thread: &mut Thread, module: Ref, role: &str) -> Result<&'static Module> {
    match module.peek(thread).map(Module::of) {
        Some(Some(module)) => Ok(module),
        Some(None) => {
            Err(thread.throw(Exception::IllegalArgument, format_args!("{role} cannot be found")))
        }
        None => Err(thread.throw(Exception::NullPointer, format_args!("{role} is null"))),
    }
}

/// Why the loader cannot take a module of this name and these packages, if it cannot.
fn conflict(loader: &'static Loader, name: &str, packages: &[String]) -> Option<String> {
    if loader.modules.named(name).is_some() {
        return Some(format!("Module {name} is already defined"));
    }
    // The boot loader's first classes are loaded before `java.base` is defined.
    let loaded = if loader.is_boot() { Vec::new() } else { loader.visible_classes() };
    packages.iter().find_map(|package| {
        let place = match loader.modules.owner_of(package).and_then(|owner| owner.name.as_ref()) {
            Some(owner) => format!("another module, {owner},"),
            None if loaded
                .iter()
                .any(|class| class.loader() == loader && class.package() == package) =>
            {
                "the unnamed module".to_owned()
            }
            None => return None,
        };
        Some(format!(
            "Package {package} for module {name} is already in {place} defined to the class loader"
        ))
    })
}

fn export(thread: &mut Thread, from: Ref, package: Ref, audience: Audience) -> Result<()> {
    let module = defined(thread, from, "from_module")?;
    // An unnamed module exports everything already.
    let Some(name) = &module.name else { return Ok(()) };
    let object = from.object(thread)?;
    let package = package.string(thread)?.replace('.', "/");
    if loader_of(thread, object).modules.export(module, &package, audience) {
        return Ok(());
    }
    Err(thread.throw(
        Exception::IllegalArgument,
        format_args!("Package {package} not found in from_module {name}"),
    ))
}

exported! {
    fn JVM_DefineModule(
        thread: &mut Thread,
        module: Ref,
        is_open: u8,
        version: Ref,
        location: Ref,
        packages: Ref,
    ) -> Result<()> {
        let object = module.object(thread)?;
        let name = object.get(thread).get_ref(&known::MODULE_NAME).map(strings::to_rust);
        let name = name.ok_or_else(|| {
            thread.throw(Exception::IllegalArgument, "Module name cannot be null")
        })?;
        let packages = packages.peek(thread).into_iter().flat_map(Obj::reference_elements).flatten();
        let packages: Vec<_> =
            packages.map(|package| strings::to_rust(package).replace('.', "/")).collect();

        let loader = loader_of(thread, object);
        let is_reserved = |package: &&String| *package == "java" || package.starts_with("java/");
        if let Some(package) = packages.iter().find(is_reserved).filter(|_| !loader.is_privileged())
        {
            let loader = loader.describe(thread);
            let package = package.replace('/', ".");
            let message =
                format!("Class loader {loader} tried to define prohibited package name: {package}");
            return Err(thread.throw(Exception::IllegalArgument, message));
        }
        if let Some(conflict) = conflict(loader, &name, &packages) {
            return Err(thread.throw(Exception::IllegalState, conflict));
        }

        let is_base = loader.is_boot() && name == "java.base";
        let text = |string: Ref| string.peek(thread).map(strings::to_rust);
        let module = Module::new(name, text(version), text(location), is_open != 0);
        let define = |thread: &Thread| {
            loader.modules.define(module, packages, |module| module.bind(object.get(thread)));
        };
        if is_base {
            mirror::define_base_module(thread, define);
        } else {
            define(thread);
        }
        Ok(())
    }

    fn JVM_SetBootLoaderUnnamedModule(thread: &mut Thread, module: Ref) -> Result<()> {
        Loader::boot().modules.unnamed().bind(module.object(thread)?.get(thread));
        Ok(())
    }

    /// Null stands for all unnamed modules.
    fn JVM_AddReadsModule(thread: &mut Thread, from: Ref, to: Ref) -> Result<()> {
        let from = defined(thread, from, "from_module")?;
        let to = to.nullable(thread).map(|_| defined(thread, to, "to_module")).transpose()?;
        from.add_reads(to);
        Ok(())
    }

    fn JVM_AddModuleExports(thread: &mut Thread, from: Ref, package: Ref, to: Ref) -> Result<()> {
        let to = defined(thread, to, "to_module")?;
        export(thread, from, package, Audience::Only(to))
    }

    fn JVM_AddModuleExportsToAll(thread: &mut Thread, from: Ref, package: Ref) -> Result<()> {
        export(thread, from, package, Audience::Everyone)
    }

    fn JVM_AddModuleExportsToAllUnnamed(
        thread: &mut Thread,
        from: Ref,
        package: Ref,
    ) -> Result<()> {
        export(thread, from, package, Audience::AllUnnamed)
    }
}
