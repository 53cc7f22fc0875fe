//! Sets breakpoints by name. A breakpoint owns one event request for each of its locations, in each
//! class that matches its name, including classes that are loaded later.

use std::collections::HashMap;
use std::path::Path;

use fathom_protocol::commands::{event_request, virtual_machine};
use fathom_protocol::{
    ClassStatus, EventKind, Modifier, ReferenceTypeId, RequestId, SuspendPolicy, TaggedType,
    TypeTag,
};

use super::breakpoint_table::{Breakpoint, Loads, Placed, Scope, no_such_breakpoint};
use super::class_names::{ClassName, Fit};
use super::symbols::class_name;
use crate::source_files::comparable_name;
use crate::{Result, Session, Spot};

/// Names a breakpoint within its session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BreakpointId(pub(super) RequestId);

/// Whether a breakpoint is in the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Placement {
    /// The class has not been loaded.
    Deferred,
    /// It is set in at least one loaded class.
    Placed,
    /// The class has no bytecode on that line or in a method of that name, or no such field.
    NoCode,
    /// The class was compiled without line numbers.
    NoLineTable,
}

impl Session {
    /// Sets a breakpoint. The class need not be loaded yet.
    pub async fn break_at(&mut self, spot: Spot) -> Result<BreakpointId> {
        self.break_within(spot, Scope::default()).await
    }

    pub(crate) async fn break_within(
        &mut self,
        mut spot: Spot,
        scope: Scope,
    ) -> Result<BreakpointId> {
        if let Spot::SourceLine { file, .. } = &mut spot {
            *file = comparable_name(file);
        }
        let fit = match (&spot, spot.class()) {
            (Spot::Throw { .. }, Some(name)) => self.least_fit(name, Fit::Library).await?,
            (_, Some(name)) => self.least_fit(name, Fit::Imported).await?,
            (_, None) => Fit::Whole,
        };
        // The request comes before the search, so a class that loads in between is not missed.
        let key = self.watch_loads(spot.class_filter()).await?;
        self.breakpoints.loads.insert(key, Loads::Named(key));
        let breakpoint = Breakpoint {
            spot: spot.clone(),
            scope,
            fit,
            near_miss: None,
            classes: HashMap::new(),
            nested_loads: HashMap::new(),
            has_lines: false,
        };
        self.breakpoints.live.insert(key, breakpoint);
        for class in self.candidates(&spot).await? {
            self.consider(key, class).await?;
        }
        Ok(BreakpointId(key))
    }

    /// How well a class must fit a name. If the program has a class of just that name, a class of
    /// the JDK must not stand in for it until it is loaded.
    pub(crate) async fn least_fit(&self, name: ClassName<'_>, usual: Fit) -> Result<Fit> {
        let paths = self.connection.send(virtual_machine::ClassPaths {}).await?;
        let files = [name.0.replace('.', "/"), name.0.replace('.', "$")];
        let mut folders =
            paths.class_path.iter().map(|entry| Path::new(&paths.base_dir).join(entry));
        let exists = folders
            .any(|folder| files.iter().any(|file| folder.join(format!("{file}.class")).is_file()));
        Ok(if exists { Fit::Whole } else { usual })
    }

    /// Whether a breakpoint is in the code yet, or why not.
    pub fn placement(&self, id: BreakpointId) -> Result<Placement> {
        let breakpoint = self.breakpoints.live.get(&id.0).ok_or_else(no_such_breakpoint)?;
        let is_line = matches!(breakpoint.spot, Spot::Line { .. } | Spot::SourceLine { .. });
        Ok(match (breakpoint.classes.is_empty(), breakpoint.requests().next()) {
            (true, _) => Placement::Deferred,
            (false, None) if is_line && !breakpoint.has_lines => Placement::NoLineTable,
            (false, None) => Placement::NoCode,
            (false, Some(_)) => Placement::Placed,
        })
    }

