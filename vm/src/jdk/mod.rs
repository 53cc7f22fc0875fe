//! What the JDK asks of a VM: the `JVM_*` functions that its libraries call, and the native methods
//! that are the VM's own.

mod builtins;
mod daemon;
pub(crate) mod entry;
pub(crate) mod foreign;
pub(crate) mod management;
mod reflective_calls;
pub(crate) mod upcalls;

pub(crate) use builtins::builtin;
