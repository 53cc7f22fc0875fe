//! The process's one JDWP server, whether it came from the command line or is started on request.

use fathom_vm::tool::Thread;
use parking_lot::Mutex;

use super::{Error, Result};
use crate::jdwp::Server;

enum State {
    Off,
    Listening(String),
    /// There is a server, but no debugger can attach to it.
    Closed,
}

/// It is held while a server starts, which waits for nothing and reaches no safepoint.
static STATE: Mutex<State> = Mutex::new(State::Off);

impl State {
    fn of(server: &Server) -> Self {
        server.listening_address().map_or(Self::Closed, Self::Listening)
    }
}

pub fn note(server: &Server) {
    *STATE.lock() = State::of(server);
}

pub fn address() -> Option<String> {
    match &*STATE.lock() {
        State::Listening(address) => Some(address.clone()),
        State::Off | State::Closed => None,
    }
}

/// Starts a server unless there is one, and says where it listens.
pub fn start(thread: &mut Thread) -> Result<String> {
    let mut state = STATE.lock();
    let mut news = "Debugging is already active.";
    if let State::Off = *state {
        let server = Server::bind_late()?;
        let started = State::of(&server);
        server.start(thread)?;
        (*state, news) = (started, "Debugging has been started.");
    }
    let State::Listening(address) = &*state else { return Err(Error::AgentInUse) };
    Ok(format!("{news}\nTransport : dt_socket\nAddress : {address}\n"))
}
