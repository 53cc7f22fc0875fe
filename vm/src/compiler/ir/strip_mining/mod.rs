//! Strip mining of counted loops, on the finished IR. It removes their range checks and their polls.
//!
//! Before the loop, it works out how far the counter can rise with every such check sure to pass, and no further than one
//! strip. One comparison at the top of the loop then stands for them all. When it fails, the loop is left by its *strip
//! exit*, whose target must poll, and run the next iteration with all its checks.

mod apply;
mod plan;
#[cfg(test)]
mod tests;

use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::{Block, Inst, types};

use self::apply::always_take;
use self::plan::Loop;
use super::Emitter;
use super::vector::{Candidate, Polling};

/// A branch at the top of a loop, which is never taken until the loop has been strip-mined.
#[derive(Clone, Copy)]
pub struct StripExit {
    header: Block,
    branch: Inst,
}

impl StripExit {
    /// Ends the current block, which is the loop's header, and goes on in a new one.
    pub fn emit(ir: &mut Emitter, target: Block) -> Self {
        let header = ir.block();
        let never = ir.int(types::I8, 0);
        ir.branch_if(never, target);
        let branch = ir.function.layout.last_inst(header).expect("the block has just been ended");
        Self { header, branch }
    }
}

/// Strip-mines the loops of `candidates` that have a strip exit, and removes the other strip exits.
/// Every block must be finished.
pub fn mine(ir: &mut Emitter, candidates: &[Candidate], exits: &[StripExit], polling: Polling) {
    if exits.is_empty() {
        return;
    }
    let graph = ControlFlowGraph::with_function(&ir.function);
    let dominators = DominatorTree::with_function(&ir.function, &graph);
    let plan = |exit: &StripExit| {
        let &candidate = candidates.iter().find(|each| each.header == exit.header)?;
        Loop::of(&ir.function, &graph, candidate).plan(&graph, &dominators, polling)
    };
    let plans: Vec<_> = exits.iter().map(plan).collect();
    for (exit, plan) in exits.iter().zip(&plans) {
        match plan {
            Some(plan) => plan.apply(ir, exit.branch),
            None => always_take(&mut ir.function, exit.branch, 1),
        }
    }
}
