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
mod native_wrapper;
mod probes;
mod prologue;
mod throws;
mod type_checks;

use cranelift_codegen::ir::Function;

use self::graph_builder::GraphBuilder;
use self::loops::LoopLog;
use super::analysis::Scope;
use super::ir::vector::{self, Polling};
use super::ir::{if_conversion, strip_mining};
use super::lower::thread::is_poll_requested;
use crate::compiled::CompiledMethod;
use crate::compiled::scope_map::{InlinedScope, MethodKey, ScopeMap};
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
    /// The inlined scopes. The back end adds the offsets in the code at which each starts.
    pub scope_map: ScopeMap,
}

/// `None` if the body is to stay interpreted.
pub fn translate(thread: &Thread, compiled: &CompiledMethod) -> Option<(Function, Summary)> {
    let body = compiled.job.body;
    if body.is_obsolete() {
        return None;
    }
    if body.code().is_none() {
        return native_wrapper::is_possible(body).then(|| translate_native(body));
    }
    let is_watched = !compiled.is_for_loop() && are_calls_watched(body.method().class());
    if body.flow()?.len() > LARGEST_METHOD || is_watched {
        return None;
    }
    let root = Scope::root(compiled);
    let mut builder = GraphBuilder::new(thread, compiled);
    builder.translate_root(&root);
    let GraphBuilder { mut ir, prologue, loops, branches, dependencies, scopes, .. } = builder;
    prologue.emit(&mut ir, Some(&root));
    if_conversion::convert(&mut ir.function, &branches);
    let polling =
        if config().counts_ticks { Polling::Budget } else { Polling::Requests(is_poll_requested) };
    let LoopLog { mut candidates, strip_exits, .. } = loops;
    let vectorised = vector::vectorise(&mut ir, &candidates, polling);
    // Few iterations are left for the scalar loop behind a vector loop.
    candidates.retain(|candidate| !vectorised.contains(&candidate.header));
    strip_mining::mine(&mut ir, &candidates, &strip_exits, polling);
    let vector_loops = vectorised.len();
    let scope_map = ScopeMap { scopes, changes: Vec::new() };
    Some((ir.function, Summary { dependencies, vector_loops, scope_map }))
}

fn translate_native(body: &'static Body) -> (Function, Summary) {
    let scopes = vec![InlinedScope { method: MethodKey::of(body.method()), caller: None }];
    let scope_map = ScopeMap { scopes, changes: Vec::new() };
    let summary = Summary { dependencies: vec![body], vector_loops: 0, scope_map };
    (native_wrapper::translate(body), summary)
}
