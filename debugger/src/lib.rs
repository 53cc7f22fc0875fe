//! An asynchronous JDWP client for any JVM.
//!
//! - [`Session`] is a debugger: breakpoints, steps, frames, locals and invokes, by name.
//!   [`Session::evaluate`] takes a Java expression. In a replay, a [`Travel`] goes back in time.
//! - [`script`] is the language of `fathom debug`, and runs on a session.
//! - [`dap`] serves an editor, and runs on the same runner as a script.
//! - [`Connection`] is the layer below it: typed commands, any number in flight, and events.
//! - [`Process`] is a child that cannot outlive its owner, with its output captured.
//! - [`check`] is the random debugger of `fathom check`.
//!
//! Every wait has a time-out, and a target that dies gives an [`Error`].
//!
//! ```no_run
//! use fathom_debugger::{Call, Launch, Session, Spot, Step};
//!
//! # async fn example() -> fathom_debugger::Result<()> {
//! let mut session = Session::launch(Launch::new(["fathom"]).args(["-cp", "out", "Shop"])).await?;
//! session.break_at(Spot::method("Shop", "checkout")).await?;
//! session.run_to_stop().await?;
//! session.step(Step::OVER).await?;
//!
//! let cart = session.local(0, "cart").await?.object().expect("a cart");
//! let size = session.invoke(Call::on(cart, "size", "()I")).await?;
//! let depth = session.depth().await?;
//! println!("{size:?} at depth {}", depth.counter);
//! assert_eq!(depth.counter, depth.walk);
//! # Ok(())
//! # }
//! ```

#![deny(unsafe_code)]
#![warn(missing_docs)]

mod access;
pub mod check;
mod connection;
pub mod dap;
mod error;
mod expression;
mod jdk_tool;
mod process;
pub mod script;
mod session;
mod source_files;
mod sources;
mod spelling;
mod status;
mod transport;

pub use fathom_protocol as protocol;

pub use connection::{Connection, EventSet, Events};
pub use error::{Error, Result};
pub use expression::Shown;
pub use jdk_tool::jdk_tool;
pub use process::{Output, Process};
pub use session::{
    Action, BreakpointId, Call, ClassChange, Frame, Halt, Local, Outcome, Place, Placement,
    Redefinition, Session, Spot, Step, Stop, Travel,
};
pub use status::Status;
pub use transport::{Launch, Listener};

/// How long a reply, a stop or an exit is waited for unless another time-out is set.
pub const DEFAULT_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(30);
