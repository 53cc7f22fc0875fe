//! Fathom's debugging agents. They see the VM only through `fathom_vm::tool`.

#![forbid(unsafe_code)]

pub mod attach;
pub mod jdwp;
