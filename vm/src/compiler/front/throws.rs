//! `athrow`. One whose handler is in the same unit becomes a jump, unless a tool wants to hear of it.
//!
//! Only forward jumps are made, and only out of frames that hold no monitor.

use super::builder::Builder;
use super::control::Next;
use super::loops::Paths;
use super::merge::Edge;
use super::scope::Scope;
use crate::classes::Class;
use crate::code::{Layout, NodeId};
use crate::compiler::assumptions;
use crate::config::config;
use crate::interpreter::compiled::Leaving;
use crate::stack::{Position, Site};
use crate::tool::raise::{self, Topic};

/// A path that is on its way to a handler, with the exception as the only operand of its frame.
pub struct Caught {
    depth: u32,
    handler: NodeId,
    edge: Edge,
}

/// The frame that catches an exception, and where. `None` leaves the search to the interpreter.
fn find_handler(mut site: &'static Site, class: &'static Class) -> Option<(&'static Site, NodeId)> {
    loop {
        let (Position::Within(node) | Position::Exactly(node)) = site.position else { return None };
        for (handler, catch_type) in site.body.flow()?.handlers(node) {
            let catches = match catch_type {
                Some(index) => class.is_subtype_of(site.body.pool().resolved_class(index)?),
                None => true,
            };
            if catches {
                return (handler > node).then_some((site, handler));
            }
        }
        site = site.caller.filter(|_| !site.may_hold_locks)?;
    }
}

impl Builder<'_> {
    pub fn throw(&mut self, scope: &Scope, index: usize) -> Next {
        let facts = self.state[index].facts;
        let found = facts.class.filter(|_| facts.is_exact).and_then(|class| {
            let found = find_handler(scope.site(Position::Within(self.node)), class)?;
            self.is_throw_unseen(class).then_some(found)
        });
        let Some((site, handler)) = found else { return self.give_up(scope, Leaving::Check) };
        self.check_non_null(scope, index);
        let exception = self.copy(index);
        let first_operand = site.header_offset as i32 + Layout::operand(0);
        self.replace((first_operand / Layout::SLOT) as usize, exception);
        self.caught.push(Caught { depth: site.depth, handler, edge: self.edge() });
        Next::Stop
    }

    fn is_throw_unseen(&self, class: &Class) -> bool {
        assumptions::depend_on_watchers(Topic::ExceptionThrow, self.root);
        assumptions::depend_on_watchers(Topic::ExceptionCatch, self.root);
        !config().verify_depth && !raise::is_catch_watched(class)
    }

    /// Leads the exceptions that this scope catches to their handlers.
    pub fn land_exceptions(&mut self, scope: &Scope, paths: &mut Paths) {
        let own = self.caught.extract_if(.., |caught| caught.depth == scope.depth());
        for Caught { handler, edge, .. } in own.collect::<Vec<_>>() {
            self.go_on_from(edge);
            self.go_to(scope, handler, paths);
        }
    }
}
