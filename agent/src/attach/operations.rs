//! The operations that a request can name.

use fathom_vm::tool::{Thread, inspect};

use super::error::{Error, Result};
use super::wire::{Arguments, Request};
use super::{agents, debugging, diagnostics, properties};

type Operation = fn(&mut Thread, &Arguments) -> Result<String>;

const OPERATIONS: &[(&str, Operation)] = &[
    ("agentProperties", |_, _| Ok(agent_properties())),
    ("jcmd", |thread, [line, ..]| diagnostics::run(thread, line)),
    ("load", agents::load),
    ("properties", |thread, _| Ok(properties::store(inspect::system_properties(thread)))),
    ("threaddump", |thread, [options, ..]| {
        diagnostics::run(thread, &format!("Thread.print {options}"))
    }),
];

pub fn perform(thread: &mut Thread, request: &Request) -> Result<String> {
    let found = OPERATIONS.iter().find(|(name, _)| *name == request.operation);
    let (_, operation) = found.ok_or_else(|| Error::Operation(request.operation.clone()))?;
    operation(thread, &request.arguments)
}

fn agent_properties() -> String {
    let listener = debugging::address()
        .map(|address| ("sun.jdwp.listenerAddress", format!("dt_socket:{address}")));
    properties::store(inspect::agent_properties().into_iter().chain(listener))
}
