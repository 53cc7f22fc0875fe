//! What each kind of query does during a pass.

use fathom_protocol::{self as wire, Write, Writes, to_bytes};
use fathom_vm::tool::replay::{self, Cue, Moment, Trace};
use fathom_vm::tool::{Hit, Location, Thread, Value, inspect};

use crate::jdwp::ids::Ids;
use crate::jdwp::travel::{Found, FrameQuery, Outcome, Query, to_wire};

/// Whether what a seeker is shown lies within the window. It is shown a little more, to know the state at the window's start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum When {
    Before,
    Within,
    /// The moment at which the window ends.
    Last,
}

/// How a seeker answers what it is shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Nothing,
    /// It may be the last such thing in the window.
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
    /// Places the probes, but for the trace.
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

    /// The JDWP events of the hits that it has just called a candidate.
    fn events(&self, _thread: &Thread, _hits: &[Hit]) -> Vec<wire::Event> {
        Vec::new()
    }

    /// Removes the probes that are not the tool's.
    fn disarm(&mut self, _thread: &mut Thread) {}

    fn conclude(&mut self) -> Conclusion;
}

/// For a pass that only goes somewhere.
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
