//! `athrow`. One whose handler is in the same unit becomes a jump, unless a tool wants to hear of it.
//!
//! Only forward jumps are made, and only out of frames that hold no monitor.

use super::builder::Builder;
use super::control::Next;
use super::loops::Paths;
use super::merge::Edge;
use super::scope::Scope;
use crate::code::{Layout, NodeId};
use crate::compiled::assumptions;
use crate::compiled::transitions::DeoptReason;
use crate::config::Crossing;
use crate::instrument::raise;
use crate::instrument::raise::Topic;
use crate::model::Class;
use crate::stack::{Position, Site, depth};

/// A path that is on its way to a handler, with the exception as the only operand of its frame.
pub struct Caught {
    /// Of the frame that catches. No two frames that are open at once have the same.
    header_offset: usize,
    handler: NodeId,
    edge: Edge,
}

struct Handler {
    site: &'static Site,
    node: NodeId,
    frames_unwound: u32,
}

/// `None` leaves the search to the interpreter.
fn find_handler(mut site: &'static Site, class: &'static Class) -> Option<Handler> {
    let mut frames_unwound = 0;
    loop {
        let (Position::Within(from) | Position::Exactly(from)) = site.position else { return None };
        for (node, catch_type) in site.body.flow()?.handlers(from) {
            let catches = match catch_type {
                Some(index) => class.is_subtype_of(site.body.pool().resolved_class(index)?),
                None => true,
            };
            if catches {
                return (node > from).then_some(Handler { site, node, frames_unwound });
            }
        }
        site = site.caller.filter(|_| !site.may_hold_locks)?;
        frames_unwound += 1;
    }
}

impl Builder<'_> {
    pub fn throw(&mut self, scope: &Scope, index: usize) -> Next {
        let facts = self.state[index].facts;
        let found = facts.class.filter(|_| facts.is_exact).and_then(|class| {
            let found = find_handler(scope.site(Position::Within(self.node)), class)?;
            self.is_throw_unseen(class).then_some(found)
        });
        let Some(handler) = found else { return self.give_up(scope, DeoptReason::Check) };
        self.check_non_null(scope, index);
        let exception = self.copy(index);
        let header_offset = handler.site.header_offset as usize;
        let first_operand = header_offset + Layout::operand(0) as usize;
        self.replace(first_operand / Layout::SLOT as usize, exception);
        self.state.frames += u32::from(depth::is_miscounted(Crossing::Catch, scope.body));
        self.state.frames -= handler.frames_unwound;
        self.caught.push(Caught { header_offset, handler: handler.node, edge: self.edge() });
        Next::Stop
    }

    fn is_throw_unseen(&self, class: &Class) -> bool {
        assumptions::depend_on_watchers(Topic::ExceptionThrow, self.root);
        assumptions::depend_on_watchers(Topic::ExceptionCatch, self.root);
        !raise::is_catch_watched(class)
    }

    /// Leads the exceptions that this scope catches to their handlers.
    pub fn land_exceptions(&mut self, scope: &Scope, paths: &mut Paths) {
        let is_own = |caught: &mut Caught| caught.header_offset == scope.header_offset();
        for Caught { handler, edge, .. } in self.caught.extract_if(.., is_own).collect::<Vec<_>>() {
            self.go_on_from(edge);
            self.go_to(scope, handler, paths);
        }
    }
}
