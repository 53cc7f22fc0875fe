//! Turning a thread's hits into one event set, and suspending what that asks for.
//!
//! Suspending and sending are one step under the suspensions' lock. So a command that follows an event
//! always finds the thread suspended, and sets arrive in the order of their stops.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};

use fathom_protocol::commands::event::Composite;
use fathom_protocol::{self as wire, CommandPacket, EventKind, RequestId, SuspendPolicy};
use fathom_vm::tool::{Event, Hit, Hook, Interest, Key, Notice, Thread};

use super::translate::{is_of_kind, translate};
use crate::jdwp::requests::{Occurrence, Request};
use crate::jdwp::session::Session;
use crate::jdwp::suspensions::Suspensions;
use crate::jdwp::unloads::Unload;

// The keys of what the server watches for itself lie above every request's.
const THREAD_START: Key = Key(1 << 32);
const VM_DEATH: Key = Key(2 << 32);
const VM_START: Key = Key(3 << 32);
const VM_START_SUSPENDED: Key = Key(4 << 32);
const CLASS_UNLOAD: Key = Key(5 << 32);
const CLASS_PREPARE: Key = Key(6 << 32);
const NATIVE_CRASH: Key = Key(7 << 32);

pub fn watch_own(session: &Session, thread: &mut Thread) {
    watch(session, thread, THREAD_START, Interest::ThreadStart);
    watch(session, thread, VM_DEATH, Interest::VmDeath);
    watch(session, thread, CLASS_UNLOAD, Interest::ClassUnload);
    watch(session, thread, NATIVE_CRASH, Interest::NativeCrash);
}

/// Has the VM's start reported, when it comes, without a request.
pub fn report_start(session: &Session, thread: &mut Thread, policy: SuspendPolicy) {
    let key = if policy == SuspendPolicy::None { VM_START } else { VM_START_SUSPENDED };
    watch(session, thread, key, Interest::VmStart);
}

/// Has the session's deferred requests placed as their classes are prepared.
pub fn watch_for_deferred(session: &Session, thread: &mut Thread) {
    watch(session, thread, CLASS_PREPARE, Interest::ClassPrepare);
}

/// Reports, without a request, the exception that started the server.
pub fn report_exception(
    session: &Session,
    thread: &mut Thread,
    event: Event,
    policy: SuspendPolicy,
) {
    report(
        session,
        thread,
        vec![Matched { event, cause: Cause::Unasked(EventKind::Exception, policy) }],
    );
}

fn watch(session: &Session, thread: &mut Thread, key: Key, interest: Interest) {
    session
        .tool
        .watch(thread, key, interest)
        .expect("each of the server's own keys is watched once");
}

/// An event that has passed its filters.
struct Matched<'s> {
    event: Event<'s>,
    cause: Cause,
}

enum Cause {
    Request(Arc<Request>),
    Unasked(EventKind, SuspendPolicy),
}

impl<'s> Matched<'s> {
    fn of(session: &Session, thread: &mut Thread, hit: &Hit<'s>) -> Option<Self> {
        let event = hit.event;
        let cause = match hit.key {
            THREAD_START => {
                // Looking at a new thread applies the VM-wide suspend count to it.
                session.suspensions.lock().count(thread, &thread.shared());
                return None;
            }
            CLASS_PREPARE => {
                session.requests.place_deferred(&session.ids, thread);
                return None;
            }
            NATIVE_CRASH => Cause::Unasked(EventKind::Exception, SuspendPolicy::All),
            VM_DEATH => Cause::Unasked(EventKind::VmDeath, SuspendPolicy::None),
            VM_START => Cause::Unasked(EventKind::VmStart, SuspendPolicy::None),
            VM_START_SUSPENDED => Cause::Unasked(EventKind::VmStart, SuspendPolicy::All),
            key => Cause::Request(session.requests.get(key).filter(|request| {
                is_of_kind(event, request.kind)
                    && session.requests.admits(request, thread, Occurrence::Event(event))
            })?),
        };
        Some(Self { event, cause })
    }

    /// A method entry, a step and a breakpoint come in that order, and in each the newest request first.
    fn rank(&self) -> impl Ord + use<> {
        let kind = match self.event {
            Event::MethodEntry(_) => 0,
            Event::Step(_) => 1,
            _ => 2,
        };
        let request = match &self.cause {
            Cause::Request(request) => request.id,
            Cause::Unasked(..) => RequestId::NULL,
        };
        (kind, Reverse(request))
    }

