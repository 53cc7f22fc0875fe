//! The core of the Fathom Java virtual machine.
//!
//! [`Vm`] starts it, and [`tool`] is the only way to watch or control a running program.

mod boot;
mod classes;
mod code;
mod compiler;
mod config;
mod heap;
pub mod image;
mod interpreter;
mod jdk;
mod jni;
mod platform;
mod release;
mod runtime;
mod stack;
mod threads;
pub mod tool;

pub use boot::{Program, Query, StartError, Stream, Vm};
pub use config::{Assertions, Config, Crossing, Execution, Tuning, Verify};
pub use platform::locale::decode as decode_in_locale;
