//! This crate's promise that lets the VM free the metadata of unloaded classes under it.

use fathom_vm::tool::MetadataAccess;

#[allow(unsafe_code, reason = "the promise is about the whole crate")]
// SAFETY: debuggers and agents are given only ids. Each command or function keeps the classes that it
// looks up until it ends, and an event request retains those that it names.
pub const ACCESS: MetadataAccess = unsafe { MetadataAccess::while_loaded() };
