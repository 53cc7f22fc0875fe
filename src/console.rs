//! Prints the launcher's own messages.

use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;

use crate::launcher::{HELP, Stream, bytes_of};

pub fn print_notices(notices: &[String]) {
    for notice in notices {
        print(Stream::Stderr, &format!("{notice}\n"));
    }
}

pub fn usage() -> u8 {
    print(Stream::Stderr, HELP);
    1
}

/// Words of the command line go out as they came in. A closed pipe is no reason to fail.
pub fn print(stream: Stream, text: &str) {
    let text = bytes_of(text);
    let _ = match stream {
        Stream::Stdout => io::stdout().write_all(text.as_bytes()),
        Stream::Stderr => io::stderr().write_all(text.as_bytes()),
    };
}
