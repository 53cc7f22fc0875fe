//! `athrow`. A throw whose handler is in the same compiled method becomes a jump, unless a tool watches
//! for it. Any other deoptimises.

use super::graph_builder::{GraphBuilder, Next};
use super::loops::Worklist;
use crate::code::{Layout, NodeId};
use crate::compiled::deoptimisation::DeoptReason;
use crate::compiled::invalidation;
use crate::compiler::analysis::{Scope, handlers};
use crate::compiler::state::merge::Edge;
use crate::config::{Crossing, TagSet};
use crate::instrument::raise::{self, Topic};
use crate::logging;
use crate::model::Class;
use crate::stack::{Position, depth};

/// A path that is on its way to a handler, with the exception as the only operand of its frame.
pub struct Caught {
    /// Of the frame that catches. It tells apart the scopes that are open at one time.
    header_offset: usize,
    handler: NodeId,
    edge: Edge,
}

impl GraphBuilder<'_> {
    pub fn throw(&mut self, scope: &Scope, index: usize) -> Next {
        let facts = self.state[index].facts;
        let handler = facts.class.filter(|_| facts.is_exact).and_then(|class| {
            let handler = handlers::find(scope.site(Position::Within(self.node)), class)?;
            self.assume_throw_unwatched(class).then_some(handler)
        });
        let Some(handler) = handler else { return self.deoptimise(scope, DeoptReason::Check) };
        self.check_non_null(scope, index);
        let exception = self.copy(index);
        let header_offset = handler.site.header_offset as usize;
        let first_operand = header_offset + Layout::operand(0) as usize;
        self.state.replace(first_operand / Layout::SLOT as usize, exception);
        self.state.frames += u32::from(depth::is_miscounted(Crossing::Catch, scope.body));
        self.state.frames -= handler.frames_unwound;
        self.caught.push(Caught { header_offset, handler: handler.node, edge: self.edge() });
        Next::Stop
    }

    /// False if a tool or a log watches for exceptions of this class. The code is invalidated if that changes.
    fn assume_throw_unwatched(&self, class: &Class) -> bool {
        for topic in [Topic::ExceptionThrow, Topic::ExceptionCatch] {
            invalidation::depend_on_watchers(topic, self.compiled.job.body);
        }
        !raise::is_catch_watched(class) && !logging::is_on(TagSet::Exceptions)
    }

    /// Leads the exceptions that this scope catches to their handlers.
    pub fn enter_handlers(&mut self, scope: &Scope, worklist: &mut Worklist) {
        let is_own = |caught: &mut Caught| caught.header_offset == scope.header_offset();
        let own: Vec<_> = self.caught.extract_if(.., is_own).collect();
        for Caught { handler, edge, .. } in own {
            self.resume(edge);
            self.go_to(scope, handler, worklist);
        }
    }
}
