//! A step in progress, and the stops of other threads that wait for its end.

use fathom_protocol::{Location, RequestId, ThreadId};
use tokio::time::Instant;

use crate::Stop;
use crate::script::command::StepKind;
use crate::session::CallSite;

/// Why the program stays stopped.
pub(super) struct Cause {
    pub reason: &'static str,
    pub detail: Option<String>,
}

/// It outlasts the stops that are passed over.
pub(super) struct Stepping {
    pub thread: ThreadId,
    pub began: Instant,
    /// Absent once it has fired.
    pub request: Option<RequestId>,
    pub step_kind: StepKind,
    pub reason: &'static str,
    pub return_watch: Option<ReturnWatch>,
    pub target: Option<StepTarget>,
}

/// The frame that `finish` waits to see return.
pub(super) struct ReturnWatch {
    pub request: RequestId,
    pub from: Location,
    pub depth: i32,
    pub returned: Option<String>,
}

/// The one call on a line that a step is to enter.
#[derive(Clone)]
pub(super) struct StepTarget {
    pub site: CallSite,
    pub depth: i32,
    pub line: Option<i32>,
}

pub(super) struct Waiting {
    pub stop: Stop,
    pub cause: Cause,
    pub since: Instant,
}
