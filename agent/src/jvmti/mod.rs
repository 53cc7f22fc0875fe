//! The JVM Tool Interface, binary-compatible with the JDK's `jvmti.h`.
//!
//! Each environment is a `fathom_vm::tool::Tool` of its own. `table` lists the `functions`, `entry` is
//! the one way in from C, `events` the one way out, and `c` holds what may be done with C's memory.
//!
//! An environment's lock on its subscriptions is the outermost, and its holder may stop the world. The
//! other locks are brief, and none is held across a safepoint.

#[allow(unsafe_code, reason = "it reads and writes C's memory")]
mod c;
mod capabilities;
mod context;
mod enabled_events;
#[allow(unsafe_code, reason = "it turns Rust functions into C's")]
mod entry;
mod environment;
mod error;
mod event_kind;
mod events;
mod functions;
#[allow(unsafe_code, reason = "it loads agents, and vouches for them to the VM")]
mod host;
mod ids;
mod phase;
mod suspend_all;
mod table;
mod tags;

pub use host::{Agent, enable};
pub(crate) use host::{LoadError, attach};
