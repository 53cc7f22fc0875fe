//! Searching the handlers for an exception at compile time, so that a throw can become tests and jumps.

use crate::code::NodeId;
use crate::model::Class;
use crate::stack::{Position, Site};

/// Where an exception goes.
#[derive(Clone, Copy)]
pub enum Destination {
    Handler(Handler),
    /// Out of the compiled method.
    Caller,
    /// The interpreter has to search.
    Interpreter,
}

#[derive(Clone, Copy)]
pub struct Handler {
    /// The frame that catches.
    pub site: &'static Site,
    pub node: NodeId,
    pub frames_unwound: u32,
}

/// What is known of an exception's class.
#[derive(Clone, Copy)]
pub struct ThrownType {
    pub class: Option<&'static Class>,
    pub is_exact: bool,
}

pub struct Dispatch {
    /// The classes to test for, in order.
    pub cases: Vec<(&'static Class, Destination)>,
    pub default: Destination,
}

/// Searches the frame at `site`, and those that it is inlined into. The search is left to the interpreter where it meets
/// an unresolved catch type, would unwind a frame that may hold a monitor, or ends in a backward jump.
pub fn search(site: &'static Site, thrown: ThrownType) -> Dispatch {
    let mut cases = Vec::new();
    let default = add_cases(site, thrown, &mut cases).unwrap_or(Destination::Interpreter);
    Dispatch { cases, default }
}

/// Appends the catch types to test, and returns where the exception goes if none matches. `None` if the search cannot
/// be finished here.
fn add_cases(
    mut site: &'static Site,
    thrown: ThrownType,
    cases: &mut Vec<(&'static Class, Destination)>,
) -> Option<Destination> {
    let mut frames_unwound = 0;
    loop {
        let (Position::Within(from) | Position::Exactly(from)) = site.position else { return None };
        for (node, catch_type) in site.body.flow()?.handlers(from) {
            let handler = Destination::Handler(Handler { site, node, frames_unwound });
            let destination = if node > from { handler } else { Destination::Interpreter };
            let Some(index) = catch_type else { return Some(destination) };
            let caught = site.body.pool().resolved_class(index)?;
            if thrown.class.is_some_and(|class| class.is_subtype_of(caught)) {
                return Some(destination);
            }
            if !thrown.is_exact {
                cases.push((caught, destination));
            }
        }
        match site.caller {
            _ if site.may_hold_locks => return None,
            Some(caller) => site = caller,
            None => return Some(Destination::Caller),
        }
        frames_unwound += 1;
    }
}
