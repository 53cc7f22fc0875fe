//! The machinery under `tool`: probes, events, steps and stops, and the calls to native agents.
//!
//! The interpreter, class loading and JNI raise events here. Each costs one load while no tool wants it.
//! Threads and handles are the VM's own types here; `tool` wraps them before a tool sees them.
//!
//! Locks nest in this order: a tool's watches, the registry's watches, its breakpoint sites. None is
//! held across a safepoint or a call of a [`Listener`], though class filters run under the second.

#![forbid(unsafe_code)]

pub(crate) mod agents;
pub(crate) mod allocations;
mod condition;
pub(crate) mod element_watch;
mod error;
mod event;
mod filter;
mod interest;
pub(crate) mod machine_code;
pub(crate) mod probes;
pub(crate) mod raise;
pub(crate) mod registry;
pub(crate) mod step;
pub(crate) mod stop;
mod subscriber;
pub(crate) mod thread_state;
pub(crate) mod trace;
pub(crate) mod visible_frames;

pub use condition::{Condition, Term};
pub use error::{Error, Result};
pub use event::{Event, Listener, Notice};
pub use filter::EventFilter;
pub use interest::{ClassFilter, Interest, Key, Scope, StepDepth, StepSize};
pub use stop::{MAX_INVOKE_LEVELS, Stop};
pub use subscriber::Subscriber;
