//! The JDWP server.
//!
//! Three kinds of thread meet here:
//!
//! - The **I/O thread** runs the sockets on tokio (`transport`). It never touches the VM.
//! - The **service thread** runs one debugger's commands in arrival order (`service`, `commands`).
//!   It is attached to the VM, but runs no Java code and loads no class.
//! - The **program's threads** filter (`requests`) and report (`events`) their own events, and run
//!   invokes.
//!
//! A replay can also go backwards. There a `front` process has the sockets, and passes commands on to whichever process
//! is at the present. `travel` has what the two exchange, and `navigator` is the latter's side of a move.
//!
//! All that belongs to one debugger is in its `Session`, and ends with it.
//!
//! A session's locks are brief, and never held across anything that takes `&mut Thread`, since that
//! may wait for a collection or a resume. They nest in this order: suspensions, ids, outbox. The one
//! exception is the lock that the service thread holds for a whole command, outside all of these.

mod commands;
mod error;
mod events;
mod front;
mod ids;
mod navigator;
mod options;
mod refusal;
mod requests;
mod server;
mod service;
mod session;
mod strata;
mod suspensions;
mod transport;
mod travel;
mod unloads;

pub use error::Error;
pub use front::{Front, Role, split};
pub use navigator::Backend;
pub(crate) use server::ListeningAddress;
pub use server::Server;
pub use transport::peer_user;
