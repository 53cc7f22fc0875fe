//! Events: their kinds, which are enabled, and how they reach an agent's callbacks.

pub mod allocations;
mod class_files;
mod control;
pub mod courier;
mod kind;
mod relay;

pub use class_files::{in_transformation_order, transform};
pub use control::{Control, Subject};
pub use kind::Kind;
pub use relay::{Argument, Relay};
