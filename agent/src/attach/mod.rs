//! Late attach: the protocol through which `jcmd`, `jstack` and IDEs reach a running VM.
//!
//! Clients find the process through a file (`listing`). The socket and its thread start when one first
//! asks (`socket`). Each connection then carries one request (`wire`), which a hidden thread answers
//! (`operations`, `diagnostics`). Only loading an agent and the users of `java_call` run Java code, so a suspended or
//! deadlocked program is answered too.

mod agents;
mod arguments;
mod counters;
mod debugging;
mod diagnostics;
mod dump_file;
mod error;
mod heap;
mod java_call;
mod listing;
mod management;
mod operations;
mod profiling;
mod properties;
mod settings;
mod socket;
mod wire;

use fathom_vm::tool;

use crate::jdwp;

pub use listing::publish;

/// Lets clients ask for the socket with SIGQUIT. `server` is the one from the command line, if any.
pub fn enable(server: Option<&jdwp::Server>) {
    if let Some(server) = server {
        debugging::register(server);
    }
    // A killed process with the same id may have left its socket.
    socket::remove();
    tool::intercept_dump_signal(|| {
        let is_asked = socket::is_asked_for();
        if is_asked {
            listen();
        }
        is_asked
    });
}

/// Opens the socket without being asked. A failure is only a warning: the program matters more.
pub fn listen() {
    if let Err(error) = socket::open() {
        fathom_vm::error_line!(
            "fathom: cannot open {} for jcmd: {error}",
            socket::path().display()
        );
    }
}
