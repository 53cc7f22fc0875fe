//! Fathom's debugging agents. They see the VM only through `fathom_vm::tool`.

#![deny(unsafe_code)]

pub mod attach;
pub mod jdwp;
#[allow(unsafe_code, reason = "its clients are written in C")]
pub mod jvmti;
