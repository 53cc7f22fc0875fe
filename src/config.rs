//! Turns the launcher's options into the VM's settings.

use std::env;
use std::path::PathBuf;

use crate::launcher::{Agent, AssertionScope, Options, bytes_of, text_of};
use fathom_vm::{Assertions, Config, Execution, Schedule};

pub fn of(options: &Options) -> Config {
    let path = |word: &str| PathBuf::from(bytes_of(word));
    let paths = |entries: &[String]| entries.iter().map(|entry| path(entry)).collect();
    let flags = &options.flags;
    let defaults = Config::default();
    Config {
        properties: options
            .properties
            .iter()
            .map(|(name, value)| (text_of(name), text_of(value)))
            .collect(),
        arguments: texts_of(&options.vm_arguments),
        boot_class_path: paths(&options.boot_class_path),
        patches: options
            .patches
            .iter()
            .map(|(module, entries)| (text_of(module), paths(entries)))
            .collect(),
        assertions: assertions(options),
        max_heap: options.max_heap.map(|size| size as usize),
        initial_heap: options.initial_heap.map_or(defaults.initial_heap, |size| size as usize),
        stack_size: options.stack_size.map_or(defaults.stack_size, |size| size as usize),
        collect_every: flags.collect_every,
        verify: options.verify,
        enable_preview: options.enable_preview,
        reduce_signals: options.reduce_signals,
        logs: options.logs.clone(),
        starts_management_agent: options.starts_management_agent,
        verify_depth: flags.verify_depth,
        print_depth_checks: flags.print_depth_checks,
        execution: match (options.interpret_only, flags.compile_everything) {
            (true, _) => Execution::Interpreted,
            (false, true) => Execution::Eager,
            (false, false) => Execution::Mixed,
        },
        deoptimise_every: flags.deoptimise_every,
        print_compilation: flags.print_compilation,
        print_ticks: flags.print_ticks,
        perf_map: flags.perf_map,
        counts_ticks: false,
        travels: false,
        schedule: flags.schedule_seed.map(|seed| Schedule { seed, ..Schedule::default() }),
        inject_depth_fault: flags.inject_depth_fault,
        inject_divergence: flags.inject_divergence,
        miscount_at: flags.miscount_at,
        check_jni: options.check_jni,
        print_stack_usage: flags.print_stack_usage,
        safepoint_timeout: flags.safepoint_timeout,
        error_file: flags.error_file.as_deref().map(path),
        cache_folder: cache_folder(options),
        tuning: options.tuning.clone(),
    }
}

/// By the XDG Base Directory Specification. An agent other than the debugger's may change the classes that are cached.
fn cache_folder(options: &Options) -> Option<PathBuf> {
    if options.skips_cache || options.agents.iter().any(|agent| !matches!(agent, Agent::Jdwp(_))) {
        return None;
    }
    let absolute = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let caches = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))?;
    Some(caches.join("fathom"))
}

fn assertions(options: &Options) -> Assertions {
    let mut assertions = Assertions { system: options.system_assertions, ..Assertions::default() };
    for directive in &options.assertions {
        match &directive.scope {
            AssertionScope::All => assertions.by_default = directive.enable,
            AssertionScope::Package(name) => {
                assertions.packages.push((text_of(name), directive.enable))
            }
            AssertionScope::Class(name) => {
                assertions.classes.push((text_of(name), directive.enable))
            }
        }
    }
    assertions
}

pub fn texts_of(words: &[String]) -> Vec<String> {
    words.iter().map(|word| text_of(word)).collect()
}
