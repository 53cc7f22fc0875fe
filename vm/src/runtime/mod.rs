//! What all parts of the VM share: values, strings and exceptions.

pub(crate) mod arrays;
pub(crate) mod boxing;
pub(crate) mod elementary;
pub(crate) mod exceptions;
pub(crate) mod strings;
mod value;

use std::io::Write;

pub(crate) use exceptions::{Exception, PendingException};
pub use exceptions::{Result, Thrown};
pub use value::Value;

/// Writes a line of the VM's own to standard output. A closed pipe is no reason to stop the program.
pub(crate) fn print_line(line: &str) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

/// Like `eprintln!`, which would panic if standard error were a closed pipe, and so end the VM.
#[macro_export]
macro_rules! error_line {
    ($($argument:tt)*) => {{
        let line = format!($($argument)*) + "\n";
        let _ = std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes());
    }};
}
