//! Seekers. A seeker answers one kind of query, such as "where was this field last written?", during a pass over a window
//! of the recording. It places probes, receives their hits and the VM's cues, and remembers the latest match.

use fathom_protocol::{self as wire, Write, Writes, to_bytes};
use fathom_vm::tool::replay::{self, Cue, Moment, Trace};
use fathom_vm::tool::{Hit, Location, Thread, Value, inspect};

use crate::jdwp::ids::Ids;
use crate::jdwp::travel::{Found, FrameQuery, Outcome, Query, to_wire};

/// When a hit or a cue occurs, relative to the pass's window. A seeker also receives some from just before the window, so
/// that it knows the state at the window's start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum When {
    Before,
    Within,
    /// The moment at which the window ends.
    Last,
}

/// A seeker's response to a hit or a cue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Nothing,
    /// It matches the query, and is the result unless a later one in the window matches too.
    Candidate,
    /// The seeker wants another trace from now on.
    Retrace,
    /// The rest of the window does not matter.
    Done,
}

pub enum Conclusion {
    Found(Found),
    /// The query for earlier windows.
    Nothing(Query),
    Listed(List),
}

pub trait Seeker: Send {
    /// Places the seeker's probes. The pass itself turns on the tracing that [`Seeker::trace`] asks for.
    fn arm(&mut self, _thread: &mut Thread) {}

    fn trace(&self) -> Option<Trace> {
        None
    }

    fn on_cue(&mut self, _thread: &mut Thread, _cue: Cue, _when: When) -> Answer {
        Answer::Nothing
    }

    fn on_hits(&mut self, _thread: &mut Thread, _hits: &[Hit], _when: When) -> Answer {
        Answer::Nothing
    }

    /// The JDWP events to report for these hits, which [`Seeker::on_hits`] has just answered with [`Answer::Candidate`].
    fn events(&self, _thread: &Thread, _hits: &[Hit]) -> Vec<wire::Event> {
        Vec::new()
    }

    /// Removes what `Tool::clear` does not, such as the watch on an array's element.
    fn disarm(&mut self, _thread: &mut Thread) {}

    fn conclude(&mut self) -> Conclusion;
}

/// The seeker of a pass that runs to a known moment, and searches for nothing.
pub struct Idle;

impl Seeker for Idle {
    fn conclude(&mut self) -> Conclusion {
        Conclusion::Nothing(Query::Nothing)
    }
}

/// The writes to one variable.
#[derive(Default)]
pub struct List(Vec<Write>);

impl List {
    pub fn add(&mut self, thread: &Thread, moment: Moment, at: Location, value: Value) -> Answer {
        const LONGEST_TEXT: usize = 200;
        let text = match value {
            Value::Object(None) => "null".to_owned(),
            Value::Object(Some(object)) => match inspect::string_text(thread, object) {
                Ok(text) => format!("{:?}", text.chars().take(LONGEST_TEXT).collect::<String>()),
                Err(_) => format!("a {}", object.class(thread).source_name()),
            },
            _ => String::new(),
        };
        self.0.push(Write {
            moment: to_wire(moment),
            thread: thread
                .object()
                .and_then(|own| inspect::thread_label(thread, own).ok())
                .unwrap_or_default(),
            class: at.method().class().java_name(),
            method: at.method().name().to_owned(),
            line: at.line().map_or(-1, i32::from),
            value: if text.is_empty() {
                Ids::default().wire_value(thread, value)
            } else {
                wire::Value::Void
            },
            text,
        });
        if self.0.len() > Writes::LIMIT { Answer::Done } else { Answer::Nothing }
    }

    pub fn into_outcome(self) -> Outcome {
        let Self(mut writes) = self;
        let is_complete = writes.len() <= Writes::LIMIT;
        writes.truncate(Writes::LIMIT);
        Outcome::Listed(to_bytes(&Writes { writes, is_complete }).to_vec().into())
    }
}

/// The place that the cue is about, if it is about one.
pub fn traced_place(cue: Cue) -> Option<(Location, replay::Point)> {
    match cue {
        Cue::Trace(location, point) if point != replay::Point::Resolved => Some((location, point)),
        _ => None,
    }
}

/// The same, if the thread is the followed one.
pub fn followed_place(thread: &Thread, cue: Cue) -> Option<(Location, replay::Point)> {
    traced_place(cue).filter(|_| replay::is_followed(thread))
}

/// Follows the frames that the query is about.
pub fn trace_of(query: &FrameQuery) -> Option<Trace> {
    Some(Trace {
        followed: Some(query.thread),
        has_all_threads: false,
        depth: query.depth,
        classes: None,
    })
}
