//! The messages. JDWP data in them is in its wire encoding.

use fathom_protocol as wire;
use fathom_vm::tool::replay::Moment;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::query::{FrameQuery, Query};
use super::snapshot::Snapshot;

/// From the front.
#[derive(Serialize, Deserialize)]
pub enum Down {
    Command {
        id: u32,
        set: u8,
        number: u8,
        body: ByteBuf,
    },
    /// The debugger has gone.
    HangUp,
    /// The first message to a process that has been resumed from a checkpoint.
    Pass(Box<Order>),
}

/// To the front.
#[derive(Serialize, Deserialize)]
pub enum Up {
    /// The process has this id.
    Started(u32),
    /// A reply or an event, for the debugger.
    Packet(ByteBuf),
    /// The session has ended, and a new one is ready for the next debugger.
    Closed,
    /// It carries the checkpoint's socket. The sizes are in bytes.
    Checkpoint {
        time: u64,
        /// The young objects, which the next collection moves.
        young: usize,
        /// The pages that have been written since the checkpoint before.
        written: usize,
        resident: usize,
    },
    /// The command that is being served asks for a move.
    Move(Box<Move>),
    /// A pass has come to this time.
    Progress(u64),
    Outcome(Outcome),
}

#[derive(Serialize, Deserialize)]
pub struct Move {
    pub present: Moment,
    pub plan: Plan,
    pub snapshot: Snapshot,
}

#[derive(Serialize, Deserialize)]
pub enum Plan {
    GoTo(Moment),
    /// Go to the last thing before the present that the query finds.
    Search(Query),
    /// List all the writes of which the query would find the last.
    List(Query),
}

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub snapshot: Snapshot,
    pub query: Query,
    /// The probes are armed at the first tick from this time on.
    pub from: u64,
    pub until: Until,
    /// Whether the pass ends if it finds too much to look at it all.
    pub may_give_up: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Until {
    /// To the end of this time.
    Time(u64),
    /// To just before this moment.
    Moment(Moment),
    /// To this moment, where the process takes over the session.
    Arrival(Moment),
}

/// How a pass has ended.
#[derive(Serialize, Deserialize)]
pub enum Outcome {
    Found(Found),
    /// Nothing lies after this time, at which the probes were armed. That is `None` at the start of the run.
    Nothing {
        armed: Option<u64>,
        query: Query,
    },
    /// It has given up at this time.
    Crowded(u64),
    /// The probes were armed after the end of the window.
    Late,
    /// It has passed the time of its last moment, and no probe has had that moment.
    Missed,
    /// A `Writes`.
    Listed(ByteBuf),
    /// An `Arrival`.
    Arrived(ByteBuf),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Found {
    pub moment: Moment,
    pub finding: Finding,
    /// If the moment lies in native code: how to find the call that has led there.
    pub call: Option<FrameQuery>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Finding {
    Goal,
    Allocation,
}

impl Found {
    pub fn at(moment: Moment) -> Self {
        Self { moment, finding: Finding::Goal, call: None }
    }
}

pub fn to_wire(moment: Moment) -> wire::Moment {
    wire::Moment { time: moment.time, path: moment.path }
}
