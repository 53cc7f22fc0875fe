//! Reports about a running or dying VM: thread dumps, heap dumps, samples of stacks and the fatal report.
//!
//! None runs Java code, so they work on a program that is suspended or deadlocked.

mod crash_stop;
mod fatal_report;
pub(crate) mod heap;
pub(crate) mod out_of_memory;
mod sampler;
mod thread_dump;

pub(crate) use fatal_report::{die, install_crash_handler, late_for_safepoint};
pub use sampler::Sampler;
pub use thread_dump::{DumpDetail, intercept_dump_signal};
pub(crate) use thread_dump::{answer_dump_signal, thread_dump};