    /// A loaded class that the breakpoint's name would mean if it were written in full.
    pub(crate) fn near_miss(&self, id: BreakpointId) -> Option<&str> {
        Some(&self.breakpoints.live.get(&id.0)?.near_miss.as_ref()?.1)
    }

    /// Removes a breakpoint from every class.
    pub async fn delete(&mut self, id: BreakpointId) -> Result<()> {
        self.cancel(EventKind::ClassPrepare, id.0).await?;
        self.withdraw_all(id.0).await?;
        self.breakpoints.live.remove(&id.0);
        Ok(())
    }

    /// The breakpoint that an event's request belongs to.
    pub fn breakpoint_of(&self, request: RequestId) -> Option<BreakpointId> {
        let mut live = self.breakpoints.live.iter();
        let owner = live.find(|(_, live)| live.requests().any(|own| own == request));
        owner.map(|(key, _)| BreakpointId(*key))
    }

    pub(super) async fn class_loaded(
        &mut self,
        request: RequestId,
        class: TaggedType,
    ) -> Result<()> {
        let is_live = |key| self.breakpoints.live.contains_key(&key);
        match self.breakpoints.loads[&request] {
            Loads::Named(key) if is_live(key) => self.consider(key, class).await,
            Loads::Nested(key) if is_live(key) => self.place_in(key, class).await,
            _ => Ok(()),
        }
    }

    /// A jump forward in a replay passes over the loading of classes.
    pub(super) async fn place_in_new_classes(&mut self) -> Result<()> {
        let spots: Vec<_> =
            self.breakpoints.live.iter().map(|(&key, live)| (key, live.spot.clone())).collect();
        for (key, spot) in spots {
            for class in self.candidates(&spot).await? {
                self.consider(key, class).await?;
            }
        }
        Ok(())
    }

    /// A VM drops the breakpoints in a class that the debugger redefines.
    pub(super) async fn place_again(&mut self, class: ReferenceTypeId) -> Result<()> {
        let mut stale = Vec::new();
        for (&key, live) in &mut self.breakpoints.live {
            stale.extend(live.classes.remove(&class).map(|placed| (key, live.spot.kind(), placed)));
        }
        for (key, kind, placed) in stale {
            for request in placed.requests {
                self.cancel(kind, request).await?;
            }
            self.place_in(key, placed.class).await?;
        }
        Ok(())
    }

    /// The loaded classes that a spot may be about, the likeliest first.
    async fn candidates(&mut self, spot: &Spot) -> Result<Vec<TaggedType>> {
        let Some(name) = spot.class() else {
            let all: Vec<_> = self.loaded_classes().await?.map(|(class, _)| class).collect();
            self.fetch_origins(all.iter().map(|class| class.id)).await?;
            return Ok(all);
        };
        let exact = self.classes_named(name.0).await?;
        if !exact.is_empty() {
            return Ok(exact);
        }
        let all = self.loaded_classes().await?;
        let mut fitting: Vec<_> =
            all.filter_map(|(class, binary)| Some((name.fit(&binary)?, class))).collect();
        fitting.sort_by_key(|(fit, _)| std::cmp::Reverse(*fit));
        Ok(fitting.into_iter().map(|(_, class)| class).collect())
    }

    pub(crate) async fn loaded_classes(
        &self,
    ) -> Result<impl Iterator<Item = (TaggedType, String)> + use<>> {
        let mut all = self.connection.send(virtual_machine::AllClasses {}).await?;
        all.retain(|info| info.class.tag != TypeTag::Array);
        all.retain(|info| info.status.contains(ClassStatus::PREPARED));
        Ok(all.into_iter().map(|info| (info.class, class_name(&info.signature))))
    }

