//! Event requests and their modifiers.
//!
//! A request becomes one [`Interest`](fathom_vm::tool::Interest), as narrow as its modifiers allow,
//! under a key that is its id. The thread that hits it applies the remaining modifiers.

pub mod condition;
mod filter;
mod pattern;
mod step;
mod table;
mod wanted;

pub use filter::Occurrence;
pub use pattern::Pattern;
pub use table::{Request, Requests, SavedRequests};
