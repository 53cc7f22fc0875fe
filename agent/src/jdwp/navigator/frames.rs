//! Finds places in the frames that a thread has at present. What those frames have called runs at full speed.

use fathom_vm::tool::replay::{self, Cue, Moment, Point, Trace};
use fathom_vm::tool::{self, Thread, inspect};

use super::seeker::{Answer, Conclusion, Seeker, When, followed_place, trace_of};
use super::stores::store_at;
use crate::jdwp::travel::{Found, FrameQuery, FrameRule, Query, Skipped};

#[derive(Clone, Copy, Default)]
struct Frame {
    line: Option<u16>,
    last: Option<Moment>,
}

/// Finds the last place. What it has found in a frame is dropped when that frame ends.
pub struct FrameSeeker {
    query: FrameQuery,
    skipped: Skipped,
    /// Outermost first.
    frames: Vec<Frame>,
    /// The innermost frame that has lasted through the window.
    lasting_depth: usize,
}

impl FrameSeeker {
    pub fn new(query: FrameQuery) -> Self {
        Self {
            skipped: Skipped::new(&query.excluded),
            lasting_depth: query.depth,
            query,
            frames: Vec::new(),
        }
    }
}

impl Seeker for FrameSeeker {
    fn arm(&mut self, thread: &mut Thread) {
        let object = self.query.thread.find(thread);
        let Some(target) = object.and_then(|object| inspect::live_thread(thread, object).ok()?)
        else {
            return;
        };
        let frames = tool::with_stack(thread, &target, |_, stack| {
            Ok(stack
                .frames()
                .map(|frame| Frame { line: frame.location().line(), last: None })
                .collect())
        });
        self.frames = frames.unwrap_or_default();
        self.frames.reverse();
    }

    fn trace(&self) -> Option<Trace> {
        trace_of(&self.query)
    }

    fn on_cue(&mut self, thread: &mut Thread, cue: Cue, when: When) -> Answer {
        let depth = replay::depth(thread);
        let Some((location, point)) =
            followed_place(thread, cue).filter(|_| depth <= self.query.depth)
        else {
            return Answer::Nothing;
        };
        let lasting = depth - usize::from(point == Point::Entry);
        self.frames.truncate(lasting);
        self.frames.resize(depth, Frame::default());
        if when != When::Before {
            self.lasting_depth = self.lasting_depth.min(lasting);
        }
        let frame = &mut self.frames[depth - 1];
        let line = location.line();
        let is_new_line = std::mem::replace(&mut frame.line, line) != line && line.is_some();
        let is_wanted = match self.query.rule {
            FrameRule::Stores(local) if depth == local.depth => {
                store_at(location, local.slot).is_some()
            }
            FrameRule::Lines => is_new_line && self.skipped.can_stop_at(location),
            FrameRule::Bytecodes | FrameRule::Stores(_) => self.skipped.can_stop_at(location),
        };
        if when != When::Within || !is_wanted {
            return Answer::Nothing;
        }
        frame.last = Some(replay::moment(thread));
        Answer::Candidate
    }

    fn conclude(&mut self) -> Conclusion {
        match self.frames.iter().rev().find_map(|frame| frame.last) {
            Some(moment) => Conclusion::Found(Found::at(moment)),
            None => Conclusion::Nothing(Query::Frames(FrameQuery {
                depth: self.lasting_depth,
                ..self.query.clone()
            })),
        }
    }
}
