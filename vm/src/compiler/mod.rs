//! The compiler: Cranelift, on a thread of its own, for the methods and loops that samples find hot.
//!
//! Code is given up when a tool needs a probe in it, when one of its assumptions is about to fail,
//! or when it keeps meeting what the profile had not shown. Its frames are described in `stack::compiled`.

mod assumptions;
mod backend;
mod front;
mod leaves;
mod queue;
mod sampling;
mod shortcuts;
mod sweep;
mod unit;

pub(crate) use assumptions::{admit, admit_watchers, admit_write, publish_write};
pub(crate) use sampling::{count_calls, sample_call, sample_loop};
pub(crate) use sweep::{add_roots, sweep};
pub(crate) use unit::{Unit, discard};
