//! The JVM Tool Interface, binary-compatible with the JDK's `jvmti.h`.
//!
//! Each environment is a `fathom_vm::tool::Tool` of its own. `table` lists the functions, `entry` is
//! the one way in from C, `events` the one way out, and `c` holds what may be done with C's memory.

mod c;
mod capabilities;
mod entry;
mod environment;
mod error;
mod events;
mod functions;
mod host;
mod ids;
mod table;
mod tags;

pub use host::{Agent, LoadError, attach, enable};
