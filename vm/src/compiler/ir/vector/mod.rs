//! Loop vectorisation, on the finished IR.
//!
//! A vector loop is put in front of a scalar loop whose body is one straight path over arrays. It runs
//! only the iterations that are sure to pass every check, so its one exit leads into the scalar loop. That
//! runs the rest, and does all throwing and stopping. Floating-point sums must keep their order, and so
//! are not vectorised.

mod emit;
mod plan;
#[cfg(test)]
pub(super) mod tests;

use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::{Block, Value};

use self::plan::Plan;
use super::{Emitter, target};

/// A back edge of a scalar loop.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub header: Block,
    /// Ends in the jump to the header.
    pub latch: Block,
    /// The condition of the loop's safepoint poll.
    pub poll: Value,
}

/// What the polls of the scalar loops test.
#[derive(Clone, Copy)]
pub enum Polling {
    /// The thread's requests. This emits the condition.
    Requests(fn(&mut Emitter) -> Value),
    /// The header's last parameter, which each iteration counts down and which must not fall below zero.
    Budget,
}

/// Returns the headers of the loops that were vectorised. Every block must be finished.
pub fn vectorise(ir: &mut Emitter, candidates: &[Candidate], polling: Polling) -> Vec<Block> {
    if candidates.is_empty() || !target::has_vectors() {
        return Vec::new();
    }
    let graph = ControlFlowGraph::with_function(&ir.function);
    let plan = |&candidate: &Candidate| Plan::of(&ir.function, &graph, candidate, polling);
    let plans: Vec<_> = candidates.iter().filter_map(plan).collect();
    plans.iter().for_each(|plan| emit::emit(ir, plan, polling));
    plans.iter().map(|plan| plan.header).collect()
}
