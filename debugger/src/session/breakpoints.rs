//! Breakpoints by name. Each owns one request for every location that it stands for, in every
//! class of that name, whenever that class is loaded.

use std::collections::{BTreeMap, HashSet};

use fathom_protocol::commands::event_request;
use fathom_protocol::{
    EventKind, Location, Modifier, ReferenceTypeId, RequestId, SuspendPolicy, TaggedType,
};

use super::symbols::has_code;
use crate::{Action, Error, Result, Session};

/// Where to break. Classes have their dotted binary names, such as `pkg.Outer$Inner`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spot {
    /// The start of the line, in each of the class's methods that has code on it.
    Line { class: String, line: i32 },
    /// The start of every overload.
    Method { class: String, method: String },
}

impl Spot {
    pub fn line(class: &str, line: i32) -> Self {
        Self::Line { class: class.to_owned(), line }
    }

    pub fn method(class: &str, method: &str) -> Self {
        Self::Method { class: class.to_owned(), method: method.to_owned() }
    }

    fn class(&self) -> &str {
        let (Self::Line { class, .. } | Self::Method { class, .. }) = self;
        class
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BreakpointId(RequestId);

/// Whether a breakpoint is in the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Placement {
    /// The class has not been loaded.
    Deferred,
    Placed,
    /// The class has no bytecode on that line or in a method of that name.
    NoCode,
}

/// Keyed by the request that reports the loading of a breakpoint's class.
#[derive(Default)]
pub(super) struct Breakpoints {
    live: BTreeMap<RequestId, Breakpoint>,
    /// An event for one of these may still be on its way.
    deleted: HashSet<RequestId>,
}

struct Breakpoint {
    spot: Spot,
    classes: HashSet<ReferenceTypeId>,
    requests: Vec<RequestId>,
}

impl Breakpoints {
    pub fn defers(&self, request: RequestId) -> bool {
        self.live.contains_key(&request) || self.deleted.contains(&request)
    }
}

impl Session {
    /// Sets a breakpoint. The class need not be loaded yet.
    pub async fn break_at(&mut self, spot: Spot) -> Result<BreakpointId> {
        // Watching for the class before looking for it leaves no moment for it to slip through.
        let class = spot.class().to_owned();
        let on_load = event_request::Set {
            kind: EventKind::ClassPrepare,
            suspend_policy: SuspendPolicy::EventThread,
            modifiers: vec![Modifier::ClassMatch { pattern: class.clone() }],
        };
        let request = self.connection.send(on_load).await?;
        let breakpoint = Breakpoint { spot, classes: HashSet::new(), requests: Vec::new() };
        self.breakpoints.live.insert(request, breakpoint);
        for class in self.classes_named(&class).await? {
            self.place_deferred(request, class).await?;
        }
        Ok(BreakpointId(request))
    }

    pub fn placement(&self, id: BreakpointId) -> Result<Placement> {
        let breakpoint = self.breakpoints.live.get(&id.0).ok_or_else(no_such_breakpoint)?;
        Ok(match (breakpoint.classes.is_empty(), breakpoint.requests.is_empty()) {
            (true, _) => Placement::Deferred,
            (false, true) => Placement::NoCode,
            (false, false) => Placement::Placed,
        })
    }

    pub async fn delete(&mut self, id: BreakpointId) -> Result<()> {
        let breakpoint = self.breakpoints.live.remove(&id.0).ok_or_else(no_such_breakpoint)?;
        self.breakpoints.deleted.insert(id.0);
        self.cancel(EventKind::ClassPrepare, id.0).await?;
        for request in breakpoint.requests {
            self.cancel(EventKind::Breakpoint, request).await?;
        }
        Ok(())
    }

    pub(super) async fn place_deferred(&mut self, key: RequestId, class: TaggedType) -> Result<()> {
        let Some(breakpoint) = self.breakpoints.live.get_mut(&key) else { return Ok(()) };
        if !breakpoint.classes.insert(class.id) {
            return Ok(());
        }
        let spot = breakpoint.spot.clone();
        for location in self.locations(&spot, class).await? {
            let modifiers = vec![Modifier::LocationOnly { location }];
            let request = self.request(EventKind::Breakpoint, Action::Stop, modifiers).await?;
            self.breakpoints.live.entry(key).and_modify(|live| live.requests.push(request));
        }
        Ok(())
    }

    async fn locations(&mut self, spot: &Spot, class: TaggedType) -> Result<Vec<Location>> {
        let mut locations = Vec::new();
        for method in &self.class(class.id).await?.methods {
            let index = match spot {
                Spot::Method { method: name, .. } => {
                    (method.name == *name && has_code(method)).then_some(0)
                }
                Spot::Line { line, .. } => {
                    let lines = self.lines(class.id, method).await?;
                    lines.iter().find(|entry| entry.line == *line).map(|entry| entry.index)
                }
            };
            locations.extend(index.map(|index| Location {
                type_tag: class.tag,
                class: class.id,
                method: method.id,
                index,
            }));
        }
        Ok(locations)
    }
}

fn no_such_breakpoint() -> Error {
    Error::NotFound("such breakpoint".into())
}
