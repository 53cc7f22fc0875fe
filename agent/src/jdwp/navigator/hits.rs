//! Finds the last hit of some of the debugger's requests.

use std::sync::Arc;

use fathom_protocol as wire;
use fathom_vm::tool::replay::{self, Moment};
use fathom_vm::tool::{Event, Hit, Thread, Tool};

use super::seeker::{Answer, Conclusion, Seeker, When};
use crate::jdwp::events::translate;
use crate::jdwp::requests::{Occurrence, Request, Requests, SavedRequests};
use crate::jdwp::session::Session;
use crate::jdwp::travel::{Found, Query};

pub struct HitSeeker {
    session: Arc<Session>,
    ids: Vec<i32>,
    saved: SavedRequests,
    requests: Requests,
    /// Of the hits that it was last shown, by their indices.
    admitted: Vec<(usize, Arc<Request>)>,
    last: Option<Moment>,
}

impl HitSeeker {
    pub fn new(session: Arc<Session>, tool: Tool, all: &SavedRequests, ids: Vec<i32>) -> Self {
        Self {
            session,
            saved: all.uncounted(&ids),
            ids,
            requests: Requests::new(tool),
            admitted: Vec::new(),
            last: None,
        }
    }
}

impl Seeker for HitSeeker {
    fn arm(&mut self, thread: &mut Thread) {
        self.requests.restore(&self.session.ids, thread, &self.saved);
    }

    fn on_hits(&mut self, thread: &mut Thread, hits: &[Hit], when: When) -> Answer {
        if hits.iter().any(|hit| matches!(hit.event, Event::ClassPrepare(_))) {
            self.requests.place_deferred(&self.session.ids, thread);
        }
        let admit = |(index, hit): (usize, &Hit)| {
            let request = self.requests.get(hit.key)?;
            self.requests
                .admits(&request, thread, Occurrence::Event(hit.event))
                .then_some((index, request))
        };
        self.admitted = hits.iter().enumerate().filter_map(admit).collect();
        if self.admitted.is_empty() || when == When::Before {
            return Answer::Nothing;
        }
        if when == When::Within {
            self.last = Some(replay::moment(thread));
        }
        Answer::Candidate
    }

    fn events(&self, thread: &Thread, hits: &[Hit]) -> Vec<wire::Event> {
        let event = |(index, request): &(usize, Arc<Request>)| {
            translate(&self.session.ids, thread, request.id, request.kind, hits.get(*index)?.event)
        };
        self.admitted.iter().filter_map(event).collect()
    }

    fn conclude(&mut self) -> Conclusion {
        self.last.map_or_else(
            || Conclusion::Nothing(Query::Hit(self.ids.clone())),
            |moment| Conclusion::Found(Found::at(moment)),
        )
    }
}
