//! What the front end finds out, or decides, without emitting anything.

pub mod branches;
pub mod constants;
pub mod handlers;
pub mod inlining;
pub mod loops;
pub mod resolved;
mod scope;

pub use scope::Scope;
