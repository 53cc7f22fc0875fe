//! One pass: a quiet run over a window of time, which ends with an outcome for the front.
//!
//! It runs at full speed until it arms its probes. A window that ends at a moment is short, and every bytecode in it is traced
//! to see whether it has that moment. The process ends with the pass, unless the pass is an arrival.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use fathom_protocol::{self as wire, Arrival, Reached, to_bytes};
use fathom_vm::tool::replay::{self, Cue, Trace};
use fathom_vm::tool::{Event, Hit, Interest, Key, Thread, Tool};

use super::frames::FrameSeeker;
use super::hits::HitSeeker;
use super::seeker::{Answer, Conclusion, Idle, Seeker, When};
use super::steps::StepSeeker;
use super::stores::StoreLister;
use super::writes::WriteSeeker;
use crate::jdwp::session::Session;
use crate::jdwp::travel::{Order, Outcome, Query, Snapshot, Until, Up, to_wire};

/// Looking at a candidate costs about as much as a thousand ticks of compiled code.
const MOST_CANDIDATES: usize = 4096;

const LONG_WINDOW: u64 = 100_000;

/// The keys of the pass's own interests lie above every request's.
const FIRST_KEY: u64 = 1 << 32;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Approaching,
    /// From the start of the run, or else from the tick at this time.
    Armed(Option<u64>),
}

pub struct Pass {
    session: Arc<Session>,
    snapshot: Snapshot,
    tool: Tool,
    seeker: Box<dyn Seeker>,
    from: u64,
    until: Until,
    /// Whether it is to arrive at a hit of the seeker's, and not at the bytecode which has the same moment.
    awaits_hit: bool,
    candidates_left: usize,
    stage: Stage,
}

impl Pass {
    pub fn begin(
        thread: &mut Thread,
        session: Arc<Session>,
        tool: Tool,
        order: Order,
        is_at_start: bool,
    ) -> Self {
        let Order { snapshot, query, from, until, may_give_up } = order;
        replay::set_quiet(true);
        session.ids.restore(&snapshot.ids);
        tool.clear(thread);
        let awaits_hit = matches!((&query, until), (Query::Hit(_), Until::Arrival(_)));
        let seeker: Box<dyn Seeker> = match query {
            Query::Nothing => Box::new(Idle),
            Query::Step(query) => Box::new(StepSeeker::new(query)),
            Query::Frames(query) => Box::new(FrameSeeker::new(query)),
            Query::Stores { local, call, present } => {
                Box::new(StoreLister::new(local, call, present))
            }
            Query::Hit(ids) => {
                Box::new(HitSeeker::new(session.clone(), tool.clone(), &snapshot.requests, ids))
            }
            Query::Write(query) => Box::new(WriteSeeker::new(tool.clone(), query)),
        };
        let candidates_left = if may_give_up { MOST_CANDIDATES } else { usize::MAX };
        let mut pass = Self {
            session,
            snapshot,
            tool,
            seeker,
            from,
            until,
            awaits_hit,
            candidates_left,
            stage: Stage::Approaching,
        };
        pass.watch(thread, 0, Interest::VmDeath);
        if replay::time(thread) >= from {
            pass.arm(thread, is_at_start);
        }
        pass
    }

    /// The time from which it wants its probes, if it has none yet.
    pub fn unarmed_until(&self) -> Option<u64> {
        (self.stage == Stage::Approaching).then_some(self.from)
    }

    /// The same, unless its window is so long that the move will hardly end near there.
    pub fn destination(&self) -> Option<u64> {
        self.unarmed_until().filter(|&from| self.last_time().saturating_sub(from) < LONG_WINDOW)
    }

    pub fn next_alarm(&self) -> u64 {
        self.unarmed_until().unwrap_or(self.last_time().saturating_add(1))
    }

    fn last_time(&self) -> u64 {
        match self.until {
            Until::Time(time) => time,
            Until::Moment(moment) | Until::Arrival(moment) => moment.time,
        }
    }

    fn watch(&self, thread: &mut Thread, number: u64, interest: Interest) {
        self.tool
            .watch(thread, Key(FIRST_KEY + number), interest)
            .expect("each key is watched once");
    }

    fn looks_for_moment(&self) -> bool {
        !matches!(self.until, Until::Time(_)) && !self.awaits_hit
    }

    fn arm(&mut self, thread: &mut Thread, is_at_start: bool) {
        let now = replay::time(thread);
        let is_late = match self.until {
            Until::Arrival(moment) => now > moment.time,
            Until::Time(_) | Until::Moment(_) => now >= self.last_time(),
        };
        if is_late && !is_at_start {
            self.end(Outcome::Late);
        }
        self.stage = Stage::Armed((!is_at_start).then_some(now));
        self.watch(thread, 1, Interest::ClassPrepare);
        if self.looks_for_moment() {
            // A debugger may have stopped at these in the middle of a bytecode.
            let stops = [
                Interest::VmStart,
                Interest::ExceptionThrow,
                Interest::ThreadStart,
                Interest::ThreadEnd,
            ];
            (2..).zip(stops).for_each(|(number, interest)| self.watch(thread, number, interest));
        }
        self.seeker.arm(thread);
        self.retrace(thread);
    }

