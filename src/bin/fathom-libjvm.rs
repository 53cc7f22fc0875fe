//! `libjvm.so`. `cargo install` installs only executables, so `build.rs` links this one as a shared library, and
//! `fathom home` copies it to where programs look for a JVM.

use std::process::ExitCode;

use fathom as _;

/// It lets the library be run, for whoever tries. The x86-64 ABI fixes this path.
#[unsafe(link_section = ".interp")]
#[used]
static LOADER: [u8; 28] = *b"/lib64/ld-linux-x86-64.so.2\0";

fn main() -> ExitCode {
    eprintln!(
        "This is Fathom as a library. `fathom home DIR` installs it as DIR/lib/server/libjvm.so."
    );
    ExitCode::from(2)
}
