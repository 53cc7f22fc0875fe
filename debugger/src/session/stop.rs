//! The ways in which a running program comes to rest: a stop, the end of an invoke, or its exit.

use std::process::ExitStatus;

use fathom_protocol::{Event, ObjectId, SuspendPolicy, ThreadId, Value};

use crate::Place;

/// A point at which the program waits for the debugger.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stop {
    /// The thread that steps, invokes and stack queries apply to.
    pub thread: ThreadId,
    /// Absent at the VM's start, and at other events that have no location.
    pub place: Option<Place>,
    /// What caused it. Several requests can fire at one place.
    pub events: Vec<Event>,
    /// Whether the VM is about to end. A replay can still go back from there.
    pub is_at_end: bool,
    pub(super) policy: SuspendPolicy,
}

impl Stop {
    /// Whether the other threads are running.
    pub fn is_alone(&self) -> bool {
        self.policy == SuspendPolicy::EventThread
    }

    /// Whether the thread waits at an event, and was not merely suspended.
    pub(super) fn is_at_event(&self) -> bool {
        self.events.iter().any(|event| event.thread() == Some(self.thread))
    }
}

/// How a wait ended.
#[derive(Clone, Debug)]
pub enum Halt {
    /// The program waits for the debugger.
    Stopped(Stop),
    /// The innermost invoke finished, and the program is back at the stop where it was begun.
    Returned(Outcome),
    /// The program has ended. The status is known only if it was launched.
    Exited(Option<ExitStatus>),
}

/// How an invoked method ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// With its result, which is `Value::Void` if it has none.
    Returned(Value),
    /// With the exception.
    Threw(ObjectId),
}

impl Outcome {
    /// The value, unless the method threw.
    pub fn value(self) -> Option<Value> {
        match self {
            Self::Returned(value) => Some(value),
            Self::Threw(_) => None,
        }
    }
}
