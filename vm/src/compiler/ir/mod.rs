//! Cranelift's IR: emitting it, typed calls to Rust, and loop vectorisation. Nothing here knows of Java.

mod calls;
mod emitter;
pub mod late;
mod switch;
pub mod target;
pub mod vector;

pub use calls::{CFunction, CType, Signature};
pub use emitter::{Emitter, Region, WORD};
