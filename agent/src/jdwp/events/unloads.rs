//! Unloaded classes. A collection can only note them; the service thread reports them afterwards,
//! when nothing more can be read of them.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, Ordering};

use fathom_protocol as wire;
use fathom_vm::tool::{Class, ClassId, Key, Thread};
use parking_lot::Mutex;

use super::filter::Occurrence;
use super::report::send_set;
use crate::jdwp::session::Session;
use crate::jdwp::transport::Nudger;

/// One class, for one request.
struct Unload {
    class: ClassId,
    key: Key,
    name: String,
    signature: String,
}

pub struct Unloads {
    noted: Mutex<Vec<Unload>>,
    /// Whether any class has gone since the service thread last looked.
    has_news: AtomicBool,
    service: Nudger,
}

impl Unloads {
    pub fn new(service: Nudger) -> Self {
        Self { noted: Mutex::default(), has_news: false.into(), service }
    }

    pub(super) fn note_any(&self) {
        if !self.has_news.swap(true, Ordering::SeqCst) {
            self.service.nudge();
        }
    }

    pub(super) fn note(&self, key: Key, class: &'static Class) {
        let unload = Unload {
            class: class.id(),
            key,
            name: class.java_name(),
            signature: class.signature(),
        };
        self.noted.lock().push(unload);
    }

    /// Sends a set for each class. While events are held they stay noted, as this thread must not wait.
    pub fn report(&self, session: &Session, thread: &mut Thread) {
        if self.has_news.swap(false, Ordering::SeqCst) {
            session.requests.clear_orphans(session, thread);
        }
        if self.noted.lock().is_empty() || !session.outbox.admits_events() {
            return;
        }
        let mut noted = std::mem::take(&mut *self.noted.lock());
        noted.sort_unstable_by_key(|unload| (unload.class, Reverse(unload.key)));
        for hits in noted.chunk_by(|one, other| one.class == other.class) {
            let Unload { name, signature, .. } = &hits[0];
            let requests = hits.iter().filter_map(|unload| session.requests.get(unload.key));
            let events: Vec<_> = requests
                .filter(|request| request.admits(session, thread, Occurrence::Unload(name)))
                .map(|request| {
                    let signature = signature.clone();
                    (wire::Event::ClassUnload { request: request.id, signature }, request.policy)
                })
                .collect();
            send_set(session, thread, &mut session.suspensions.lock(), events.into_iter());
        }
    }
}
