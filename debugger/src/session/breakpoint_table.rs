//! A session's breakpoints, and the event requests that each one owns.

use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroI32;

use fathom_protocol::{ObjectId, ReferenceTypeId, RequestId, TaggedType};

use super::class_names::Fit;
use crate::{Error, Result, Spot};

#[derive(Default)]
pub(super) struct Breakpoints {
    /// Keyed by the `ClassPrepare` request that watches for its classes.
    pub live: BTreeMap<RequestId, Breakpoint>,
    /// Every such request. An event for a deleted breakpoint's may still be on its way.
    pub loads: HashMap<RequestId, Loads>,
}

/// The classes that a request reports, and for which breakpoint.
#[derive(Clone, Copy)]
pub(super) enum Loads {
    Named(RequestId),
    Nested(RequestId),
}

/// Which hits of a breakpoint count, and what they stop.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Scope {
    /// Each of its locations stops only at its Nth hit.
    pub count: Option<NonZeroI32>,
    /// The one object whose field is watched.
    pub instance: Option<ObjectId>,
    /// Whether the other threads run on.
    pub is_alone: bool,
}

pub(super) struct Breakpoint {
    pub spot: Spot,
    pub scope: Scope,
    /// Classes that match the name less well than this are rejected.
    pub fit: Fit,
    /// The best match among the classes that were rejected.
    pub near_miss: Option<(Fit, String)>,
    pub classes: HashMap<ReferenceTypeId, Placed>,
    /// By the name of the outer class.
    pub nested_loads: HashMap<String, RequestId>,
    pub has_lines: bool,
}

pub(super) struct Placed {
    pub class: TaggedType,
    pub requests: Vec<RequestId>,
}

impl Breakpoint {
    pub(super) fn requests(&self) -> impl Iterator<Item = RequestId> {
        self.classes.values().flat_map(|placed| &placed.requests).copied()
    }
}

impl Breakpoints {
    pub fn defers(&self, request: RequestId) -> bool {
        self.loads.contains_key(&request)
    }

    pub(super) fn get(&mut self, key: RequestId) -> Result<&mut Breakpoint> {
        self.live.get_mut(&key).ok_or_else(no_such_breakpoint)
    }
}

pub(super) fn no_such_breakpoint() -> Error {
    Error::NotFound("such breakpoint".into())
}
