//! What the front of a replay and the processes that run it say to each other.
//!
//! Every backward move is a search. The front resumes a checkpoint and orders a *pass*: run forward over a window of time,
//! with probes that note their moments. It tries earlier and earlier windows until a pass finds something, and a last pass
//! stops there. That process takes over the debugger's session from a [`Snapshot`].

mod messages;
mod query;
mod skipped;
mod snapshot;

pub use messages::{Down, Finding, Found, Move, Order, Outcome, Plan, Until, Up, to_wire};
pub use query::{
    Cell, FrameQuery, FrameRule, Local, MidLine, Query, StepQuery, WriteQuery, Writing,
};
pub use skipped::Skipped;
pub use snapshot::Snapshot;
