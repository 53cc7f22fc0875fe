//! Event requests, and the events that answer them.
//!
//! A request becomes one [`Interest`](fathom_vm::tool::Interest), as narrow as its modifiers allow,
//! under a key that is its id. A thread that hits it applies the modifiers, suspends what the
//! policy asks for and sends the set, all by itself.

pub mod condition;
mod filter;
mod pattern;
mod report;
mod requests;
mod step;
mod translate;
mod unloads;

pub use report::{Reporter, report_exception, report_start, watch_own};
pub use requests::Requests;
pub use unloads::Unloads;