    /// Nothing, if the request was cleared while the thread waited to report.
    fn to_wire(&self, session: &Session, thread: &Thread) -> Option<(wire::Event, SuspendPolicy)> {
        let (id, kind, policy) = match &self.cause {
            Cause::Request(request) if request.is_cleared() => return None,
            Cause::Request(request) => (request.id, request.kind, request.policy),
            Cause::Unasked(kind, policy) => (RequestId::NULL, *kind, *policy),
        };
        Some((translate(&session.ids, thread, id, kind, self.event)?, policy))
    }
}

pub struct Reporter(pub Weak<Session>);

impl Hook for Reporter {
    /// A debugger does not hear of an agent's redefinitions, so it could not set its breakpoints again.
    fn keeps_breakpoints(&self) -> bool {
        true
    }

    /// A debugger's list of classes, and its deferred breakpoints, depend on every such event.
    fn hears_hidden_preparation(&self) -> bool {
        true
    }

    fn on_hits(&self, thread: &mut Thread, hits: &[Hit]) {
        let Some(session) = self.0.upgrade() else { return };
        let is_death = hits.iter().any(|hit| hit.key == VM_DEATH);
        if is_death {
            session.note_vm_death();
        }
        thread.scope(|thread| {
            let matched =
                hits.iter().filter_map(|hit| Matched::of(&session, thread, hit)).collect();
            report(&session, thread, matched);
        });
        if is_death {
            session.flush_before_exit(thread);
        }
    }

    fn on_notice(&self, key: Key, notice: Notice) {
        if let (Some(session), Notice::ClassUnloaded(class)) = (self.0.upgrade(), notice) {
            if key == CLASS_UNLOAD {
                session.unloads.note_any();
            } else {
                session.unloads.note(key, class);
            }
        }
    }
}

/// Sends a set for each unloaded class. While events are held it does nothing, since the service
/// thread must not wait.
pub fn report_unloads(session: &Session, thread: &mut Thread) {
    let Session { requests, unloads, .. } = session;
    if unloads.take_change() {
        requests.clear_orphans(thread);
    }
    if unloads.is_empty() || !session.outbox.admits_events() {
        return;
    }
    for hits in unloads.take_all().chunk_by(|one, other| one.class == other.class) {
        let Unload { name, signature, .. } = &hits[0];
        let events: Vec<_> = hits
            .iter()
            .filter_map(|unload| requests.get(unload.key))
            .filter(|request| requests.admits(request, thread, Occurrence::Unload(name)))
            .map(|request| {
                let signature = signature.clone();
                (wire::Event::ClassUnload { request: request.id, signature }, request.policy)
            })
            .collect();
        send_set(session, thread, &mut session.suspensions.lock(), events.into_iter());
    }
}

fn report(session: &Session, thread: &mut Thread, mut matched: Vec<Matched>) {
    if matched.is_empty() {
        return;
    }
    matched.sort_by_key(Matched::rank);
    // A debugger drops an event that arrives before the reply with its request's id.
    session.await_reply(thread);
    if !session.outbox.admits_events() {
        thread.blocking(|| session.outbox.wait_to_admit_events());
    }
    session.when_running(thread, |thread, suspensions| {
        if session.is_vm_dying() && !matches!(matched[0].event, Event::VmDeath) {
            return;
        }
        send_set(
            session,
            thread,
            suspensions,
            matched.iter().filter_map(|matched| matched.to_wire(session, thread)),
        );
    });
}

/// Suspends what the strongest of the policies asks for, and sends the events, if there are any.
fn send_set(
    session: &Session,
    thread: &Thread,
    suspensions: &mut Suspensions,
    events: impl Iterator<Item = (wire::Event, SuspendPolicy)>,
) {
    static PACKETS: AtomicU32 = AtomicU32::new(1);
    let (events, policies): (Vec<_>, Vec<_>) = events.unzip();
    let has_thread = events.iter().any(|event| event.thread().is_some());
    let suspend_policy = match policies.into_iter().max() {
        None => return,
        // The debugger would not know which thread to resume.
        Some(SuspendPolicy::EventThread) if !has_thread => SuspendPolicy::All,
        Some(policy) => policy,
    };
    suspensions.apply(thread, suspend_policy, has_thread);
    let set = Composite { suspend_policy, events };
    tracing::trace!(target: "jdwp", "{set:?}");
    session.outbox.send(CommandPacket::new(PACKETS.fetch_add(1, Ordering::Relaxed), &set));
}
