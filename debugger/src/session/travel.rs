//! Moves in time, in a replay. Breakpoints and the ids of objects and classes stay valid across them.

use std::pin::pin;

use fathom_protocol::commands::fathom;
use fathom_protocol::{Command, Goal, Moment, ObjectId, Progress, Reached, Storage, Writes};

use super::control::POLL_INTERVAL;
use super::jdk::jdk_classes;
use super::state::MainThread;
use crate::{BreakpointId, Error, Result, Session, Step};

/// Where a replay is to go.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Travel {
    /// To any moment, earlier or later.
    To(Moment),
    /// Back to the latest place where this step would have stopped. A step out leads to the call.
    Step(Step),
    /// Back to the latest hit of one of these.
    Hit(Vec<BreakpointId>),
    /// Back to just before the write that gave the variable its value. See [`Session::variable`].
    LastWrite(Storage),
    /// Back to just before the object was allocated.
    Birth(ObjectId),
}

impl Session {
    /// Where a stopped replay is.
    pub async fn moment(&self) -> Result<Moment> {
        self.require_replay()?;
        Ok(self.connection.send(fathom::Present {}).await?.moment)
    }

    /// Moves a stopped replay. It has no time-out, and the [interrupt flag](Self::interrupt_flag) cancels it.
    pub async fn travel(&mut self, travel: Travel) -> Result<Reached> {
        self.travel_with_progress(travel, |_| ()).await
    }

    /// The same, and tells `progress` from time to time how far a long search has come.
    pub async fn travel_with_progress(
        &mut self,
        travel: Travel,
        progress: impl FnMut(Progress),
    ) -> Result<Reached> {
        self.require_replay()?;
        let may_go_forward = matches!(travel, Travel::To(_));
        let former = self.stop()?.thread;
        let goal = match travel {
            Travel::To(moment) => Goal::Moment { moment },
            Travel::Step(Step { depth, size, skipped }) => {
                Goal::Step { thread: former, size, depth, excluded: skipped }
            }
            Travel::LastWrite(variable) => Goal::Write { variable, excluded: jdk_classes() },
            Travel::Birth(object) => Goal::Birth { object, excluded: jdk_classes() },
            Travel::Hit(breakpoints) => {
                let live = breakpoints.iter().filter_map(|id| self.breakpoints.live.get(&id.0));
                Goal::Hit { requests: live.flat_map(|live| live.requests()).collect() }
            }
        };
        let arrival = self.search(fathom::Travel { goal }, progress).await?;
        if arrival.reached == Reached::Cancelled {
            return Ok(Reached::Cancelled);
        }
        self.forget_present()?;
        let stop = self.stop.as_mut().ok_or(Error::NotStopped)?;
        stop.events = arrival.events;
        stop.is_at_end = arrival.reached == Reached::End;
        stop.thread = arrival.thread;
        stop.place = None;
        if !arrival.thread.is_null() {
            self.focus(arrival.thread).await?;
        }
        if may_go_forward {
            self.place_in_new_classes().await?;
        }
        Ok(arrival.reached)
    }

    /// Every write to a variable in the whole run, before the present and after it.
    pub async fn history(
        &mut self,
        variable: Storage,
        progress: impl FnMut(Progress),
    ) -> Result<Writes> {
        self.require_replay()?;
        self.search(fathom::History { variable, excluded: jdk_classes() }, progress).await
    }

    pub(crate) fn require_replay(&self) -> Result<()> {
        if self.connection.is_replay() { Ok(()) } else { Err(Error::NotReplay) }
    }

    /// Drops what was true only of the moment that has been left.
    pub(super) fn forget_present(&mut self) -> Result<()> {
        self.symbols.forget_lines();
        if let MainThread::Threw(request, _) = self.main_thread {
            self.main_thread = MainThread::Watched(request);
        }
        self.stop.as_mut().ok_or(Error::NotStopped)?.is_at_end = false;
        Ok(())
    }

    async fn search<C: Command>(
        &self,
        command: C,
        mut progress: impl FnMut(Progress),
    ) -> Result<C::Reply> {
        let mut reply = pin!(self.connection.send_without_timeout(command));
        loop {
            if let Ok(reply) = tokio::time::timeout(POLL_INTERVAL, &mut reply).await {
                return reply;
            }
            if self.take_interrupt() {
                self.connection.send(fathom::CancelTravel {}).await?;
            } else {
                progress(self.connection.send(fathom::TravelProgress {}).await?);
            }
        }
    }
}
