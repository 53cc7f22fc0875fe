//! What the tests share. Every wait has a time-out, no child outlives its test, and the way
//! in which each child ends must be checked.

mod compile;
mod debug;
mod debuggee;
mod editor;
pub mod generated;
pub mod generated_loops;
mod hprof;
mod jdb;
mod jvms;
mod process;
mod program;
mod recording;
mod target;

use std::time::Duration;

pub use compile::{c_library, c_program};
pub use debug::{SessionExt, listening_port};
pub use debuggee::Debuggee;
pub use editor::Editor;
pub use hprof::HeapDump;
pub use jdb::Jdb;
pub use jvms::{FATHOM, JDK, JDK_FEATURE, jdk_tool, vm};
pub use process::{Ended, Run, Running, run, spawn};
pub use program::Program;
pub use recording::Recording;
pub use target::{Target, expect_in_order};

pub const SIGTERM: i32 = 15;

/// Long enough for a busy machine: it is reached only by a test that would otherwise hang.
pub const TIMEOUT: Duration = Duration::from_secs(120);
