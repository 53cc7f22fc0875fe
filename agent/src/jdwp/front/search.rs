//! Which passes a move takes.
//!
//! Windows grow as they go back, so that a search costs about as much as running from its goal to the present. A window with
//! too many candidates is halved, later half first.

use fathom_protocol::{Arrival, Progress, Reached, Writes, from_bytes};
use fathom_vm::tool::replay::Moment;

use crate::jdwp::travel::{
    Finding, Found, FrameQuery, FrameRule, Outcome, Query, Until, WriteQuery, Writing,
};

/// In units of time. A pass over no more than this looks at everything.
const SHORTEST: u64 = 64;
const GROWTH: u64 = 16;
const START: Moment = Moment { time: 0, path: 0 };

/// Why a move has been given up.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Abort {
    Cancelled,
    /// A process has ended, or could not be started.
    Failed,
}

pub struct Window {
    pub from: u64,
    pub until: Until,
    pub may_give_up: bool,
    /// That of the move before this pass.
    pub progress: Progress,
}

/// What makes the passes.
pub trait Runner {
    /// The time of the checkpoint from which a pass would get to this time.
    fn checkpoint_before(&self, time: u64) -> u64;

    fn pass(&mut self, query: &Query, window: Window) -> Result<Outcome, Abort>;
}

/// The last thing before the present that the query finds.
fn find(
    runner: &mut impl Runner,
    mut query: Query,
    present: Moment,
) -> Result<Option<Found>, Abort> {
    let mut until = Until::Moment(present);
    let mut end = present.time;
    let mut span = SHORTEST;
    // The time up to which a pass has found too much.
    let mut crowded = None;
    loop {
        let mut from = end.saturating_sub(span);
        let checkpoint = runner.checkpoint_before(from);
        // The way from the checkpoint has to be run anyhow, and the next window would mostly cover it again.
        if from.saturating_sub(checkpoint) < span.saturating_mul(GROWTH / 4) && crowded.is_none() {
            from = checkpoint.min(from);
        }
        let progress = Progress { done: present.time - end, total: present.time };
        let may_give_up = span > SHORTEST && matches!(until, Until::Time(_));
        match runner.pass(&query, Window { from, until, may_give_up, progress })? {
            Outcome::Found(found) => return Ok(Some(found)),
            Outcome::Nothing { armed: None, .. } => return Ok(None),
            Outcome::Nothing { armed: Some(armed), query: rest } => {
                query = rest;
                end = armed;
                until = Until::Time(end);
                span = span.saturating_mul(GROWTH);
            }
            Outcome::Crowded(time) => crowded = Some(time.min(end - 1)),
            Outcome::Late => {
                span = span.saturating_mul(GROWTH);
                crowded = None;
            }
            // The present lies inside a bytecode. What has the same time may come after it.
            Outcome::Missed => {
                end = end.saturating_sub(1);
                until = Until::Time(end);
            }
            Outcome::Listed(_) | Outcome::Arrived(_) => return Err(Abort::Failed),
        }
        if let Some(time) = crowded {
            span = (end.saturating_sub(time) / 2).max(SHORTEST);
            crowded = crowded.filter(|&time| time < end);
        }
    }
}

/// Makes a pass whose probes are armed just before this time.
fn pass_from(
    runner: &mut impl Runner,
    query: &Query,
    time: u64,
    until: Until,
) -> Result<Outcome, Abort> {
    let mut margin = GROWTH;
    loop {
        let from = time.saturating_sub(margin);
        let window = Window { from, until, may_give_up: false, progress: Progress::default() };
        match runner.pass(query, window)? {
            Outcome::Late => margin = margin.saturating_mul(GROWTH),
            outcome => return Ok(outcome),
        }
    }
}

fn arrive(runner: &mut impl Runner, query: &Query, moment: Moment) -> Result<Arrival, Abort> {
    match pass_from(runner, query, moment.time, Until::Arrival(moment))? {
        Outcome::Arrived(bytes) => from_bytes(&bytes).map_err(|_| Abort::Failed),
        _ => Err(Abort::Failed),
    }
}

pub fn go_to(runner: &mut impl Runner, moment: Moment) -> Result<Arrival, Abort> {
    arrive(runner, &Query::Nothing, moment)
}

