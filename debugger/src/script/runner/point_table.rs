//! The script's numbered breakpoints, log points, watchpoints, catchpoints and traces.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use fathom_protocol::{Location, RequestId};

use super::traces::Trace;
use crate::BreakpointId;
use crate::script::command::Break;

pub(super) const NEVER_TRUE: &str = "its condition was never true";

#[derive(Default)]
pub(super) struct Points {
    pub by_number: BTreeMap<usize, Point>,
    pub last_number: usize,
    pub entries: i32,
    pub exits: i32,
    /// Whether the present hit was reached backwards, and so is no arrival.
    pub is_going_back: bool,
    /// The locations at which a request's condition has been sent to the VM.
    pub delegated: HashSet<(RequestId, Location)>,
}

impl Points {
    /// Records why an arrival was no hit. An error is kept in preference to a false condition.
    pub(super) fn missed(&mut self, number: usize, why: &'static str) {
        if let Some(point) = self.by_number.get_mut(&number)
            && point.miss.is_none_or(|earlier| earlier == NEVER_TRUE)
        {
            point.miss = Some(why);
        }
    }
}

pub(super) struct Point {
    pub command: String,
    pub hits: u64,
    /// How often its thread and its condition have fitted: at one location, or at all together.
    pub arrivals: HashMap<Option<RequestId>, u64>,
    /// Why it was no hit when the program last came there.
    pub miss: Option<&'static str>,
    pub trigger: Rc<Trigger>,
}

pub(super) enum Trigger {
    Spot(BreakpointId, Box<Break>),
    Trace(Trace),
}
