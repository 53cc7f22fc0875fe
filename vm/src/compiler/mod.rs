//! The compiler: from bytecode to machine code with Cranelift, on a thread of its own.
//!
//! Only `boot` names this module. The rest of the VM deals with its output, through `compiled`.

mod backend;
mod driver;
mod front;
mod leaves;
mod shortcuts;

pub(crate) use driver::submit;
