//! The VM's own lines on standard output and error. A closed pipe is no reason to stop the program.

use std::io::Write;

/// Writes a line of the VM's own to standard output.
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

/// The text with the process's id in place of `%p`, and `%` in place of `%%`.
pub fn expand_pid(pattern: &str) -> String {
    let id = std::process::id().to_string();
    pattern.split("%%").map(|part| part.replace("%p", &id)).collect::<Vec<_>>().join("%")
}
