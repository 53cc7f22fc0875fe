//! Breakpoints by name. Each owns one request for every location that it stands for, in every
//! class of that name, whenever that class is loaded.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use fathom_protocol::commands::{event_request, reference_type, virtual_machine};
use fathom_protocol::{
    ClassStatus, EventKind, Location, Modifier, ReferenceTypeId, RequestId, SuspendPolicy,
    TaggedType, TypeTag,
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
    /// A line of a source file, in every class from it. The name may start with folders.
    SourceLine { file: String, line: i32 },
    /// Just before each write to a field.
    Write { class: String, field: String },
    /// Each throw of the class or of a subclass.
    Throw { class: String, only_uncaught: bool },
}

impl Spot {
    pub fn line(class: &str, line: i32) -> Self {
        Self::Line { class: class.to_owned(), line }
    }

    pub fn method(class: &str, method: &str) -> Self {
        Self::Method { class: class.to_owned(), method: method.to_owned() }
    }

    fn class_filter(&self) -> Modifier {
        match self {
            Self::SourceLine { file, .. } => {
                let pattern = file.rsplit('/').next().unwrap_or_default().to_owned();
                Modifier::SourceNameMatch { pattern }
            }
            Self::Line { class, .. }
            | Self::Method { class, .. }
            | Self::Write { class, .. }
            | Self::Throw { class, .. } => Modifier::ClassMatch { pattern: class.clone() },
        }
    }

    fn kind(&self) -> EventKind {
        match self {
            Self::Write { .. } => EventKind::FieldModification,
            Self::Throw { .. } => EventKind::Exception,
            _ => EventKind::Breakpoint,
        }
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
    /// The class has no bytecode on that line or in a method of that name, or no such field.
    NoCode,
    /// The class was compiled without line numbers.
    NoLineTable,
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
    has_lines: bool,
}

impl Breakpoint {
    fn new(spot: Spot) -> Self {
        Self { spot, classes: HashSet::new(), requests: Vec::new(), has_lines: false }
    }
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
        let on_load = event_request::Set {
            kind: EventKind::ClassPrepare,
            suspend_policy: SuspendPolicy::EventThread,
            modifiers: vec![spot.class_filter()],
        };
        let request = self.connection.send(on_load).await?;
        self.breakpoints.live.insert(request, Breakpoint::new(spot.clone()));
        self.place_in_loaded(request, &spot).await?;
        Ok(BreakpointId(request))
    }

    pub fn placement(&self, id: BreakpointId) -> Result<Placement> {
        let breakpoint = self.breakpoints.live.get(&id.0).ok_or_else(no_such_breakpoint)?;
        let is_line = matches!(breakpoint.spot, Spot::Line { .. } | Spot::SourceLine { .. });
        Ok(match (breakpoint.classes.is_empty(), breakpoint.requests.is_empty()) {
            (true, _) => Placement::Deferred,
            (false, true) if is_line && !breakpoint.has_lines => Placement::NoLineTable,
            (false, true) => Placement::NoCode,
            (false, false) => Placement::Placed,
        })
    }

    pub async fn delete(&mut self, id: BreakpointId) -> Result<()> {
        let breakpoint = self.breakpoints.live.remove(&id.0).ok_or_else(no_such_breakpoint)?;
        self.breakpoints.deleted.insert(id.0);
        self.cancel(EventKind::ClassPrepare, id.0).await?;
        for request in breakpoint.requests {
            self.cancel(breakpoint.spot.kind(), request).await?;
        }
        Ok(())
    }

    /// The breakpoint that an event's request belongs to.
    pub fn breakpoint_of(&self, request: RequestId) -> Option<BreakpointId> {
        let mut live = self.breakpoints.live.iter();
        live.find(|(_, live)| live.requests.contains(&request)).map(|(key, _)| BreakpointId(*key))
    }

