//! The VM's interface to Linux and x86-64. The compiler also depends on the processor, in `compiler::ir::target` and
//! for the ordering of `Unsafe`'s accesses.

pub mod c_call;
pub mod checkpoint;
pub mod child;
pub mod clock;
pub mod code_space;
pub mod control_group;
pub mod copy;
pub mod crash;
pub mod exit_hooks;
pub mod fixed_vec;
pub mod foreign;
pub mod guard;
pub mod intercept;
pub mod interrupt;
pub mod library;
pub mod locale;
pub mod low;
pub mod machine_code;
pub mod memory;
pub mod output;
mod printf;
pub mod registers;
pub mod report_file;
pub mod resources;
pub mod shared_slice;
pub mod signals;
pub mod stdio;
pub mod symbols;
pub mod sys;
pub mod thread_end;
pub mod thread_signals;
pub mod unwind;
pub mod variadic;
