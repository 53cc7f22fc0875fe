//! The engine: the executable that a recording carries, and that replays it.
//!
//! It comes out of a file that anyone may have made, so it is confined before its first instruction runs.
//! `system_calls` decides what it can do, and `readable` what it can read.

mod image;
mod invocation;
mod process;
mod readable;
mod relay;
mod system_calls;

pub use image::{Image, Sealed};
pub use invocation::{ARGUMENT, Invocation};
pub use process::run;
