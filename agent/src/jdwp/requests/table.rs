//! The event requests that a debugger has set.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use fathom_protocol::commands::event_request::Set;
use fathom_protocol::{
    ErrorCode, EventKind, Modifier, RequestId, SuspendPolicy, from_bytes, to_bytes,
};
use fathom_vm::tool::{Class, Condition, Interest, Key, Retained, Thread, Tool};
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::filter::{self, Filter, Occurrence};
use crate::jdwp::ids::Ids;
use crate::jdwp::refusal::{Result, require};
use crate::jdwp::strata::DefaultStratum;

const MAX_REQUESTS: usize = 100_000;

pub struct Request {
    pub id: RequestId,
    pub kind: EventKind,
    pub policy: SuspendPolicy,
    filters: Vec<Filter>,
    /// As the debugger has sent them, with the conditions that it has added.
    modifiers: Mutex<Vec<Modifier>>,
    /// The classes that the filters name.
    _retained: Vec<Retained>,
    is_cleared: AtomicBool,
}

impl Request {
    fn key(&self) -> Key {
        Key(self.id.0.unsigned_abs().into())
    }

    /// Whether the debugger has withdrawn it. One whose count ran out still reports that last event.
    pub fn is_cleared(&self) -> bool {
        self.is_cleared.load(Ordering::Relaxed)
    }
}

pub struct Requests {
    tool: Tool,
    table: RwLock<Table>,
    pub stratum: DefaultStratum,
}

#[derive(Default)]
struct Table {
    by_key: FxHashMap<u64, Arc<Request>>,
    last: RequestId,
    /// After a move in a replay: those that name a class which is yet to be loaded.
    deferred: BTreeMap<RequestId, Set>,
}

/// The requests, as they carry over to another process of a replay. Steps do not.
#[derive(Clone, Serialize, Deserialize)]
pub struct SavedRequests {
    /// Each id, with the body of its `Set`.
    requests: Vec<(i32, ByteBuf)>,
    last: i32,
    stratum: String,
}

impl SavedRequests {
    fn sets(&self) -> impl Iterator<Item = (RequestId, Set)> {
        self.requests.iter().filter_map(|(id, body)| Some((RequestId(*id), from_bytes(body).ok()?)))
    }

    /// The requests with these ids, without their `Count` modifiers.
    pub fn uncounted(&self, ids: &[i32]) -> Self {
        let strip = |(id, mut set): (RequestId, Set)| {
            set.modifiers.retain(|modifier| !matches!(modifier, Modifier::Count { .. }));
            (id.0, to_bytes(&set).to_vec().into())
        };
        Self {
            requests: self.sets().filter(|(id, _)| ids.contains(&id.0)).map(strip).collect(),
            ..self.clone()
        }
    }
}

impl Requests {
    pub fn new(tool: Tool) -> Self {
        Self { tool, table: RwLock::default(), stratum: DefaultStratum::default() }
    }

    /// Applies the request's modifiers in order, and ends the request if that used up a count.
    pub fn admits(&self, request: &Request, thread: &mut Thread, occurrence: Occurrence) -> bool {
        let filters = &request.filters;
        // The VM has tested a breakpoint's own location, which a retransformation may have moved.
        let own = filters.iter().position(|filter| matches!(filter, Filter::Location(..)));
        let own = own.filter(|_| request.kind == EventKind::Breakpoint);
        let mut others = filters.iter().enumerate().filter(|(index, _)| Some(*index) != own);
        let passes = others.all(|(_, filter)| filter.passes(&self.stratum, thread, occurrence));
        if filters.iter().any(Filter::is_spent) {
            self.end(thread, request);
        }
        passes
    }

    fn end(&self, thread: &mut Thread, request: &Request) {
        self.table.write().by_key.remove(&request.key().0);
        self.tool.unwatch(thread, request.key());
    }

    fn withdraw(&self, thread: &mut Thread, request: &Request) {
        request.is_cleared.store(true, Ordering::Relaxed);
        self.end(thread, request);
    }

    pub fn set(&self, ids: &Ids, thread: &mut Thread, command: Set) -> Result<RequestId> {
        let id = {
            let table = self.table.read();
            require(
                table.by_key.len() < MAX_REQUESTS && table.last.0 < i32::MAX,
                ErrorCode::OUT_OF_MEMORY,
            )?;
            RequestId(table.last.0 + 1)
        };
        self.set_as(ids, thread, id, command)?;
        self.table.write().last = id;
        Ok(id)
    }

    fn set_as(&self, ids: &Ids, thread: &mut Thread, id: RequestId, command: Set) -> Result<()> {
        let Set { kind, suspend_policy: policy, modifiers } = command;
        let resolved =
            modifiers.iter().cloned().map(|modifier| Filter::resolve(ids, thread, kind, modifier));
        let filters: Vec<_> = resolved.collect::<Result<_>>()?;
        let interest = interest(thread, kind, &filters)?;
        let has_gate = matches!(
            kind,
            EventKind::Breakpoint
                | EventKind::FieldAccess
                | EventKind::FieldModification
                | EventKind::Exception
        );
        let gate = if has_gate { filter::gate(thread, kind, &filters) } else { Default::default() };
        let request = Arc::new(Request {
            id,
            kind,
            policy,
            _retained: filters.iter().filter_map(Filter::needed_class).map(Retained::new).collect(),
            filters,
            modifiers: modifiers.into(),
            is_cleared: false.into(),
        });
        self.table.write().by_key.insert(request.key().0, request.clone());
        if let Err(error) = self.tool.watch_through(thread, request.key(), interest, gate) {
            self.table.write().by_key.remove(&request.key().0);
            return Err(error.into());
        }
        Ok(())
    }

