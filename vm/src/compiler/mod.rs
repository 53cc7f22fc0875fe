//! The JIT compiler: from bytecode to machine code with Cranelift, on a thread of its own.
//!
//! Only `boot` names this module. The rest of the VM deals with its output, through `compiled`.
//! Each part uses only those that are listed after it:
//!
//! - `driver` runs a compilation, and `backend` turns its IR into machine code.
//! - `frontend` translates bytecode to IR. It has the table of intrinsics.
//! - `analysis` makes the decisions that emit nothing: inlining, branches, loops, handlers, constant folding.
//! - `state` models the frames: their slots, value numbering and virtual objects.
//! - `lower` has the IR sequences for the JVM's operations.
//! - `helpers` and `stubs` are the Rust functions that compiled code calls without a safepoint.
//! - `ir` emits Cranelift IR, and has the passes over it. It knows nothing of Java.

mod analysis;
mod backend;
mod driver;
mod frontend;
mod helpers;
mod ir;
mod lower;
mod state;
mod stubs;

pub(crate) use driver::submit;
