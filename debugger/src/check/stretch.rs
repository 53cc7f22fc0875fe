//! The move that lets the program run untraced, so that its code is compiled, and stops it there.
//!
//! A breakpoint with a count ends the stretch. It is compiled in like any code, and it stops a
//! single-threaded program at the same point each time. It goes on lines where the walk has just
//! been, since those are likely to run again. If they do not, the clock ends the stretch.

use std::collections::VecDeque;

use fathom_protocol::Location;
use fathom_protocol::commands::virtual_machine;

use super::code::{self, Stack, is_stoppable};
use super::moves::StepKind;
use super::walk::Walk;
use crate::{Error, Place, Result};

const REMEMBERED_STOPS: usize = 32;

/// A stretch ends at whichever of this many lines has run often enough first.
const LINES: usize = 3;

/// After this many stretches that the clock had to end, a step takes the place of each later one.
const MAX_OVERRUNS: usize = 4;

#[derive(Default)]
pub(super) struct Stretches {
    recent: VecDeque<Place>,
    overruns: usize,
    pub made: usize,
}

impl Stretches {
    pub fn remember(&mut self, stop: Option<&Place>) {
        self.recent.extend(stop.filter(|place| is_stoppable(place)).cloned());
        if self.recent.len() > REMEMBERED_STOPS {
            self.recent.pop_front();
        }
    }
}

impl Walk<'_> {
    pub(super) async fn stretch(&mut self, count: i32, choice: u16, before: &Stack) -> Result<()> {
        if self.stretches.overruns == MAX_OVERRUNS {
            return self.step(StepKind::Into, None, before).await;
        }
        let lines = self.recent_lines(choice).await?;
        let first = match lines.first() {
            Some(&line) => Some(self.pilot.session.place(line).await?),
            None => None,
        };
        // The VM may end inside the stretch, and the trail must then lead there.
        self.trail.push_stretch(first.as_ref(), count);
        self.stretches.made += 1;

        if self.pilot.run_untraced(&lines, count).await? {
            self.arrive().await?;
            self.trail.end_stretch(self.stack.last(), count);
            return Ok(());
        }
        self.stretches.overruns += 1;
        self.stretches.recent.clear();
        self.check_all_threads().await?;
        self.pilot.follow_any().await?;
        self.arrive().await?;
        self.trail.hand_over(self.stack.last());
        Ok(())
    }

    async fn recent_lines(&mut self, choice: u16) -> Result<Vec<Location>> {
        let mut places = Vec::from(self.stretches.recent.clone());
        fastrand::Rng::with_seed(choice.into()).shuffle(&mut places);
        let mut lines = Vec::new();
        for place in places {
            let starts = code::line_starts(self.pilot.session, place.location).await?;
            let start = starts.into_iter().find(|(line, _)| Some(*line) == place.line);
            lines.extend(start.map(|(_, start)| start).filter(|start| !lines.contains(start)));
            if lines.len() == LINES {
                break;
            }
        }
        Ok(lines)
    }

    /// The program was paused wherever it was, so any thread may be the one in hot code.
    async fn check_all_threads(&mut self) -> Result<()> {
        let threads = self.pilot.session.connection().send(virtual_machine::AllThreads {}).await?;
        for &thread in &threads {
            match self.compare_counter(thread).await {
                // The thread is on its way in or out.
                Err(error @ Error::Refused { .. }) if !error.means_vm_is_gone() => {}
                compared => compared?,
            }
        }
        self.count_stop(&threads).await
    }
}
