//! The run-time side of compiled code: choosing what to compile, entering the result, deoptimising its
//! frames, invalidating it and freeing it. Generating the code is the job of `compiler`.
//!
//! Code is invalidated when a tool needs a probe in it or one of its assumptions is about to fail, and
//! recompiled when it keeps taking uncommon traps. Its frames are described in `stack::compiled`.

pub(crate) mod cache;
pub(crate) mod deoptimisation;
pub(crate) mod exceptions;
pub(crate) mod invalidation;
mod method;
pub(crate) mod native_wrapper;
pub(crate) mod queue;
mod sampling;
pub(crate) mod scope_map;
mod sweep;
pub(crate) mod transitions;
pub(crate) mod vm_calls;

pub(crate) use invalidation::{
    invalidate, invalidate_all, invalidate_for_subclass, invalidate_for_watchers,
    invalidate_for_write, publish_write,
};
pub(crate) use method::CompiledMethod;
pub(crate) use sampling::{count_calls, sample_call};
pub(crate) use sweep::{add_roots, sweep};
