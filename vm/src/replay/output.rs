//! Printing again what the run has printed.

use std::io::{self, Write};

use super::observer::{self, Activity};
use super::prints_output;
use crate::threads::Thread;

/// It does nothing for a descriptor other than 1 and 2, nor unless this is a replay that prints.
pub fn print(thread: &Thread, descriptor: i32, bytes: &[u8]) {
    if !matches!(descriptor, 1 | 2) || !prints_output() {
        return;
    }
    observer::tell(Some(thread), || Activity::Prints(descriptor, bytes));
    // A closed pipe is no reason to end the replay.
    let _ = match descriptor {
        1 => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
        _ => io::stderr().write_all(bytes),
    };
}
