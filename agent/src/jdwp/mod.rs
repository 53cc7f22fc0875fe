//! The JDWP server.
//!
//! Three kinds of thread meet here:
//!
//! - The **I/O thread** runs the sockets on tokio (`transport`). It never touches the VM.
//! - The **service thread** runs one debugger's commands in arrival order (`commands`). It is
//!   attached to the VM, but runs no Java code and loads no class.
//! - The **program's threads** report their own events (`events`) and run invokes.
//!
//! All that belongs to one debugger is in its `Session`, and ends with it.
//!
//! A session's locks are brief, and never held across anything that takes `&mut Thread`, since that
//! may wait for a collection or a resume. They nest in this order: suspensions, ids, outbox.

mod commands;
mod error;
mod events;
mod ids;
mod options;
mod refusal;
mod server;
mod session;
mod strata;
mod suspensions;
mod transport;

pub use error::Error;
pub(crate) use server::ListeningAddress;
pub use server::Server;
