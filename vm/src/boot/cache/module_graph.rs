//! Saving the VM's copy of the module graph, which the JDK does not tell it of when it finds its own in the cache.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::objects::{ObjectIndex, Restored, Saver};
use crate::model::loader::all_loaders;
use crate::model::modules::{Audience, Module};
use crate::model::{Loader, known};
use crate::threads::Thread;

/// The named modules, which refer to each other by their indices here.
#[derive(Serialize, Deserialize)]
pub struct ModuleGraph<'a>(#[serde(borrow)] Vec<SavedModule<'a>>);

#[derive(Serialize, Deserialize)]
struct SavedModule<'a> {
    object: ObjectIndex,
    name: String,
    version: Option<String>,
    location: Option<String>,
    is_open: bool,
    reads: Vec<usize>,
    #[serde(borrow)]
    packages: Vec<SavedPackage<'a>>,
}

#[derive(Serialize, Deserialize)]
struct SavedPackage<'a> {
    #[serde(borrow)]
    name: Cow<'a, str>,
    /// `None` stands for everyone.
    exported_to: Vec<Option<usize>>,
}

impl ModuleGraph<'_> {
    /// `None` if an edge leads to an unnamed module, as none does without options.
    pub fn save<'t>(thread: &'t Thread, saver: &mut Saver<'t>) -> Option<Self> {
        let of_loader = |loader: &'static Loader| {
            loader.modules.named.read().clone().into_iter().map(move |module| (loader, module))
        };
        let modules: Vec<_> = all_loaders().into_iter().flat_map(of_loader).collect();
        let index_of = |wanted: &Module| modules.iter().position(|&(_, module)| module == wanted);
        let save_audience = |audience| match audience {
            Audience::Everyone => Some(None),
            Audience::Only(module) => index_of(module).map(Some),
            Audience::AllUnnamed => None,
        };
        let save_package = |(name, audiences): (String, Vec<Audience>)| {
            let exported_to = audiences.into_iter().map(save_audience).collect::<Option<_>>()?;
            Some(SavedPackage { name: name.into(), exported_to })
        };
        let save_module = |&(loader, module): &(&Loader, &Module)| {
            let packages = loader.modules.packages_of(module);
            Some(SavedModule {
                object: saver.add(module.object(thread)?),
                name: module.name.clone()?,
                version: module.version.clone(),
                location: module.location.clone(),
                is_open: module.is_open,
                reads: module
                    .added_reads()
                    .into_iter()
                    .map(|it| index_of(it?))
                    .collect::<Option<_>>()?,
                packages: packages.into_iter().map(save_package).collect::<Option<_>>()?,
            })
        };
        modules.iter().map(save_module).collect::<Option<_>>().map(Self)
    }

    pub fn restore(&self, thread: &Thread, objects: &Restored) {
        let define = |saved: &SavedModule| {
            let object = objects.get(thread, saved.object);
            let namespace = &Loader::of(object.get_ref(&known::MODULE_LOADER)).modules;
            let SavedModule { name, version, location, is_open, .. } = saved;
            let module = Module::new(name.clone(), version.clone(), location.clone(), *is_open);
            let packages = saved.packages.iter().map(|package| package.name.to_string()).collect();
            (namespace, namespace.define(module, packages, |module| module.bind(object)))
        };
        let defined: Vec<_> = self.0.iter().map(define).collect();
        let module_at = |index: usize| defined[index].1;
        for (saved, &(namespace, module)) in self.0.iter().zip(&defined) {
            for &other in &saved.reads {
                module.add_reads(Some(module_at(other)));
            }
            for package in &saved.packages {
                for to in &package.exported_to {
                    let audience = to.map(module_at).map_or(Audience::Everyone, Audience::Only);
                    namespace.export(module, &package.name, audience);
                }
            }
        }
    }
}
