//! What a check knows about code: which is the program's own, where its lines start, and which
//! variables are in scope.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use fathom_protocol::commands::method;
use fathom_protocol::{ErrorCode, Location, MethodId, ReferenceTypeId, SlotRead, Tag, Variable};

use crate::session::is_jdk;
use crate::{Connection, Place, Result, Session};

/// Frames, outermost first, so that a frame's index does not change while it lives.
pub(super) type Stack = Vec<Place>;

pub(super) type MethodKey = (ReferenceTypeId, MethodId);

pub(super) fn method_of(location: Location) -> MethodKey {
    (location.class, location.method)
}

pub(super) fn is_program(place: &Place) -> bool {
    !is_jdk(&place.class)
}

/// Whether a step that returns to this frame must end there. VMs differ on code without lines.
pub(super) fn is_stoppable(place: &Place) -> bool {
    is_program(place) && place.line.is_some() && !place.is_bridge
}

/// The index of the nearest caller that can be stopped in.
pub(super) fn stoppable_caller(stack: &[Place]) -> Option<usize> {
    stack.split_last()?.1.iter().rposition(is_stoppable)
}

/// The places in a frame's class that `break CLASS:LINE` names and no other, in source order.
pub(super) async fn line_starts(
    session: &mut Session,
    frame: Location,
) -> Result<Vec<(i32, Location)>> {
    let mut starts = Vec::new();
    for method in session.class(frame.class).await?.source_methods() {
        for entry in session.lines(frame.class, method).await?.iter() {
            starts.push((entry.line, Location { method: method.id, index: entry.index, ..frame }));
        }
    }
    starts.sort_by_key(|(line, _)| *line);
    let lines = starts.chunk_by(|a, b| a.0 == b.0);
    Ok(lines.filter(|line| line.len() == 1).map(|line| line[0]).collect())
}

/// The variable tables, each asked for once.
#[derive(Default)]
pub(super) struct Scopes(HashMap<MethodKey, Vec<Variable>>);

impl Scopes {
    /// The variables in scope, which are none in code that was compiled without `-g`.
    pub async fn at(
        &mut self,
        connection: &Connection,
        location: Location,
    ) -> Result<Vec<(String, SlotRead)>> {
        let variables = match self.0.entry(method_of(location)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let (class, method) = *unknown.key();
                unknown.insert(
                    match connection.send(method::VariableTable { class, method }).await {
                        Err(error) if error.code() == Some(ErrorCode::ABSENT_INFORMATION) => {
                            Vec::new()
                        }
                        table => table?.variables,
                    },
                )
            }
        };
        let readable = |variable: &Variable| {
            let scope = variable.start..variable.start.saturating_add(variable.length.into());
            let tag = Tag::of_signature(&variable.signature)?;
            let slot = SlotRead { slot: variable.slot, tag };
            scope.contains(&location.index).then(|| (variable.name.clone(), slot))
        };
        Ok(variables.iter().filter_map(readable).collect())
    }
}
