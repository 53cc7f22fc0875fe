//! Everything that depends on Linux or on x86-64.

pub mod memory;
pub mod native_stack;
