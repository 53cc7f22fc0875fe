//! From bytecode to Cranelift's IR, in one pass of abstract interpretation.
//!
//! Values live in registers and reach the frame only when something could look: before a call, and on
//! the way out to the interpreter. After a call they are read from the frame again, so the collector
//! never has to find a reference in a register.

mod allocation;
mod arithmetic;
mod arrays;
mod branches;
mod builder;
mod calls;
mod conditions;
mod control;
mod filters;
mod inlining;
mod intrinsics;
mod locks;
mod loops;
mod memory;
mod merge;
mod objects;
mod pending;
mod recall;
mod scope;
mod state;
mod throws;
mod type_tests;
mod vector;

use builder::Builder;
use cranelift_codegen::ir::Function;

use crate::compiled::Unit;
use crate::compiled::queue::Job;
use crate::instrument::probes;
use crate::model::Body;
use crate::threads::Thread;

/// Larger methods take Cranelift too long to be worth it.
const LARGEST_METHOD: usize = 8000;

/// What went into a function.
pub struct Contents {
    pub bodies: Vec<&'static Body>,
    pub vector_loops: usize,
}

/// `None` if the body is to stay interpreted.
pub fn build(thread: &Thread, unit: &'static Unit, job: Job) -> Option<(Function, Contents)> {
    let body = job.body;
    let class = body.method().class();
    let is_watched = job.entry.is_none() && probes::are_calls_watched(class);
    if body.flow()?.len() > LARGEST_METHOD || is_watched || body.is_obsolete() {
        return None;
    }
    let mut builder = Builder::new(thread, unit, body);
    builder.translate_root(body, job.entry);
    Some(builder.finish(job.entry.is_some()))
}
