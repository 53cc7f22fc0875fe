//! Everything that depends on Linux or on x86-64.

pub mod c_call;
pub mod clock;
pub mod control_group;
pub mod copy;
pub mod crash;
pub mod exit;
mod fixed_vec;
pub mod float_mode;
pub mod foreign;
pub mod guard;
pub mod intercept;
pub mod interrupt;
pub mod library;
pub mod limits;
pub mod locale;
pub mod machine_code;
pub mod memory;
pub mod native_stack;
pub mod os_thread;
mod printf;
pub mod report_file;
pub mod signals;
pub mod symbols;
pub mod thread_end;
pub mod thread_signals;
pub mod unwind;
pub mod variadic;
