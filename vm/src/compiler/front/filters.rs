//! Probes in compiled code. The event filters are tested in line, and only a hit leaves for the interpreter.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{AtomicRmwOp, Block, InstBuilder};

use super::builder::{Builder, WORD};
use super::conditions::Probe;
use super::control::Next;
use super::scope::Scope;
use crate::code::SlotType;
use crate::compiled::transitions::DeoptReason;
use crate::instrument::probes::Compared;
use crate::instrument::{EventFilter, probes};
use crate::stack::Position;
use crate::threads::offsets;

impl Builder<'_> {
    pub fn probe(&mut self, scope: &Scope) -> Next {
        let Some(mut filters) = probes::filters_at(scope.body, self.node) else {
            self.exit(scope, Position::Exactly(self.node), DeoptReason::UnresolvedProbe);
            return Next::Stop;
        };
        // After a hit the interpreter tests every event filter again, so only the last one may count here.
        filters.sort_by_key(|(filter, _)| filter.skips.is_some());
        let can_test = filters.iter().rev().skip(1).all(|(filter, _)| filter.skips.is_none());
        self.make_all();
        let hit = self.cold_block();
        self.aside(hit, |builder| {
            builder.exit(scope, Position::Exactly(builder.node), DeoptReason::Probe)
        });
        if !can_test {
            self.jump(hit, &[]);
            return Next::Stop;
        }
        for (filter, subject) in filters {
            let (passed_over, tests) = (self.new_block(), self.block);
            // What the tests read from the frame is not known on every way to the next block.
            self.aside(tests, |builder| {
                builder.test_gate(Probe { scope, hit }, &filter, subject, passed_over);
                builder.jump(hit, &[]);
            });
            self.block = passed_over;
        }
        Next::Continue
    }

    fn test_gate(
        &mut self,
        probe: Probe,
        filter: &EventFilter,
        subject: Compared,
        passed_over: Block,
    ) {
        let scope = probe.scope;
        if let Some(only) = filter.thread {
            let own = self.own_thread();
            let id = self.load(WORD, self.regions.fixed, own, offsets::ID);
            let is_other = self.compare_with(IntCC::NotEqual, id, only.0);
            self.branch_off(is_other, passed_over);
        }
        let index = match subject {
            Compared::Receiver => Some(scope.base),
            Compared::Operand(from_top) => Some(self.state.len() - usize::from(from_top)),
            Compared::None => None,
        };
        let index = index.filter(|&index| {
            index < self.state.len() && self.state[index].kind == SlotType::Reference
        });
        if let (Compared::Operand(_), Some(index)) = (subject, index) {
            // The instruction is going to throw, and so uses no field.
            let object = self.value(index);
            let is_null = self.is_zero(object);
            self.branch_off(is_null, passed_over);
        }
        if let (Some(only), Some(index)) = (&filter.instance, index) {
            let (object, wanted) = (self.value(index), self.root_value(only.root()));
            let is_other = self.at().ins().icmp(IntCC::NotEqual, object, wanted);
            self.branch_off(is_other, passed_over);
        }
        let bci = scope.flow.node(self.node).bci;
        for condition in
            filter.conditions.read().iter().filter(|each| each.applies_at(scope.body, bci))
        {
            condition.classes.iter().for_each(|named| self.unit.depend_on(named.class()));
            self.branch_off_unless(probe, &condition.term, passed_over);
        }
        if let Some(skips) = &filter.skips {
            // The interest outlives this code, which is given up before the interest is dropped.
            let (counter, one, region) =
                (self.int(WORD, skips.as_ptr() as u64), self.int(WORD, 1), self.regions.vm);
            let minus_one = self.at().ins().ineg(one);
            let left =
                self.at().ins().atomic_rmw(WORD, region, AtomicRmwOp::Add, counter, minus_one);
            let is_skipped = self.compare_with(IntCC::SignedGreaterThan, left, 0);
            self.branch_off(is_skipped, passed_over);
        }
    }
}
