//! Cranelift's IR: emitting it, typed calls to Rust, if-conversion, strip mining and loop vectorisation.
//! Nothing here knows of Java.

mod calls;
mod emitter;
pub mod if_conversion;
mod inspect;
pub mod late;
pub mod strip_mining;
mod switch;
pub mod target;
pub mod vector;

pub use calls::{CFunction, CType, Signature};
pub use emitter::{Emitter, Region, WORD};
