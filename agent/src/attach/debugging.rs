//! The process's one JDWP server, whether it came from the command line or is started on request.

use fathom_vm::tool::{self, Thread};
use parking_lot::Mutex;

use super::error::{Error, Result};
use crate::jdwp::{ListeningAddress, Server};

/// It is held while a server starts, which waits for nothing and reaches no safepoint.
static SERVER: Mutex<Option<ListeningAddress>> = Mutex::new(None);

pub fn register(server: &Server) {
    *SERVER.lock() = Some(server.listening_address());
}

pub fn address() -> Option<String> {
    SERVER.lock().as_ref()?.get().cloned()
}

/// Starts a server unless there is one, and says where it listens.
pub fn start(thread: &mut Thread) -> Result<String> {
    if tool::replay::is_recording() {
        return Err(Error::Recording);
    }
    let mut known = SERVER.lock();
    let mut news = "Debugging is already active.";
    if known.is_none() {
        let server = Server::bind_late()?;
        let address = server.listening_address();
        server.start_on(thread)?;
        *known = Some(address);
        news = "Debugging has been started.";
    }
    let address = known.as_ref().and_then(|address| address.get()).ok_or(Error::AgentInUse)?;
    Ok(format!("{news}\nTransport : dt_socket\nAddress : {address}\n"))
}
