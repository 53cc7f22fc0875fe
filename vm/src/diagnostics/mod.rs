//! Reports about a running or dying VM: thread dumps and the fatal report.
//!
//! Neither runs Java code, so they work on a program that is suspended or deadlocked.

mod crash_stop;
mod fatal_report;
mod thread_dump;

pub(crate) use fatal_report::{die, install_crash_handler, late_for_safepoint};
pub use thread_dump::{DumpDetail, intercept_dump_signal};
pub(crate) use thread_dump::{answer_dump_signal, thread_dump};
