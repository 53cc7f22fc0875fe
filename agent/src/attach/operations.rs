//! The operations that a request can name.

use std::fs::File;
use std::io::Write;

use fathom_vm::tool::{Thread, inspect, monitoring};

use super::error::{Error, Result};
use super::wire::{Arguments, Request};
use super::{agents, debugging, diagnostics, heap, properties};

type Operation = fn(&mut Thread, &Arguments) -> Result<String>;

const OPERATIONS: &[(&str, Operation)] = &[
    ("agentProperties", |thread, _| Ok(agent_properties(thread))),
    ("dumpheap", dump_heap),
    ("inspectheap", inspect_heap),
    ("jcmd", |thread, [line, ..]| diagnostics::run(thread, line)),
    ("load", agents::load),
    ("printflag", |_, [name, ..]| {
        monitoring::flag(name).map(|option| option + "\n").ok_or_else(|| Error::Flag(name.clone()))
    }),
    ("properties", |thread, _| Ok(properties::store(inspect::system_properties(thread)))),
    ("setflag", |_, [name, value, _]| {
        Ok(monitoring::set_flag(name, value).map(|()| String::new())?)
    }),
    ("threaddump", |thread, [options, ..]| {
        diagnostics::run(thread, &format!("Thread.print {options}"))
    }),
];

pub fn perform(thread: &mut Thread, request: &Request) -> Result<String> {
    let found = OPERATIONS.iter().find(|(name, _)| *name == request.operation);
    let (_, operation) = found.ok_or_else(|| Error::Operation(request.operation.clone()))?;
    operation(thread, &request.arguments)
}

/// `jmap -dump`.
fn dump_heap(thread: &mut Thread, [file, scope, level]: &Arguments) -> Result<String> {
    let [file, level_option] = [format!("filename={file}"), format!("-gz={level}")];
    let level = (!level.is_empty()).then_some(level_option.as_str());
    let words: Vec<_> = [Some(&*file), all_if(scope), level].into_iter().flatten().collect();
    heap::dump(thread, &words)
}

/// `jmap -histo`.
fn inspect_heap(thread: &mut Thread, [scope, file, _threads]: &Arguments) -> Result<String> {
    let histogram = heap::histogram(thread, all_if(scope).as_slice())?;
    if file.is_empty() {
        return Ok(histogram);
    }
    let written = thread.blocking(|| File::create_new(file)?.write_all(histogram.as_bytes()));
    written.map_err(|error| Error::File(file.clone(), error))?;
    Ok(format!("Heap inspection file created: {file}\n"))
}

fn all_if(scope: &str) -> Option<&str> {
    (scope == "-all").then_some(scope)
}

fn agent_properties(thread: &mut Thread) -> String {
    let listener = debugging::address()
        .map(|address| ("sun.jdwp.listenerAddress".to_owned(), format!("dt_socket:{address}")));
    properties::store(inspect::published_properties(thread).into_iter().chain(listener))
}
