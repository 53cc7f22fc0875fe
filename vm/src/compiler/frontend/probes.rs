//! Probes in compiled code. Their event filters are tested in line, and only a hit deoptimises.

use std::sync::Arc;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{AtomicRmwOp, Block, InstBuilder};

use super::conditions::Probe;
use super::graph_builder::{GraphBuilder, Next};
use crate::code::SlotType;
use crate::compiled::deoptimisation::DeoptReason;
use crate::compiler::analysis::Scope;
use crate::compiler::ir::{Region, WORD};
use crate::compiler::lower::heap;
use crate::instrument::probes::Compared;
use crate::instrument::{Condition, EventFilter, probes};
use crate::stack::Position;
use crate::threads::offsets;

/// One event filter, as it applies at one probe.
struct FilterTest {
    filter: Arc<EventFilter>,
    subject: Compared,
    conditions: Vec<Arc<Condition>>,
}

impl GraphBuilder<'_> {
    pub fn probe(&mut self, scope: &Scope) -> Next {
        let position = Position::Exactly(self.node);
        let Some(mut filters) = probes::filters_at(scope.body, self.node) else {
            let reason = DeoptReason::UnresolvedProbe;
            self.exits.deoptimise(&mut self.ir, &mut self.state, scope.site(position), reason);
            return Next::Stop;
        };
        // After a hit the interpreter tests every filter again. A count that was decremented before the
        // hit would be decremented twice, so only the last filter may have one.
        filters.sort_by_key(|(filter, _)| filter.skips.is_some());
        let can_test = filters.iter().rev().skip(1).all(|(filter, _)| filter.skips.is_none());
        let bci = scope.flow.node(self.node).bci;
        let describe = |(filter, subject): (Arc<EventFilter>, Compared)| {
            let mut conditions = filter.conditions.read().clone();
            conditions.retain(|each| each.applies_at(scope.body, bci));
            FilterTest { filter, subject, conditions }
        };
        let tests: Vec<_> = filters.into_iter().map(describe).collect();
        // Each test runs on a copy of the state, and would materialise the object again. The TLAB has no room for that.
        if tests.iter().any(|test| self.may_read_virtual_object(scope, test)) {
            self.state.materialise_all(&mut self.ir);
        }
        let hit = self.exit_block(scope, position, DeoptReason::Probe);
        if !can_test {
            self.ir.jump(hit, &[]);
            return Next::Stop;
        }
        for test in &tests {
            let miss = self.ir.new_block();
            // The values that the tests load are not available on every path to `miss`.
            self.fork(self.ir.block(), |builder| {
                builder.test_filter(Probe { scope, hit }, test, miss);
                builder.ir.jump(hit, &[]);
            });
            self.ir.switch_to(miss);
        }
        Next::Continue
    }

    fn may_read_virtual_object(&self, scope: &Scope, test: &FilterTest) -> bool {
        let subject = self.subject_index(scope, test.subject).map(|index| self.state[index]);
        let reads_subject =
            test.filter.instance.is_some() || matches!(test.subject, Compared::Operand(_));
        let is_virtual = subject.is_some_and(|slot| slot.virtual_object.is_some());
        !test.conditions.is_empty() || reads_subject && is_virtual
    }

    /// Goes to `miss` unless the filter passes.
    fn test_filter(&mut self, probe: Probe, test: &FilterTest, miss: Block) {
        let FilterTest { ref filter, subject, ref conditions } = *test;
        let scope = probe.scope;
        if let Some(only) = filter.thread {
            let thread = self.ir.thread();
            let id = self.ir.load(WORD, Region::Immutable, thread, offsets::ID);
            let is_other = self.ir.compare_with(IntCC::NotEqual, id, only.0);
            self.ir.branch_if(is_other, miss);
        }
        let index = self.subject_index(scope, subject);
        if let (Compared::Operand(_), Some(index)) = (subject, index) {
            // With a null holder the bytecode throws, and accesses no field.
            let object = self.value(index);
            self.ir.branch_if_zero(object, miss);
        }
        if let (Compared::Element(_, wanted), Some(index)) = (subject, index) {
            let element = self.value(index + 1);
            let is_other = self.ir.compare_with(IntCC::NotEqual, element, wanted as u64);
            self.ir.branch_if(is_other, miss);
        }
        if let (Some(only), Some(index)) = (&filter.instance, index) {
            let object = self.value(index);
            let wanted = heap::load_root(&mut self.ir, only.root());
            let is_other = self.ir.ins().icmp(IntCC::NotEqual, object, wanted);
            self.ir.branch_if(is_other, miss);
        }
        for condition in conditions {
            condition.classes.iter().for_each(|named| self.compiled.depend_on(named.class()));
            self.branch_unless(probe, &condition.term, miss);
        }
        if let Some(skips) = &filter.skips {
            // The code is invalidated before the filter is dropped.
            let counter = self.ir.address(skips);
            let minus_one = self.ir.int(WORD, u64::MAX);
            let flags = self.ir.flags(Region::Vm);
            let left = self.ir.ins().atomic_rmw(WORD, flags, AtomicRmwOp::Add, counter, minus_one);
            let is_skipped = self.ir.compare_with(IntCC::SignedGreaterThan, left, 0);
            self.ir.branch_if(is_skipped, miss);
        }
    }

    /// The slot of the object that an instance filter compares.
    fn subject_index(&self, scope: &Scope, subject: Compared) -> Option<usize> {
        let index = match subject {
            Compared::Receiver => scope.base,
            Compared::Operand(from_top) | Compared::Element(from_top, _) => {
                self.state.len() - usize::from(from_top)
            }
            Compared::None => return None,
        };
        (self.state.get(index)?.kind == SlotType::Reference).then_some(index)
    }
}
