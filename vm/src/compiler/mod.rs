//! The compiler: Cranelift, on a thread of its own, for the methods and loops that samples find hot.
//!
//! Compiled code assumes nothing about which classes are loaded, so only a tool or a bytecode that had
//! never run can make it obsolete. Its frames are described in `stack::compiled`.

mod backend;
mod front;
mod leaves;
mod queue;
mod sampling;
mod unit;

pub(crate) use sampling::{count_calls, sample_call, sample_loop};
pub(crate) use unit::{Unit, discard};