    /// Places a breakpoint in a class, if its spot is about that class.
    async fn consider(&mut self, key: RequestId, class: TaggedType) -> Result<()> {
        let spot = self.breakpoints.get(key)?.spot.clone();
        if let Spot::SourceLine { file, .. } = &spot {
            let is_meant = self.is_from(class.id, file).await?;
            return if is_meant { self.place_in(key, class).await } else { Ok(()) };
        }
        let binary = self.class(class.id).await?.name.clone();
        let Some(fit) = spot.class().and_then(|name| name.fit(&binary)) else { return Ok(()) };
        let breakpoint = self.breakpoints.get(key)?;
        if fit < breakpoint.fit {
            breakpoint.near_miss = breakpoint.near_miss.take().max(Some((fit, binary)));
            return Ok(());
        }
        if fit > std::mem::replace(&mut breakpoint.fit, fit) {
            self.withdraw_all(key).await?;
        }
        self.place_in(key, class).await?;
        let lacks_line = self.breakpoints.get(key)?.classes[&class.id].requests.is_empty();
        if lacks_line && matches!(spot, Spot::Line { .. }) {
            self.place_in_nested(key, &binary).await?;
        }
        Ok(())
    }

    async fn place_in_nested(&mut self, key: RequestId, outer: &str) -> Result<()> {
        let prefix = format!("{outer}$");
        if !self.breakpoints.get(key)?.nested_loads.contains_key(outer) {
            let loads =
                self.watch_loads(Modifier::ClassMatch { pattern: format!("{prefix}*") }).await?;
            self.breakpoints.loads.insert(loads, Loads::Nested(key));
            self.breakpoints.get(key)?.nested_loads.insert(outer.to_owned(), loads);
        }
        for (class, _) in self.loaded_classes().await?.filter(|(_, name)| name.starts_with(&prefix))
        {
            self.place_in(key, class).await?;
        }
        Ok(())
    }

    async fn place_in(&mut self, key: RequestId, class: TaggedType) -> Result<()> {
        let breakpoint = self.breakpoints.get(key)?;
        if breakpoint.classes.contains_key(&class.id) {
            return Ok(());
        }
        let spot = breakpoint.spot.clone();
        let Scope { count, instance, is_alone } = breakpoint.scope;
        let count = count.map(|count| Modifier::Count { count: count.get() });
        let instance = instance.map(|object| Modifier::InstanceOnly { object });
        let suspend_policy = if is_alone { SuspendPolicy::EventThread } else { SuspendPolicy::All };
        let filters = self.filters(&spot, class).await?;
        let has_lines = !filters.is_empty() || self.has_lines(class.id).await?;
        let mut requests = Vec::new();
        for filter in filters {
            let modifiers =
                [filter].into_iter().chain(instance.clone()).chain(count.clone()).collect();
            let request = event_request::Set { kind: spot.kind(), suspend_policy, modifiers };
            requests.push(self.connection.send(request).await?);
        }
        let breakpoint = self.breakpoints.get(key)?;
        breakpoint.classes.insert(class.id, Placed { class, requests });
        breakpoint.has_lines |= has_lines;
        Ok(())
    }

    /// Takes a breakpoint out of all its classes.
    async fn withdraw_all(&mut self, key: RequestId) -> Result<()> {
        let breakpoint = self.breakpoints.get(key)?;
        let kind = breakpoint.spot.kind();
        let mut requests: Vec<_> = breakpoint.requests().map(|request| (kind, request)).collect();
        requests
            .extend(breakpoint.nested_loads.drain().map(|(_, id)| (EventKind::ClassPrepare, id)));
        breakpoint.classes.clear();
        for (kind, request) in requests {
            self.cancel(kind, request).await?;
        }
        Ok(())
    }

    async fn watch_loads(&self, filter: Modifier) -> Result<RequestId> {
        let on_load = event_request::Set {
            kind: EventKind::ClassPrepare,
            suspend_policy: SuspendPolicy::EventThread,
            modifiers: vec![filter],
        };
        self.connection.send(on_load).await
    }
}
