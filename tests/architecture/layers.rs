//! The VM's layers. A folder may use those of its own layer and of the layers below.

use std::collections::HashMap;

use crate::source::Source;

/// Lowest first.
const LAYERS: [&[&str]; 7] = [
    &["platform", "image", "config", "logging"],
    &["model", "code"],
    &["threads", "stack", "heap", "replay"],
    &["interpreter", "loading", "jni", "instrument", "compiled", "runtime"],
    &["compiler", "jdk"],
    &["tool", "diagnostics"],
    &["boot"],
];

/// The fixture of unit tests, which starts a VM. It exists only in test builds.
const FIXTURE: &str = "testing";

fn layer_of(folder: &str) -> Option<usize> {
    LAYERS.iter().position(|folders| folders.contains(&folder))
}

fn layered(sources: &[Source]) -> impl Iterator<Item = (usize, &Source)> {
    sources.iter().filter_map(|source| {
        let folder = source.module.first().filter(|folder| *folder != FIXTURE)?;
        let layer = layer_of(folder).unwrap_or_else(|| panic!("`{folder}` is in no layer"));
        Some((layer, source))
    })
}

fn upward_imports(sources: &[Source]) -> Vec<String> {
    let mut faults = Vec::new();
    for (layer, source) in layered(sources) {
        for path in source.paths() {
            let is_allowed = match path.first().map_or("", String::as_str) {
                FIXTURE | "error_line" => true,
                "compiler" => ["compiler", "boot"].contains(&source.module[0].as_str()),
                // What `lib.rs` exports is in no layer, and must be named by its own folder.
                folder => layer_of(folder).is_some_and(|used| used <= layer),
            };
            if !is_allowed {
                faults.push(format!("{} uses {}", source.file, path.join("::")));
            }
        }
    }
    faults
}

/// A layer may add methods to the types of a lower one, and calling those needs no import.
fn upward_calls(sources: &[Source]) -> Vec<String> {
    let lowest_with = |names: fn(&Source) -> Vec<String>| {
        let mut lowest = HashMap::new();
        for (layer, source) in layered(sources) {
            for name in names(source) {
                lowest.entry(name).and_modify(|seen| *seen = layer.min(*seen)).or_insert(layer);
            }
        }
        lowest
    };
    let type_layers = lowest_with(Source::types);
    let function_layers = lowest_with(Source::functions);
    let mut added = HashMap::new();
    for (layer, source) in layered(sources) {
        for (owner, name) in source.inherent_methods() {
            let is_foreign = !source.types().contains(&owner)
                && type_layers.get(&owner).is_some_and(|&home| home < layer);
            if is_foreign {
                added.insert(name, &source.file);
            }
        }
    }
    let mut faults = Vec::new();
    for (layer, source) in layered(sources) {
        for name in source.calls() {
            if let Some(file) = added.get(&name).filter(|_| function_layers[&name] > layer) {
                faults.push(format!("{} calls `{name}` of {file}", source.file));
            }
        }
    }
    faults
}

#[test]
fn no_layer_of_the_vm_uses_one_above_it() {
    let sources = Source::all_of("vm");
    assert_eq!(upward_imports(&sources), [""; 0]);
    assert_eq!(upward_calls(&sources), [""; 0]);
}

#[test]
fn an_upward_import_is_found_however_it_is_written() {
    for (file, text) in [
        ("heap/young.rs", "use crate::tool::Hook;"),
        ("heap/young.rs", "use crate::{model::Class, tool::{self, Hook}};"),
        ("heap/young.rs", "fn f() { let _: crate::tool::Key = g(); }"),
        ("heap/young.rs", "use super::super::tool;"),
        ("heap/young.rs", "mod inner { use super::super::super::tool; }"),
        ("heap/young.rs", "macro_rules! m { () => { $crate::tool::halt() } }"),
        ("heap/young.rs", "use crate::Vm;"),
        ("heap/mod.rs", "use super::tool;"),
        ("tool/invoke.rs", "use crate::compiler::submit;"),
    ] {
        assert_ne!(upward_imports(&[Source::parse(file, text)]), [""; 0], "{text}");
    }
    let sound = "//! See `crate::tool`.\nuse crate::{model, stack::Walk}; use super::Obj;";
    assert_eq!(upward_imports(&[Source::parse("heap/young.rs", sound)]), [""; 0]);
}

#[test]
fn a_call_of_a_method_that_a_higher_layer_adds_is_found() {
    let sources = [
        Source::parse("model/pool.rs", "pub struct Pool;"),
        Source::parse("loading/constants.rs", "impl Pool { pub fn resolve(&self) {} }"),
        Source::parse("heap/full.rs", "fn f(pool: &Pool) { pool.resolve() }"),
        Source::parse("jdk/foreign.rs", "fn f(pool: &Pool) { pool.resolve() }"),
    ];
    assert_eq!(upward_calls(&sources), ["heap/full.rs calls `resolve` of loading/constants.rs"]);
}
