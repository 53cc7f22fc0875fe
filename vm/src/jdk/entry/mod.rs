//! The `JVM_*` functions that the JDK's native libraries import from `libjvm.so`.
//!
//! Their signatures are not in any installed header; each follows from the native method that it
//! serves. The JDK's Java code has checked most arguments before they arrive here.

mod absent;
mod access_control;
mod arrays;
mod assertions;
mod callers;
mod classes;
mod constant_pool;
mod libraries;
mod live_frames;
mod loading;
mod members;
mod modules;
mod nesting;
mod objects;
mod sharing;
mod signals;
mod stack_traces;
mod stack_walker;
mod system;
mod threads;
mod virtual_threads;

pub(crate) use arrays::{arraycopy, new_array};
pub(crate) use callers::{caller_among, caller_class};
pub(crate) use objects::clone;
pub(crate) use signals::start_signal_dispatcher;
pub(crate) use stack_traces::{stack_locations, stack_trace};
