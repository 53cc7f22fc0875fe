//! Fathom's debugging agents. They see the VM only through `fathom_vm::tool`.

#![deny(unsafe_code)]
#![warn(missing_docs)]

pub mod attach;
pub mod jdwp;
pub mod jvmti;
mod metadata;
pub mod profiler;
