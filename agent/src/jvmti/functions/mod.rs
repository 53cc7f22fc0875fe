//! The bodies of JVMTI's functions, by subject. `table` says which is which.

pub mod classes;
pub mod events;
pub mod general;
pub mod heap;
pub mod locals;
pub mod members;
pub mod modules;
pub mod monitors;
pub mod old_heap;
pub mod raw_monitors;
pub mod stacks;
pub mod suspension;
pub mod system;
pub mod threads;
mod walk;