/// Goes to the last thing before the present that the query finds, or else to the start.
pub fn go_back(runner: &mut impl Runner, query: Query, present: Moment) -> Result<Arrival, Abort> {
    let Some(Found { moment, finding, call }) = find(runner, query.clone(), present)? else {
        return go_to(runner, START);
    };
    let call = call.map(|call| find(runner, Query::Frames(call), moment)).transpose()?.flatten();
    let arrival = match (call, &query) {
        (Some(call), _) => go_to(runner, call.moment)?,
        // These stop at an event, which may lie inside a bytecode.
        (None, Query::Hit(_) | Query::Write(_)) => arrive(runner, &query, moment)?,
        (None, _) => go_to(runner, moment)?,
    };
    Ok(if finding == Finding::Allocation {
        Arrival { reached: Reached::Allocation, ..arrival }
    } else {
        arrival
    })
}

/// Lists every write of which the query would find the last, from where the variable comes to exist.
pub fn list(runner: &mut impl Runner, query: Query, present: Moment) -> Result<Writes, Abort> {
    let (origin, query) = match query {
        Query::Write(write) => {
            let birth = find(
                runner,
                Query::Write(WriteQuery { writing: Writing::None, ..write.clone() }),
                present,
            )?;
            (
                birth.map(|birth| birth.moment),
                Query::Write(WriteQuery { writing: Writing::All, ..write }),
            )
        }
        Query::Frames(local) => {
            let caller = FrameQuery {
                depth: local.depth - 1,
                rule: FrameRule::Bytecodes,
                excluded: Vec::new(),
                ..local
            };
            let call = find(runner, Query::Frames(caller), present)?.map(|call| call.moment);
            (call, Query::Stores { local, call, present })
        }
        _ => return Err(Abort::Failed),
    };
    let from = tick_before(runner, origin.unwrap_or(START).time)?;
    let window = Window {
        from,
        until: Until::Time(u64::MAX),
        may_give_up: false,
        progress: Progress::default(),
    };
    match runner.pass(&query, window)? {
        Outcome::Listed(bytes) => from_bytes(&bytes).map_err(|_| Abort::Failed),
        _ => Err(Abort::Failed),
    }
}

/// The time of a tick shortly before this one, or zero.
fn tick_before(runner: &mut impl Runner, time: u64) -> Result<u64, Abort> {
    match pass_from(runner, &Query::Nothing, time, Until::Time(time))? {
        Outcome::Nothing { armed, .. } => Ok(armed.unwrap_or(0)),
        _ => Err(Abort::Failed),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A run with a tick at every tenth time, and a candidate at each of the times in a range.
    struct Model {
        candidates: std::ops::Range<u64>,
        ticks_run: u64,
        passes: usize,
    }

    impl Runner for Model {
        fn checkpoint_before(&self, time: u64) -> u64 {
            time / 1_000_000 * 1_000_000
        }

        fn pass(&mut self, _: &Query, window: Window) -> Result<Outcome, Abort> {
            let end = match window.until {
                Until::Time(time) => time,
                Until::Moment(moment) | Until::Arrival(moment) => moment.time,
            };
            let armed = window.from.next_multiple_of(10);
            let seen = self.candidates.start.max(armed + 1)..self.candidates.end.min(end + 1);
            let is_crowded = window.may_give_up && seen.end.saturating_sub(seen.start) > 4096;
            self.passes += 1;
            self.ticks_run +=
                if is_crowded { seen.start + 4096 } else { end }.saturating_sub(armed);
            Ok(match seen.clone().next_back() {
                _ if armed >= end => Outcome::Late,
                Some(_) if is_crowded => Outcome::Crowded(seen.start + 4096),
                Some(time) => Outcome::Found(Found::at(Moment { time, path: 1 })),
                None => {
                    Outcome::Nothing { armed: (armed > 0).then_some(armed), query: Query::Nothing }
                }
            })
        }
    }

    #[test]
    fn a_search_finds_the_last_candidate_at_about_the_cost_of_one_run() {
        const PRESENT: Moment = Moment { time: 10_000_000_000, path: 1 };
        let ends = [0, 2, 5_000, 1_234_567, 5_000_000_000, PRESENT.time - 70, PRESENT.time];
        for (end, length) in
            ends.into_iter().flat_map(|end| [1, 4_000, 10_000_000].map(|length| (end, length)))
        {
            let candidates = end.saturating_sub(length).max(1)..end;
            let mut model = Model { candidates: candidates.clone(), ticks_run: 0, passes: 0 };
            let found = find(&mut model, Query::Nothing, PRESENT).unwrap();
            assert_eq!(found.map(|found| found.moment.time), candidates.clone().next_back());
            assert!(
                model.passes < 80 && model.ticks_run < 2 * PRESENT.time,
                "{candidates:?}: {} passes",
                model.passes
            );
        }
    }
}
