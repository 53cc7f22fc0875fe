//! What the tests share. Every wait has a time-out, and no child outlives its test.

mod compile;
mod debug;
pub mod generated;
pub mod generated_loops;
mod jdb;
mod program;
mod run;

use std::time::Duration;

pub use compile::c_library;
pub use debug::{SessionExt, listening_port};
pub use jdb::Jdb;
pub use program::Program;
pub use run::{FATHOM, JDK, JDK_FEATURE, Run, jdk_tool, run, vm};

/// Long enough for a busy machine: it is reached only by a test that would otherwise hang.
pub const TIMEOUT: Duration = Duration::from_secs(120);
