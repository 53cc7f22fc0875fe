//! Everything that depends on Linux or on x86-64.

pub mod c_call;
pub mod clock;
pub mod copy;
pub mod crash;
pub mod exit;
pub mod foreign;
pub mod guard;
pub mod intercept;
pub mod interrupt;
pub mod library;
pub mod machine_code;
pub mod memory;
pub mod native_stack;
pub mod os_thread;
mod printf;
pub mod signals;
pub mod unwind;
pub mod variadic;
