//! How the VM's events reach an agent's callbacks.

pub mod allocations;
mod callbacks;
mod class_files;
pub mod deferred;
mod hook;
mod subscription;

pub use callbacks::Argument;
pub use class_files::{in_transformation_order, transform};
pub use hook::EventHook;
pub use subscription::Subject;
