//! Fathom's debugging agents. They see the VM only through `fathom_vm::tool`.

#![deny(unsafe_code)]

pub mod attach;
pub mod jdwp;
#[allow(unsafe_code, reason = "its clients are written in C")]
pub mod jvmti;

use std::sync::Arc;

use fathom_vm::tool::{Hook, Tool};

/// A tool for one of this crate's hooks, under which dead classes go on being freed.
#[allow(unsafe_code, reason = "the promise is about the whole crate")]
fn new_tool(hook: Arc<dyn Hook>) -> Tool {
    // SAFETY: debuggers and agents are given only ids. Each command or function keeps the classes
    // that it looks up until it ends, and an event request retains those that it names.
    unsafe { Tool::with_unloading(hook) }
}
