//! The run-time side of compiled code: choosing what to compile, entering the result, deoptimising its
//! frames, invalidating it and freeing it. How the code is generated is `compiler`'s business.
//!
//! Code is invalidated when a tool needs a probe in it, when one of its assumptions is about to fail, or
//! when it keeps taking uncommon traps. Its frames are described in `stack::compiled`.

pub(crate) mod assumptions;
pub(crate) mod queue;
mod sampling;
mod sweep;
pub(crate) mod transitions;
pub(crate) mod unit;

pub(crate) use assumptions::{
    invalidate_for_subclass, invalidate_for_watchers, invalidate_for_write, publish_write,
};
pub(crate) use sampling::{count_calls, sample_call, sample_loop};
pub(crate) use sweep::{add_roots, sweep};
pub(crate) use unit::{Unit, invalidate};
