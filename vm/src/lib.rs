//! The core of the Fathom Java virtual machine.
//!
//! [`Vm`] starts it, and [`tool`] is the only way to watch or control a running program.

#![deny(unsafe_code)]
#![warn(missing_docs)]

mod boot;
mod code;
mod compiled;
mod compiler;
mod config;
mod diagnostics;
mod heap;
pub mod image;
mod instrument;
mod interpreter;
mod jdk;
mod jni;
mod loading;
mod logging;
mod model;
#[expect(unsafe_code, reason = "it is the boundary with Linux and the processor")]
mod platform;
mod replay;
mod runtime;
mod stack;
#[cfg(test)]
mod testing;
mod threads;
pub mod tool;

pub use boot::{Program, Query, StartError, Stream, Vm};
pub use config::{
    Assertions, Config, Crossing, Decorator, Execution, Log, Output, Schedule, TagSet, Tuning,
    Verify,
};
pub use logging::{LogError, Verbose};
pub use platform::exit_hooks::ExitHooks;
pub use platform::locale::decode as decode_in_locale;
pub use platform::output::expand_pid;
pub use platform::resources::available_memory;
pub use replay::{Ending, LogSink, LogSource, Next, Session};
