//! Comparisons, conditional jumps and switches.

use std::collections::BTreeMap;

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{Block, InstBuilder, JumpTableData, Value, types};
use fathom_classfile::{Condition, Instruction, Kind};

use super::builder::Builder;
use super::control::Next;
use super::loops::Paths;
use super::scope::Scope;
use super::state::{Facts, Slot};

/// The outcome of a comparison.
pub enum Test {
    Known(bool),
    Computed(Value),
}

impl Builder<'_> {
    /// Compares the slots at `base` and after it.
    pub fn test(&mut self, condition: Condition, base: usize) -> Test {
        let (left, right) = (self.state[base], self.state[base + 1]);
        let order = match (
            left.constant_bits(),
            right.constant_bits(),
            left.facts.constant.zip(right.facts.constant),
        ) {
            (Some(left), Some(right), _) => Some((left as i32).cmp(&(right as i32))),
            (.., Some((left, right))) => Some(u8::from(left != right).cmp(&0)),
            _ if left.facts.is_non_null && right.facts.is_null() => {
                Some(std::cmp::Ordering::Greater)
            }
            _ => None,
        };
        if let Some(order) = order {
            return Test::Known(condition.holds_for(order));
        }
        let (left, right) = (self.value(base), self.value(base + 1));
        Test::Computed(self.at().ins().icmp(integer_condition(condition), left, right))
    }

    /// A three-way comparison together with the test of its result.
    pub fn fused_test(
        &mut self,
        comparison: Instruction,
        condition: Condition,
        base: usize,
    ) -> Value {
        let (left, right) = (self.value(base), self.value((base + self.state.len()) / 2));
        let is_nan_less = matches!(comparison, Instruction::CompareLess(_));
        let float = match (condition, is_nan_less) {
            _ if comparison == Instruction::CompareLongs => {
                return self.at().ins().icmp(integer_condition(condition), left, right);
            }
            (Condition::Eq, _) => FloatCC::Equal,
            (Condition::Ne, _) => FloatCC::NotEqual,
            (Condition::Lt, true) => FloatCC::UnorderedOrLessThan,
            (Condition::Lt, false) => FloatCC::LessThan,
            (Condition::Le, true) => FloatCC::UnorderedOrLessThanOrEqual,
            (Condition::Le, false) => FloatCC::LessThanOrEqual,
            (Condition::Gt, true) => FloatCC::GreaterThan,
            (Condition::Gt, false) => FloatCC::UnorderedOrGreaterThan,
            (Condition::Ge, true) => FloatCC::GreaterThanOrEqual,
            (Condition::Ge, false) => FloatCC::UnorderedOrGreaterThanOrEqual,
        };
        self.at().ins().fcmp(float, left, right)
    }

    pub fn three_way(&mut self, comparison: Instruction, base: usize) {
        let [greater, less] = [Condition::Gt, Condition::Lt].map(|condition| {
            let holds = self.fused_test(comparison, condition, base);
            self.at().ins().uextend(types::I32, holds)
        });
        let order = self.at().ins().isub(greater, less);
        self.replace(base, Slot::of(Kind::Int, order));
    }

    pub fn branch(
        &mut self,
        scope: &Scope,
        test: Test,
        base: usize,
        bci: u16,
        paths: &mut Paths,
    ) -> Next {
        let (target, tested) =
            (scope.flow.target(self.node, bci), self.state.get(base).and_then(|slot| slot.value));
        let non_null_if_taken = match scope.flow.instruction(self.node) {
            Instruction::IfNull(condition, _) => Some(condition == Condition::Ne),
            _ => None,
        };
        self.state.truncate(base);
        match test {
            Test::Known(false) => {}
            Test::Known(true) => {
                self.go_to(scope, target, paths);
                return Next::Stop;
            }
            Test::Computed(condition) => {
                let taken = self.new_block();
                self.branch_off(condition, taken);
                self.aside(taken, |builder| {
                    builder.learn(tested.filter(|_| non_null_if_taken == Some(true)), |facts| {
                        facts.is_non_null = true
                    });
                    builder.go_to(scope, target, paths);
                });
                self.learn(tested.filter(|_| non_null_if_taken == Some(false)), |facts| {
                    facts.is_non_null = true
                });
            }
        }
        Next::Continue
    }

    /// Adds to what is known of every slot that has this value.
    pub fn learn(&mut self, value: Option<Value>, add: impl Fn(&mut Facts)) {
        let teach = |slot: &mut Slot| {
            if value.is_some() && slot.value == value {
                add(&mut slot.facts);
            }
        };
        self.state.iter_mut().for_each(teach);
        self.state.recall.slots_mut().for_each(teach);
    }

    pub fn switch(&mut self, scope: &Scope, base: usize, paths: &mut Paths) -> Next {
        let table = scope.flow.switch(self.node);
        if let Some(key) = self.state[base].constant_bits() {
            let bci = table
                .cases
                .iter()
                .find(|case| case.0 == key as i32)
                .map_or(table.default, |case| case.1);
            return self.branch(scope, Test::Known(true), base, bci, paths);
        }
        let key = self.value(base);
        self.state.truncate(base);
        let mut blocks = BTreeMap::new();
        let mut block_for = |bci: u16| *blocks.entry(bci).or_insert_with(|| self.new_block());
        let cases: Vec<_> = table.cases.iter().map(|&(key, bci)| (key, block_for(bci))).collect();
        let default = block_for(table.default);
        self.dispatch(key, &cases, default);
        for (bci, block) in blocks {
            self.aside(block, |builder| {
                builder.go_to(scope, scope.flow.target(builder.node, bci), paths)
            });
        }
        Next::Stop
    }

    /// A jump table where the keys are dense, and a binary search where they are not.
    fn dispatch(&mut self, key: Value, cases: &[(i32, Block)], default: Block) {
        const FEW: usize = 3;
        if cases.len() <= FEW {
            for &(wanted, block) in cases {
                let matches = self.compare_with(IntCC::Equal, key, wanted as u64);
                self.branch_off(matches, block);
            }
            return self.jump(default, &[]);
        }
        let (low, high) = (cases[0].0, cases[cases.len() - 1].0);
        if high.abs_diff(low) as usize <= cases.len() * FEW {
            let block_of = |key| {
                cases
                    .binary_search_by_key(&key, |case| case.0)
                    .map_or(default, |index| cases[index].1)
            };
            let targets: Vec<_> =
                (low..=high).map(|key| self.function.dfg.block_call(block_of(key), &[])).collect();
            let default = self.function.dfg.block_call(default, &[]);
            let table = self.function.create_jump_table(JumpTableData::new(default, &targets));
            let index = self.add(key, low.wrapping_neg() as usize);
            self.at().ins().br_table(index, table);
            return;
        }
        let ((lower, upper), lower_block) = (cases.split_at(cases.len() / 2), self.new_block());
        let is_lower = self.compare_with(IntCC::SignedLessThan, key, upper[0].0 as u64);
        self.branch_off(is_lower, lower_block);
        self.dispatch(key, upper, default);
        self.block = lower_block;
        self.dispatch(key, lower, default);
    }
}

pub fn integer_condition(condition: Condition) -> IntCC {
    match condition {
        Condition::Eq => IntCC::Equal,
        Condition::Ne => IntCC::NotEqual,
        Condition::Lt => IntCC::SignedLessThan,
        Condition::Ge => IntCC::SignedGreaterThanOrEqual,
        Condition::Gt => IntCC::SignedGreaterThan,
        Condition::Le => IntCC::SignedLessThanOrEqual,
    }
}
