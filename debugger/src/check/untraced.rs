//! Chooses where an untraced run ends. Such a run lets the VM compile the program, and stops it there.
//!
//! A breakpoint with a hit count ends the run. It is compiled in like any code, and stops a
//! single-threaded program at the same point each time. It goes on recently visited lines, which are
//! likely to run again. If they do not, a time limit ends the run.

use std::collections::VecDeque;

use fathom_protocol::Location;

use super::code::{self, is_stoppable};
use crate::{Place, Result, Session};

const REMEMBERED_STOPS: usize = 32;

/// A run ends at whichever of this many lines has run often enough first.
const LINES: usize = 3;

/// After this many runs have timed out, a step replaces each later one.
const MAX_OVERRUNS: usize = 4;

#[derive(Default)]
pub(super) struct UntracedRuns {
    recent: VecDeque<Place>,
    overruns: usize,
    pub made: usize,
}

impl UntracedRuns {
    pub fn remember(&mut self, stop: Option<&Place>) {
        self.recent.extend(stop.filter(|place| is_stoppable(place)).cloned());
        if self.recent.len() > REMEMBERED_STOPS {
            self.recent.pop_front();
        }
    }

    /// Whether so many runs have timed out that no more are made.
    pub fn is_exhausted(&self) -> bool {
        self.overruns == MAX_OVERRUNS
    }

    /// The recent lines did not run again, so they are not tried once more.
    pub fn timed_out(&mut self) {
        self.overruns += 1;
        self.recent.clear();
    }

    pub async fn recent_lines(&self, session: &mut Session, choice: u16) -> Result<Vec<Location>> {
        let mut places = Vec::from(self.recent.clone());
        fastrand::Rng::with_seed(choice.into()).shuffle(&mut places);
        let mut lines = Vec::new();
        for place in places {
            let starts = code::line_starts(session, place.location).await?;
            let start = starts.into_iter().find(|(line, _)| Some(*line) == place.class_line);
            lines.extend(start.map(|(_, start)| start).filter(|start| !lines.contains(start)));
            if lines.len() == LINES {
                break;
            }
        }
        Ok(lines)
    }
}
