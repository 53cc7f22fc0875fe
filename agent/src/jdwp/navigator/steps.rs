//! Finds the last place where a step into calls would have stopped a thread.

use std::sync::Arc;

use fathom_vm::tool::replay::{self, Cue, Moment, Point, Trace};
use fathom_vm::tool::{self, Location, Thread, inspect};

use super::seeker::{Answer, Conclusion, Seeker, When, followed_place, traced_place};
use crate::jdwp::travel::{Found, MidLine, Query, Skipped, StepQuery};

pub struct StepSeeker {
    query: StepQuery,
    skipped: Arc<Skipped>,
    /// The depth and the line of the last place where a step could stop, if that is known.
    origin: Option<(usize, Option<u16>)>,
    last: Option<Moment>,
    mid_line: Option<MidLine>,
}

impl StepSeeker {
    pub fn new(query: StepQuery) -> Self {
        Self {
            skipped: Skipped::new(&query.excluded).into(),
            query,
            origin: None,
            last: None,
            mid_line: None,
        }
    }

    fn can_stop_at(&self, location: Location) -> bool {
        let has_lines = || location.body.code().is_some_and(|code| code.has_lines());
        location.bci.is_some()
            && !self.skipped.has(location.method().class())
            && (!self.query.by_lines || has_lines())
    }
}

fn starts_line(location: Location) -> bool {
    location
        .body
        .code()
        .is_some_and(|code| code.lines().any(|entry| Some(entry.start) == location.bci))
}

impl Seeker for StepSeeker {
    fn arm(&mut self, thread: &mut Thread) {
        let object = self.query.thread.and_then(|name| name.find(thread));
        let Some(target) = object.and_then(|object| inspect::live_thread(thread, object).ok()?)
        else {
            return;
        };
        let top = tool::with_stack(thread, &target, |_, stack| {
            Ok((stack.counter(), stack.frame_at(0)?.location()))
        });
        let is_in_view = replay::vm_work_depth(thread, &target) <= self.query.vm_work_depth;
        self.origin = top
            .ok()
            .filter(|&(_, at)| is_in_view && self.can_stop_at(at))
            .map(|(depth, at)| (depth, at.line()));
    }

    fn trace(&self) -> Option<Trace> {
        let skipped = self.skipped.clone();
        let classes = Some(Arc::new(move |class| !skipped.has(class)) as _);
        Some(Trace {
            followed: self.query.thread,
            has_all_threads: self.query.thread.is_none(),
            depth: usize::MAX,
            classes,
        })
    }

    fn on_cue(&mut self, thread: &mut Thread, cue: Cue, when: When) -> Answer {
        let place = match self.query.thread {
            Some(_) => followed_place(thread, cue),
            None => traced_place(cue),
        };
        let Some((location, point)) =
            place.filter(|&(at, _)| when != When::Last && self.can_stop_at(at))
        else {
            return Answer::Nothing;
        };
        let own = thread.shared();
        if replay::vm_work_depth(thread, &own) > self.query.vm_work_depth {
            return Answer::Nothing;
        }
        let (depth, line) = (replay::depth(thread), location.line());
        let origin = self.origin.replace((depth, line));
        let is_new = !self.query.by_lines || point == Point::Entry;
        if when == When::Before || !is_new && origin == Some((depth, line)) {
            return Answer::Nothing;
        }
        let moment = replay::moment(thread);
        if is_new || origin.is_some() || starts_line(location) {
            self.last = Some(moment);
        } else {
            self.mid_line = Some(MidLine { moment, depth, line });
        }
        Answer::Candidate
    }

    fn conclude(&mut self) -> Conclusion {
        let later = self
            .query
            .mid_line
            .filter(|mid_line| self.origin != Some((mid_line.depth, mid_line.line)));
        match later.filter(|_| self.origin.is_some()).map(|mid_line| mid_line.moment).or(self.last)
        {
            Some(moment) => Conclusion::Found(Found::at(moment)),
            None => Conclusion::Nothing(Query::Step(StepQuery {
                mid_line: later.or(self.mid_line),
                ..self.query.clone()
            })),
        }
    }
}