    pub(super) async fn place_deferred(&mut self, key: RequestId, class: TaggedType) -> Result<()> {
        let Some(breakpoint) = self.breakpoints.live.get(&key) else { return Ok(()) };
        if breakpoint.classes.contains(&class.id) {
            return Ok(());
        }
        let spot = breakpoint.spot.clone();
        let Some(filters) = self.filters(&spot, class).await? else { return Ok(()) };
        let has_lines = !filters.is_empty() || self.has_lines(class.id).await?;
        let mut requests = Vec::new();
        for filter in filters {
            requests.push(self.request(spot.kind(), Action::Stop, vec![filter]).await?);
        }
        self.breakpoints.live.entry(key).and_modify(|live| {
            live.classes.insert(class.id);
            live.requests.extend(requests);
            live.has_lines |= has_lines;
        });
        Ok(())
    }

    /// A VM drops the breakpoints in a class that is redefined.
    pub(super) async fn place_again(&mut self, class: ReferenceTypeId) -> Result<()> {
        let live = self.breakpoints.live.iter().filter(|(_, live)| live.classes.contains(&class));
        for (key, spot) in live.map(|(key, live)| (*key, live.spot.clone())).collect::<Vec<_>>() {
            let old = self.breakpoints.live.insert(key, Breakpoint::new(spot.clone()));
            for request in old.into_iter().flat_map(|old| old.requests) {
                self.cancel(spot.kind(), request).await?;
            }
            self.place_in_loaded(key, &spot).await?;
        }
        Ok(())
    }

    async fn place_in_loaded(&mut self, key: RequestId, spot: &Spot) -> Result<()> {
        let classes = match spot.class_filter() {
            Modifier::ClassMatch { pattern } => self.classes_named(&pattern).await?,
            _ => {
                let mut all = self.connection.send(virtual_machine::AllClasses {}).await?;
                all.retain(|info| info.class.tag != TypeTag::Array);
                all.retain(|info| info.status.contains(ClassStatus::PREPARED));
                all.into_iter().map(|info| info.class).collect()
            }
        };
        for class in classes {
            self.place_deferred(key, class).await?;
        }
        Ok(())
    }

    /// One for each request that the spot needs in a class, unless it is not about that class.
    async fn filters(&mut self, spot: &Spot, class: TaggedType) -> Result<Option<Vec<Modifier>>> {
        let id = class.id;
        match spot {
            Spot::Write { field: name, .. } => {
                let fields = self.connection.send(reference_type::Fields { class: id }).await?;
                let named = fields.iter().filter(|field| field.name == *name);
                return Ok(Some(
                    named.map(|f| Modifier::FieldOnly { class: id, field: f.id }).collect(),
                ));
            }
            Spot::Throw { only_uncaught, .. } => {
                let caught = !only_uncaught;
                return Ok(Some(vec![Modifier::ExceptionOnly {
                    class: id,
                    caught,
                    uncaught: true,
                }]));
            }
            Spot::SourceLine { file, .. } => {
                let file = Path::new(file);
                let Some(source) = self.source_file(id).await?.filter(|name| file.ends_with(name))
                else {
                    return Ok(None);
                };
                let name = self.class(id).await?.name.replace('.', "/");
                let path = Path::new(&name).with_file_name(source);
                if !path.ends_with(file) && !file.ends_with(path) {
                    return Ok(None);
                }
            }
            Spot::Line { .. } | Spot::Method { .. } => {}
        }
        let locations = self.locations(spot, class).await?.into_iter();
        Ok(Some(locations.map(|location| Modifier::LocationOnly { location }).collect()))
    }

    async fn has_lines(&mut self, class: ReferenceTypeId) -> Result<bool> {
        for method in &self.class(class).await?.methods {
            if !self.lines(class, method).await?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn locations(&mut self, spot: &Spot, class: TaggedType) -> Result<Vec<Location>> {
        let mut locations = Vec::new();
        for method in &self.class(class.id).await?.methods {
            let index = match spot {
                Spot::Method { method: name, .. } => {
                    (method.name == *name && has_code(method)).then_some(0)
                }
                Spot::Write { .. } | Spot::Throw { .. } => None,
                Spot::Line { line, .. } | Spot::SourceLine { line, .. } => {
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