    pub fn save(&self) -> SavedRequests {
        let table = self.table.read();
        let placed =
            table.by_key.values().filter(|request| request.kind != EventKind::SingleStep).map(
                |request| {
                    (
                        request.id,
                        Set {
                            kind: request.kind,
                            suspend_policy: request.policy,
                            modifiers: request.modifiers.lock().clone(),
                        },
                    )
                },
            );
        let all = placed.chain(table.deferred.clone());
        let requests = all.map(|(id, set)| (id.0, to_bytes(&set).to_vec().into())).collect();
        SavedRequests { requests, last: table.last.0, stratum: self.stratum.get() }
    }

    /// If it returns false, call [`Requests::place_deferred`] whenever a class is prepared.
    pub fn restore(&self, ids: &Ids, thread: &mut Thread, saved: &SavedRequests) -> bool {
        self.stratum.set(saved.stratum.clone());
        *self.table.write() = Table {
            last: RequestId(saved.last),
            deferred: saved.sets().collect(),
            ..Table::default()
        };
        self.place_deferred(ids, thread);
        self.table.read().deferred.is_empty()
    }

    pub fn place_deferred(&self, ids: &Ids, thread: &mut Thread) {
        let deferred = self.table.read().deferred.clone();
        for (id, set) in deferred {
            if thread.scope(|thread| self.set_as(ids, thread, id, set)).is_ok() {
                self.table.write().deferred.remove(&id);
            }
        }
    }

    pub fn add_condition(
        &self,
        thread: &mut Thread,
        id: RequestId,
        condition: Condition,
        as_sent: Modifier,
    ) -> Result<()> {
        let request = self.by_id(id).ok_or(ErrorCode::NOT_FOUND)?;
        let is_added = self.tool.add_condition(thread, request.key(), condition);
        require(is_added, ErrorCode::ILLEGAL_ARGUMENT)?;
        request.modifiers.lock().push(as_sent);
        Ok(())
    }

    fn by_id(&self, id: RequestId) -> Option<Arc<Request>> {
        self.get(Key(id.0.try_into().ok()?))
    }

    pub fn get(&self, key: Key) -> Option<Arc<Request>> {
        self.table.read().by_key.get(&key.0).cloned()
    }

    /// A request that does not exist, or has another kind, is no error.
    pub fn clear(&self, thread: &mut Thread, kind: EventKind, id: RequestId) {
        self.table.write().deferred.retain(|&each, set| (each, set.kind) != (id, kind));
        if let Some(request) = self.by_id(id).filter(|request| request.kind == kind) {
            self.withdraw(thread, &request);
        }
    }

    pub fn clear_breakpoints_in(&self, thread: &mut Thread, classes: &[&Class]) {
        let is_inside = |filter: &Filter| match filter {
            Filter::Location(method, _) => classes.contains(&method.class()),
            _ => false,
        };
        self.clear_where(thread, |request| {
            request.kind == EventKind::Breakpoint && request.filters.iter().any(is_inside)
        });
    }

    /// Drops the requests that can report nothing more, because a class of theirs has been unloaded.
    pub fn clear_orphans(&self, thread: &mut Thread) {
        self.clear_where(thread, |request| {
            request.filters.iter().filter_map(Filter::needed_class).any(Class::is_unloaded)
        });
    }

    pub fn clear_all(&self, thread: &mut Thread, kind: EventKind) {
        self.table.write().deferred.retain(|_, set| set.kind != kind);
        self.clear_where(thread, |request| request.kind == kind);
    }

    fn clear_where(&self, thread: &mut Thread, is_meant: impl Fn(&Request) -> bool) {
        let found: Vec<_> = self
            .table
            .read()
            .by_key
            .values()
            .filter(|request| is_meant(request))
            .cloned()
            .collect();
        found.iter().for_each(|request| self.withdraw(thread, request));
    }
}

fn interest(thread: &Thread, kind: EventKind, filters: &[Filter]) -> Result<Interest> {
    use EventKind::*;
    let scope = filter::scope(thread, filters);
    // These kinds mean nothing without the modifier that says where.
    let from_modifier = |filter: &Filter| match (kind, filter) {
        (Breakpoint, &Filter::Location(method, bci)) => Some(Interest::Breakpoint { method, bci }),
        (SingleStep, Filter::Step(step)) => Some(step.interest(scope.classes.clone())),
        (FieldAccess, Filter::Field(field)) => Some(Interest::FieldAccess(field)),
        (FieldModification, Filter::Field(field)) => Some(Interest::FieldWrite(field)),
        _ => None,
    };
    Ok(match kind {
        Breakpoint | SingleStep | FieldAccess | FieldModification => {
            filters.iter().find_map(from_modifier).ok_or(ErrorCode::ILLEGAL_ARGUMENT)?
        }
        MethodEntry => Interest::MethodEntry(scope),
        MethodExit | MethodExitWithReturnValue => Interest::MethodExit(scope),
        Exception => Interest::ExceptionThrow,
        ThreadStart => Interest::ThreadStart,
        ThreadDeath => Interest::ThreadEnd,
        ClassPrepare => Interest::ClassPrepare,
        ClassUnload => Interest::ClassUnload,
        MonitorContendedEnter | MonitorContendedEntered | MonitorWait | MonitorWaited => {
            Interest::Monitor
        }
        VmStart => Interest::VmStart,
        VmDeath => Interest::VmDeath,
        FramePop | UserDefined | ClassLoad | ExceptionCatch | VmDisconnected => {
            return Err(ErrorCode::INVALID_EVENT_TYPE.into());
        }
    })
}
