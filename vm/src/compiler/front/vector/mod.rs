//! Running many turns of a simple loop at once.
//!
//! A vector loop goes in front of a steady loop whose turn is one straight path over arrays. It runs
//! only turns that are sure to pass every check, so it has no way out but into the steady loop, which
//! does the rest, and all that throws or stops. Floating-point sums keep their order, so they are left.

mod emit;
mod plan;

use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::{Block, Value};
use plan::Plan;

use super::builder::Builder;
use crate::platform::machine_code;

/// A way round a steady loop.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub head: Block,
    /// Ends in the jump to the head.
    pub latch: Block,
    /// The condition of the poll.
    pub poll: Value,
}

impl Builder<'_> {
    /// Every block has been finished. Gives the number of vector loops.
    pub fn vectorise(&mut self) -> usize {
        if self.vector_candidates.is_empty() || !machine_code::has_vectors() {
            return 0;
        }
        let graph = ControlFlowGraph::with_function(&self.function);
        let plan = |&candidate: &Candidate| Plan::of(&self.function, &graph, candidate);
        let plans: Vec<_> = self.vector_candidates.iter().filter_map(plan).collect();
        plans.iter().for_each(|plan| emit::emit(self, plan));
        plans.len()
    }
}
