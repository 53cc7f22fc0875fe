//! The front end: from bytecode to Cranelift's IR, in one pass of abstract interpretation.
//!
//! The [`GraphBuilder`] walks each body in bytecode order, and recurses into the callees that it inlines.
//! It optimises as it goes, from what the frame state knows. `bytecodes` has the walk, and most other
//! files have the rules for one family of bytecodes.

mod allocation;
mod arithmetic;
mod arrays;
mod branches;
mod bytecodes;
mod calls;
mod conditions;
mod exits;
mod fields;
mod graph_builder;
mod intrinsics;
mod loops;
mod method_handles;
mod methods;
mod probes;
mod prologue;
mod throws;
mod type_checks;

use cranelift_codegen::ir::Function;

use self::graph_builder::GraphBuilder;
use super::analysis::Scope;
use super::ir::vector::{self, Polling};
use super::lower::thread::is_poll_requested;
use crate::compiled::CompiledMethod;
use crate::compiled::scope_map::ScopeMap;
use crate::config::config;
use crate::instrument::probes::are_calls_watched;
use crate::model::Body;
use crate::threads::Thread;

/// In bytecodes. Larger methods take Cranelift too long to be worth it.
const LARGEST_METHOD: usize = 8000;

/// What went into a function.
pub struct Summary {
    /// The bodies that were compiled in, replaced by intrinsics, or assumed to have no override.
    pub dependencies: Vec<&'static Body>,
    pub vector_loops: usize,
    /// The back end fills in where they change.
    pub scope_map: ScopeMap,
}

/// `None` if the body is to stay interpreted.
pub fn translate(thread: &Thread, compiled: &CompiledMethod) -> Option<(Function, Summary)> {
    let body = compiled.job.body;
    let is_watched = !compiled.is_osr() && are_calls_watched(body.method().class());
    if body.flow()?.len() > LARGEST_METHOD || is_watched || body.is_obsolete() {
        return None;
    }
    let root = Scope::root(compiled);
    let mut builder = GraphBuilder::new(thread, compiled);
    builder.translate_root(&root);
    let GraphBuilder { mut ir, prologue, loops, dependencies, scopes, .. } = builder;
    prologue.emit(&mut ir, &root);
    let polling =
        if config().counts_ticks { Polling::Budget } else { Polling::Requests(is_poll_requested) };
    let vector_loops = vector::vectorise(&mut ir, &loops.vector_candidates, polling);
    let scope_map = ScopeMap { scopes, changes: Vec::new() };
    Some((ir.function, Summary { dependencies, vector_loops, scope_map }))
}
