//! The state of a [`Session`]. The other files of this folder add its operations.

use std::collections::{HashSet, VecDeque};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use fathom_protocol::{Event, InvokeResult, ObjectId, RequestId, SuspendPolicy, ThreadId};
use tokio::time::Instant;

use super::breakpoint_table::Breakpoints;
use super::symbol_cache::Symbols;
use crate::{Connection, Error, Events, Process, Result, Stop};

/// A debugger attached to one VM. Dropping it ends a launched program and leaves any other running.
pub struct Session {
    pub(super) connection: Connection,
    pub(super) events: Events,
    pub(super) process: Option<Process>,
    pub(super) stop: Option<Stop>,
    /// Outermost first.
    pub(super) invokes: Vec<Level>,
    pub(super) breakpoints: Breakpoints,
    pub(super) symbols: Symbols,
    pub(super) recording: HashSet<RequestId>,
    pub(super) recorded: Vec<Event>,
    pub(super) saw_vm_death: bool,
    /// Stops of other threads that came during an invoke.
    pub(super) postponed: VecDeque<Stop>,
    pub(super) interrupt: Arc<AtomicBool>,
    pub(super) call_budget: Option<CallBudget>,
    pub(super) start: Start,
    pub(super) main_thread: MainThread,
    /// What runs lambdas in the program, once an expression has needed it.
    pub(crate) interpreter: Option<ObjectId>,
}

/// Whether the initial suspension of an attached VM with `suspend=y` is undone or kept.
pub(super) enum Start {
    LetGo,
    ToBeHeld,
    Held(SuspendPolicy, ThreadId),
}

/// Whether `main` is watched for an uncaught exception, and what has been seen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MainThread {
    Unwatched,
    Watched(RequestId),
    /// It had ended before the debugger came.
    Absent,
    Threw(RequestId, ObjectId),
}

/// Once its time is up no call is begun, and no one call may take longer than all of it.
#[derive(Clone, Copy)]
pub(super) struct CallBudget {
    pub since: Instant,
    pub time: Duration,
}

pub(super) type PendingReply = Pin<Box<dyn Future<Output = Result<InvokeResult>> + Send + Sync>>;

/// An invoke in progress.
pub(super) struct Level {
    pub thread: ThreadId,
    pub begun_at: Option<Stop>,
    pub pending: PendingReply,
    pub reply: Option<Result<InvokeResult>>,
    /// Whether it could not be cancelled, and has been left to return by itself.
    pub is_abandoned: bool,
}

impl Session {
    /// A session on an open connection, such as one from a [`Listener`](crate::Listener). The
    /// program counts as running; one that was started with `suspend=y` is let go by the first wait.
    pub fn new(connection: Connection, events: Events) -> Self {
        Self {
            connection,
            events,
            process: None,
            stop: None,
            invokes: Vec::new(),
            breakpoints: Default::default(),
            symbols: Default::default(),
            recording: HashSet::new(),
            recorded: Vec::new(),
            saw_vm_death: false,
            postponed: VecDeque::new(),
            interrupt: Arc::default(),
            call_budget: None,
            start: Start::LetGo,
            main_thread: MainThread::Unwatched,
            interpreter: None,
        }
    }

    /// For the commands that the session has no method for.
    pub fn connection(&self) -> &Connection {
        &self.connection
    }

    /// For a caller that reads the events itself, and so must undo their suspensions itself.
    pub(crate) fn events(&mut self) -> &mut Events {
        &mut self.events
    }

    /// The program's process, if it was launched.
    pub fn process(&self) -> Option<&Process> {
        self.process.as_ref()
    }

    /// How long a reply or a halt is waited for.
    pub fn timeout(&self) -> Duration {
        self.connection.timeout()
    }

    /// Sets how long a reply or a halt is waited for.
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.connection.set_timeout(timeout);
    }

    /// Where the program is stopped.
    pub fn stop(&self) -> Result<&Stop> {
        self.stop.as_ref().ok_or(Error::NotStopped)
    }
}
