//! Commands that move about in a replay, and `history`.

use std::time::{Duration, Instant};

use fathom_protocol::{ErrorCode, Moment, Progress, Reached, Storage, Write};

use super::failure::{Done, Failure};
use super::point_table::Trigger;
use super::state::Runner;
use super::step_state::Cause;
use crate::Travel;
use crate::script::command::{Destination, SourceExpr, StepKind};
use crate::script::report::{Position, Report, WriteEntry};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);
const INTERRUPTED: &str = "the search was interrupted";

/// Passes a search's progress on to a person, now and then.
fn progress_reporter(reader: &mut dyn FnMut(Report), is_wanted: bool) -> impl FnMut(Progress) {
    let mut last = Instant::now();
    move |Progress { done, total }| {
        if is_wanted && last.elapsed() > PROGRESS_INTERVAL {
            last = Instant::now();
            reader(Report::Progress { percent: (done.min(total) * 100).checked_div(total) });
        }
    }
}

impl Runner {
    pub(super) async fn reverse_continue(&mut self) -> Done {
        let stopping = self.points.by_number.values().filter_map(|point| match &*point.trigger {
            Trigger::Spot(id, command) if command.message.is_none() => Some(*id),
            _ => None,
        });
        let stopping: Vec<_> = stopping.collect();
        loop {
            let reached = self.travel(Travel::Hit(stopping.clone())).await?;
            if reached != Reached::Goal {
                return self.announce_arrival(reached, "breakpoint", None).await;
            }
            let stop = self.session.stop()?.clone();
            self.points.is_going_back = true;
            let handled = self.handle_hits_or_report(&stop).await;
            self.points.is_going_back = false;
            if let Some(cause) = handled? {
                return self.announce(cause).await;
            }
            if self.session.take_interrupt() {
                return self.announce(Cause { reason: "pause", detail: None }).await;
            }
        }
    }

    pub(super) async fn reverse_step(&mut self, step_kind: StepKind) -> Done {
        self.require_stopped_replay()?;
        let former = self.session.stop()?.clone();
        let moment = self.session.moment().await?;
        let mut reached = self.travel(Travel::Step(self.step_of(step_kind))).await?;
        let onwards = if step_kind == StepKind::Over { StepKind::Out } else { step_kind };
        while reached == Reached::Goal
            && self.session.stop()?.place.as_ref().is_some_and(|place| place.is_bridge)
        {
            reached = self.travel(Travel::Step(self.step_of(onwards))).await?;
        }
        // The step has reached the start of the run in another thread, so it is undone.
        if reached == Reached::Start
            && !former.is_at_end
            && self.session.stop()?.thread != former.thread
        {
            self.travel(Travel::To(moment)).await?;
            return Err(Failure::new("this thread has no earlier place"));
        }
        self.announce_arrival(reached, "step", None).await
    }

    pub(super) async fn last_write(&mut self, expression: &SourceExpr) -> Done {
        let variable = self.locate(expression).await?;
        let reached = self.travel(Travel::LastWrite(variable)).await?;
        let name = &expression.text;
        let detail = match reached {
            Reached::Goal => format!("{name} is about to be written"),
            Reached::Allocation => format!("{name} was never written after it was made here"),
            _ => format!("{name} was not written after the start"),
        };
        self.announce_arrival(reached, "write", Some(detail)).await
    }

    pub(super) async fn born(&mut self, expression: &SourceExpr) -> Done {
        self.require_stopped_replay()?;
        let object = self.object_of(expression).await?;
        let reached = self.travel(Travel::Birth(object)).await?;
        let when = if reached == Reached::Start {
            "was made before the start"
        } else {
            "is about to be made"
        };
        self.announce_arrival(reached, "allocation", Some(format!("{} {when}", expression.text)))
            .await
    }

    pub(super) async fn history(&mut self, expression: &SourceExpr) -> Done<Report> {
        let variable = self.locate(expression).await?;
        let progress = progress_reporter(&mut self.reader, self.options.is_interactive);
        let listed = match self.session.history(variable, progress).await {
            Err(error) if error.code() == Some(ErrorCode::INTERRUPT) => {
                return Err(Failure::new(INTERRUPTED));
            }
            listed => listed?,
        };
        let mut writes = Vec::new();
        for Write { moment, thread, class, method, line, value, text } in listed.writes {
            let line = (line >= 0).then_some(line);
            let at =
                Position { class: Some(class), method: Some(method), line, ..Position::default() };
            let value = if text.is_empty() { self.show_without_calls(value).await? } else { text };
            writes.push(WriteEntry { moment: moment.to_string(), thread, at, value });
        }
        Ok(Report::History {
            expression: expression.text.clone(),
            writes,
            shortened: !listed.is_complete,
        })
    }

    pub(super) async fn mark(&mut self, name: &str) -> Done<Report> {
        self.require_stopped_replay()?;
        let moment = match self.session.stop()?.is_at_end {
            true => Moment::END,
            false => self.session.moment().await?,
        };
        self.marks.insert(name.to_owned(), moment);
        Ok(Report::Ok { command: "mark" })
    }

    pub(super) async fn go_to(&mut self, destination: &Destination) -> Done {
        self.require_stopped_replay()?;
        let moment = match destination {
            Destination::Moment(moment) => *moment,
            Destination::Mark(name) => *self
                .marks
                .get(name)
                .ok_or_else(|| Failure::new(format!("there is no mark `{name}`")))?,
        };
        let reached = self.travel(Travel::To(moment)).await?;
        let is_missed =
            reached == Reached::Goal && moment.path != 0 && self.session.moment().await? != moment;
        let detail = is_missed.then(|| format!("the run has no moment {moment}; this is the next"));
        self.announce_arrival(reached, "goto", detail).await
    }

    fn require_stopped_replay(&self) -> Done {
        self.session.require_replay()?;
        self.require_stop()
    }

    async fn locate(&mut self, expression: &SourceExpr) -> Done<Storage> {
        self.require_stopped_replay()?;
        let variable = self.evaluation().locate(&expression.tree).await;
        variable.map_err(|error| self.failure_in(expression, error))
    }

    async fn travel(&mut self, travel: Travel) -> Done<Reached> {
        self.require_stopped_replay()?;
        let progress = progress_reporter(&mut self.reader, self.options.is_interactive);
        let reached = match self.session.travel_with_progress(travel, progress).await {
            Ok(Reached::Cancelled) => return Err(Failure::new(INTERRUPTED)),
            Err(error) if error.code() == Some(ErrorCode::NO_MORE_FRAMES) => {
                return Err(Failure::new("this frame has no caller that can be stopped in"));
            }
            reached => reached?,
        };
        self.frame = 0;
        self.evaluator.forget("$exit");
        Ok(reached)
    }

    async fn announce_arrival(
        &mut self,
        reached: Reached,
        reason: &'static str,
        detail: Option<String>,
    ) -> Done {
        let reason = match reached {
            Reached::End => return self.replay_ended().await,
            Reached::Start => "start",
            Reached::Allocation => "allocation",
            Reached::Goal | Reached::Cancelled => reason,
        };
        self.announce(Cause { reason, detail }).await
    }
}