    fn retrace(&self, thread: &mut Thread) {
        let own = self.seeker.trace();
        let followed = own.as_ref().and_then(|trace| trace.followed);
        let all = Trace { followed, has_all_threads: true, depth: usize::MAX, classes: None };
        replay::set_trace(thread, if self.looks_for_moment() { Some(all) } else { own });
    }

    /// `None` if the window has ended.
    fn when(&self, thread: &Thread) -> Option<When> {
        let now = replay::time(thread);
        let is_last = match self.until {
            _ if now != self.last_time() => false,
            Until::Moment(moment) => moment == replay::moment(thread),
            Until::Arrival(moment) => moment.path == 0 || moment == replay::moment(thread),
            Until::Time(_) => false,
        };
        match self.stage {
            _ if is_last => Some(When::Last),
            _ if now > self.last_time() => None,
            Stage::Armed(armed) if armed != Some(now) => Some(When::Within),
            _ => Some(When::Before),
        }
    }

    /// Breaks once the pass has arrived.
    pub fn on_cue(&mut self, thread: &mut Thread, cue: Cue) -> ControlFlow<()> {
        let is_arrival = matches!(self.until, Until::Arrival(_));
        match (cue, self.when(thread)) {
            (Cue::Alarm, _) if self.stage == Stage::Approaching => {
                if replay::time(thread) >= self.from {
                    self.arm(thread, false);
                }
            }
            // An arrival waits for a place where the debugger can stop.
            (Cue::Alarm, None) if is_arrival => {
                self.awaits_hit = false;
                self.retrace(thread);
            }
            (Cue::Alarm, Some(_)) => {}
            (_, None | Some(When::Last)) if is_arrival => {
                return self.arrive(thread, Reached::Goal, Vec::new());
            }
            (_, None) => self.overshoot(),
            (_, Some(when)) => {
                let answer = self.seeker.on_cue(thread, cue, when);
                self.follow(thread, answer, when);
            }
        }
        Continue(())
    }

    /// Breaks once the pass has arrived.
    pub fn on_hits(&mut self, thread: &mut Thread, hits: &[Hit]) -> ControlFlow<()> {
        let is_arrival = matches!(self.until, Until::Arrival(_));
        let when = self.when(thread);
        match hits[0].event {
            Event::VmDeath if is_arrival => return self.arrive(thread, Reached::End, Vec::new()),
            Event::VmDeath if self.stage == Stage::Approaching => self.end(Outcome::Late),
            Event::VmDeath if when.is_some() => self.conclude(),
            Event::VmStart if is_arrival && matches!(when, None | Some(When::Last)) => {
                return self.arrive(thread, Reached::Start, Vec::new());
            }
            _ => {}
        }
        let Some(when) = when else {
            return if is_arrival {
                self.arrive(thread, Reached::Goal, Vec::new())
            } else {
                self.overshoot()
            };
        };
        let answer = self.seeker.on_hits(thread, hits, when);
        if !is_arrival {
            self.follow(thread, answer, when);
        } else if when == When::Last && (answer == Answer::Candidate || !self.awaits_hit) {
            let events = self.seeker.events(thread, hits);
            return self.arrive(thread, Reached::Goal, events);
        }
        Continue(())
    }

    fn follow(&mut self, thread: &mut Thread, answer: Answer, when: When) {
        match answer {
            _ if when == When::Last => self.conclude(),
            Answer::Done => self.conclude(),
            Answer::Retrace => self.retrace(thread),
            Answer::Candidate if self.candidates_left == 0 => {
                self.end(Outcome::Crowded(replay::time(thread)))
            }
            Answer::Candidate => self.candidates_left -= 1,
            Answer::Nothing => {}
        }
    }

    fn overshoot(&mut self) -> ! {
        match self.until {
            Until::Moment(_) => self.end(Outcome::Missed),
            _ => self.conclude(),
        }
    }

    fn conclude(&mut self) -> ! {
        let armed = if let Stage::Armed(armed) = self.stage { armed } else { None };
        let outcome = match self.seeker.conclude() {
            Conclusion::Found(found) => Outcome::Found(found),
            Conclusion::Nothing(query) => Outcome::Nothing { armed, query },
            Conclusion::Listed(list) => list.into_outcome(),
        };
        self.end(outcome)
    }

    fn tell(&self, outcome: Outcome) {
        self.session
            .front
            .as_ref()
            .expect("a front has ordered the pass")
            .send(&Up::Outcome(outcome));
    }

    fn end(&self, outcome: Outcome) -> ! {
        self.tell(outcome);
        replay::abandon()
    }

    fn arrive(
        &mut self,
        thread: &mut Thread,
        reached: Reached,
        events: Vec<wire::Event>,
    ) -> ControlFlow<()> {
        self.seeker.disarm(thread);
        self.tool.clear(thread);
        replay::set_trace(thread, None);
        replay::set_quiet(false);
        let own = self.session.ids.thread_id(thread, thread.object());
        let arrival =
            Arrival { reached, thread: own, moment: to_wire(replay::moment(thread)), events };
        self.snapshot.take_over(&self.session, thread);
        self.tell(Outcome::Arrived(to_bytes(&arrival).to_vec().into()));
        Break(())
    }
}
