//! Unloaded classes. A collection can only note them; the service thread reports them afterwards.

use std::cmp::Reverse;

use fathom_protocol as wire;
use fathom_vm::tool::{Class, Key, Thread};
use parking_lot::Mutex;

use super::filter::Occurrence;
use super::report::send_set;
use crate::jdwp::session::Session;
use crate::jdwp::transport::Nudger;

pub struct Unloads {
    noted: Mutex<Vec<(&'static Class, Key)>>,
    service: Nudger,
}

impl Unloads {
    pub fn new(service: Nudger) -> Self {
        Self { noted: Mutex::default(), service }
    }

    pub(super) fn note(&self, key: Key, class: &'static Class) {
        let mut noted = self.noted.lock();
        if noted.is_empty() {
            self.service.nudge();
        }
        noted.push((class, key));
    }

    /// Sends a set for each class. While events are held they stay noted, as this thread must not wait.
    pub fn report(&self, session: &Session, thread: &mut Thread) {
        if self.noted.lock().is_empty() || !session.outbox.admits_events() {
            return;
        }
        let mut noted = std::mem::take(&mut *self.noted.lock());
        noted.sort_unstable_by_key(|(class, key)| (class.id(), Reverse(key.0)));
        for hits in noted.chunk_by(|one, other| one.0 == other.0) {
            let class = hits[0].0;
            let requests = hits.iter().filter_map(|(_, key)| session.requests.get(*key));
            let events: Vec<_> = requests
                .filter(|request| request.admits(session, thread, Occurrence::Unload(class)))
                .map(|request| {
                    (
                        wire::Event::ClassUnload {
                            request: request.id,
                            signature: class.signature(),
                        },
                        request.policy,
                    )
                })
                .collect();
            send_set(session, thread, &mut session.suspensions.lock(), events.into_iter());
        }
    }
}
