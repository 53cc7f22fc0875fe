//! Exceptions: those of `athrow`, and those that come out of calls.
//!
//! Compiled code tests the catch types and jumps to the handler, or returns with the exception pending. It does so for
//! a call only if the profile has seen that call throw. It deoptimises for any other, and whenever a tool has to be told.

use cranelift_codegen::ir::{Block, InstBuilder, Value};
use fathom_classfile::Kind;

use super::exits::{Exits, Top};
use super::graph_builder::{GraphBuilder, Next};
use super::loops::Worklist;
use crate::code::{Layout, NodeId};
use crate::compiled::deoptimisation::DeoptReason;
use crate::compiled::{exceptions, invalidation};
use crate::compiler::analysis::Scope;
use crate::compiler::analysis::handlers::{self, Destination, Handler, ThrownType};
use crate::compiler::ir::{Emitter, Region, WORD};
use crate::compiler::lower::{heap, type_checks};
use crate::compiler::state::merge::Edge;
use crate::compiler::state::{Facts, Slot};
use crate::config::{Crossing, TagSet};
use crate::instrument::raise::Topic;
use crate::logging;
use crate::stack::{Position, depth};

/// A path that is on its way to a handler, with the exception as the only operand of its frame.
pub struct Caught {
    /// Of the frame that catches. It tells apart the scopes that are open at one time.
    header_offset: usize,
    handler: NodeId,
    edge: Edge,
}

/// Where the exception on top of the stack comes from.
#[derive(Clone, Copy)]
enum Origin {
    /// It is not pending, and no tool has been told of it.
    Throw,
    /// It is pending, and has been reported. `exit` leaves it to the interpreter.
    Call { exit: Block },
}

impl GraphBuilder<'_> {
    pub fn throw(&mut self, scope: &Scope, index: usize) -> Next {
        if logging::is_on(TagSet::Exceptions) {
            return self.deoptimise(scope, DeoptReason::Check);
        }
        self.check_non_null(scope, index);
        self.dispatch(scope, Origin::Throw);
        Next::Stop
    }

    /// The safepoint of a call of a method.
    pub fn call_that_may_throw(
        &mut self,
        scope: &Scope,
        call: impl FnOnce(&mut Emitter, Top) -> Value,
    ) -> Value {
        if !scope.has_thrown(self.node) {
            return self.safepoint(scope, DeoptReason::AfterNonThrowingCall, call);
        }
        let site = scope.site(Position::Within(self.node));
        let Self { ir, state, exits, .. } = self;
        let result = exits.unchecked_safepoint(ir, state, site, call);
        let exit = exits.exit_after_call(ir, state, site, DeoptReason::AfterCall, Some(result));
        let unusual = ir.cold_block();
        Exits::check_watermark(ir, state, unusual);
        self.fork(unusual, |builder| {
            let arguments = [builder.ir.thread(), builder.state.base()];
            let exception = builder.ir.call2(exceptions::pending, arguments);
            builder.ir.branch_if_zero(exception, exit);
            let facts = Facts { is_non_null: true, ..Facts::NONE };
            builder.state.push(Slot::of(Kind::Reference, exception).with_facts(facts));
            builder.dispatch(scope, Origin::Call { exit });
        });
        result
    }

    /// Ends the path, and leads the exception on top of the stack to where it goes.
    fn dispatch(&mut self, scope: &Scope, origin: Origin) {
        let index = self.state.len() - 1;
        let Facts { class, is_exact, .. } = self.state[index].facts;
        let site = scope.site(Position::Within(self.node));
        let dispatch = handlers::search(site, ThrownType { class, is_exact });
        for (class, destination) in dispatch.cases {
            let exception = self.value(index);
            let other = self.ir.new_block();
            type_checks::check_instance(&mut self.ir, exception, class, None, other);
            self.fork(self.ir.block(), |builder| builder.send(scope, origin, destination));
            self.ir.switch_to(other);
        }
        self.send(scope, origin, dispatch.default);
    }

    fn send(&mut self, scope: &Scope, origin: Origin, destination: Destination) {
        let destination = match (origin, destination) {
            // The interpreter has to pop the root frame of a loop's code.
            (_, Destination::Caller) if self.compiled.is_for_loop() => Destination::Interpreter,
            (Origin::Throw, _) => self.unless_watched(scope, destination),
            (Origin::Call { .. }, _) => destination,
        };
        match (origin, destination) {
            (Origin::Throw, Destination::Interpreter) => {
                self.deoptimise(scope, DeoptReason::Check);
            }
            (Origin::Call { exit }, Destination::Interpreter) => self.ir.jump(exit, &[]),
            (Origin::Throw, Destination::Handler(handler)) => self.catch(scope, handler),
            (Origin::Call { .. }, Destination::Handler(handler)) => {
                let thread = self.ir.thread();
                self.ir.call1(exceptions::catch, [thread]);
                self.catch(scope, handler);
            }
            (Origin::Throw, Destination::Caller) => {
                let arguments = [self.ir.thread(), self.value(self.state.len() - 1)];
                self.ir.call2(exceptions::throw, arguments);
                self.return_abruptly();
            }
            (Origin::Call { .. }, Destination::Caller) => self.return_abruptly(),
        }
    }

    /// Leaves a throw to the interpreter if a tool wants to hear of it. The code is invalidated when the watchers change.
    fn unless_watched(&mut self, scope: &Scope, destination: Destination) -> Destination {
        let is_watched = match destination {
            Destination::Handler(_) => exceptions::is_catch_watched,
            Destination::Caller => exceptions::is_throw_watched,
            Destination::Interpreter => return destination,
        };
        let topics = [Topic::ExceptionThrow, Topic::ExceptionCatch];
        for topic in topics {
            invalidation::depend_on_watchers(topic, self.compiled.job.body);
        }
        let index = self.state.len() - 1;
        let facts = self.state[index].facts;
        match facts.class.filter(|_| facts.is_exact) {
            Some(class) if is_watched(class) != 0 => return Destination::Interpreter,
            None if topics.into_iter().any(Topic::is_watched) => {
                let exception = self.value(index);
                let class = heap::class_of(&mut self.ir, exception);
                let is_watched = self.ir.call1(is_watched, [class]);
                let exit = self.exit_block(scope, Position::Within(self.node), DeoptReason::Check);
                self.ir.branch_if(is_watched, exit);
            }
            _ => {}
        }
        destination
    }

    fn catch(&mut self, scope: &Scope, handler: Handler) {
        let exception = self.copy(self.state.len() - 1);
        let header_offset = handler.site.header_offset as usize;
        let first_operand = header_offset + Layout::operand(0) as usize;
        self.state.replace(first_operand / Layout::SLOT as usize, exception);
        self.state.frames += u32::from(depth::is_miscounted(Crossing::Catch, scope.body));
        self.state.frames -= handler.frames_unwound;
        self.caught.push(Caught { header_offset, handler: handler.node, edge: self.edge() });
    }

    /// Returns from the compiled method with the exception pending.
    fn return_abruptly(&mut self) {
        self.state.budget.store(&mut self.ir);
        // The argument slots become the caller's operands again, and may have been overwritten. A call through a
        // `MemberName` has one more operand than its callee has arguments.
        let zero = self.ir.int(WORD, 0);
        for index in 0..=usize::from(self.compiled.job.body.method().argument_slots()) {
            self.ir.store(Region::Frame, zero, self.state.base(), index * Layout::SLOT as usize);
        }
        self.ir.ins().return_(&[zero]);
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
