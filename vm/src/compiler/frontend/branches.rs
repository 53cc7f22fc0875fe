//! Comparisons, conditional jumps and switches. A branch on constants is decided at compile time, and a direction that
//! the profile has never seen is an uncommon trap.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use cranelift_codegen::ir::{Block, InstBuilder, Value};
use fathom_classfile::{Condition, Instruction, Kind};

use super::graph_builder::{GraphBuilder, Next, Speculation};
use super::loops::Worklist;
use crate::code::NodeId;
use crate::compiler::analysis::Scope;
use crate::compiler::analysis::branches::Likelihood;
use crate::compiler::ir::if_conversion::Branch;
use crate::compiler::lower::arithmetic;
use crate::compiler::state::Slot;

/// The outcome of a comparison.
#[derive(Clone, Copy)]
pub enum Test {
    Known(bool),
    Computed(Value),
}

/// The order of two ints, or whether two references are equal, if that is known.
fn known_order(left: Slot, right: Slot) -> Option<Ordering> {
    let order_of = |are_equal| if are_equal { Ordering::Equal } else { Ordering::Greater };
    if let Some((left, right)) = left.constant_bits().zip(right.constant_bits()) {
        Some((left as i32).cmp(&(right as i32)))
    } else if let Some((left, right)) = left.facts.constant.zip(right.facts.constant) {
        Some(order_of(left == right))
    } else {
        (left.facts.is_non_null && right.facts.is_null()).then_some(Ordering::Greater)
    }
}

impl GraphBuilder<'_> {
    /// Compares the two ints or references from `base` on.
    pub fn test(&mut self, condition: Condition, base: usize) -> Test {
        if let Some(order) = known_order(self.state[base], self.state[base + 1]) {
            return Test::Known(condition.holds_for(order));
        }
        let operands = self.operand_pair(base);
        Test::Computed(arithmetic::compare(&mut self.ir, condition, operands))
    }

    /// If the profile has seen only one outcome of the branch at `jump`, assumes it. The other becomes an uncommon trap at
    /// the current bytecode, whose operands must therefore still be on the stack.
    pub fn speculate(&mut self, scope: &Scope, jump: NodeId, test: Test) -> Test {
        let Test::Computed(condition) = test else { return test };
        let profile = scope.branch_profile(jump);
        let (is_taken, is_unexpected) = match (profile.taken, profile.not_taken) {
            _ if !self.may_speculate(Speculation::Branch) => return test,
            (Likelihood::Never, _) => (false, condition),
            (_, Likelihood::Never) => (true, self.ir.complement(condition)),
            _ => return test,
        };
        let trap = self.uncommon_trap(scope);
        self.ir.branch_if(is_unexpected, trap);
        Test::Known(is_taken)
    }

    /// A block for a successor of a branch.
    pub fn block_for(&mut self, likelihood: Likelihood) -> Block {
        if likelihood == Likelihood::Usual { self.ir.new_block() } else { self.ir.cold_block() }
    }

    /// The two values of one kind that fill the slots from `base` on.
    pub fn operand_pair(&mut self, base: usize) -> [Value; 2] {
        [base, (base + self.state.len()) / 2].map(|index| self.value(index))
    }

    /// The next bytecode's condition and target, if it tests this one's result and nothing else can reach or watch it.
    pub fn fusable_branch(&self, scope: &Scope) -> Option<(Condition, u16)> {
        let next = self.node.next();
        let Instruction::IfZero(condition, bci) = scope.flow.instruction(next) else { return None };
        (!scope.flow.node(next).is_target && !scope.has_probe(next)).then_some((condition, bci))
    }

    /// `lcmp` and its like. Where the next bytecode branches on the result, the two are fused.
    pub fn three_way_compare(
        &mut self,
        scope: &Scope,
        comparison: Instruction,
        base: usize,
        worklist: &mut Worklist,
    ) -> Next {
        let operands = self.operand_pair(base);
        if let Some((condition, bci)) = self.fusable_branch(scope) {
            let holds = arithmetic::fused_compare(&mut self.ir, comparison, condition, operands);
            let test = self.speculate(scope, self.node.next(), Test::Computed(holds));
            self.node = self.node.next();
            return self.branch(scope, test, base, bci, worklist);
        }
        let order = arithmetic::three_way(&mut self.ir, comparison, operands);
        self.state.replace(base, Slot::of(Kind::Int, order));
        Next::Continue
    }

    /// Pops the operands, and jumps to `bci` if the test holds.
    pub fn branch(
        &mut self,
        scope: &Scope,
        test: Test,
        base: usize,
        bci: u16,
        worklist: &mut Worklist,
    ) -> Next {
        let target = scope.flow.target(self.node, bci);
        let tested = self.state.get(base).and_then(|slot| slot.value);
        let (non_null_if_taken, non_null_otherwise) = match scope.flow.instruction(self.node) {
            Instruction::IfNull(Condition::Ne, _) => (tested, None),
            Instruction::IfNull(..) => (None, tested),
            _ => (None, None),
        };
        self.state.truncate(base);
        match test {
            Test::Known(false) => {}
            Test::Known(true) => {
                self.note_non_null(non_null_if_taken);
                self.jump(scope, target, worklist);
                return Next::Stop;
            }
            Test::Computed(condition) => {
                let taken = self.emit_branch(scope, condition);
                self.fork(taken, |builder| {
                    builder.note_non_null(non_null_if_taken);
                    builder.jump(scope, target, worklist);
                });
            }
        }
        self.note_non_null(non_null_otherwise);
        Next::Continue
    }

    /// Emits the branch, goes on in the fall-through block, and returns the taken block.
    fn emit_branch(&mut self, scope: &Scope, is_taken: Value) -> Block {
        let profile = scope.branch_profile(self.node);
        let [taken, not_taken] =
            [profile.taken, profile.not_taken].map(|each| self.block_for(each));
        // Cranelift lays out the second successor next, so that one is to be the commoner.
        let inst = if profile.is_mostly_taken {
            let is_not_taken = self.ir.complement(is_taken);
            self.ir.ins().brif(is_not_taken, not_taken, &[], taken, &[])
        } else {
            self.ir.ins().brif(is_taken, taken, &[], not_taken, &[])
        };
        self.branches.push(Branch { inst, is_balanced: profile.is_balanced });
        self.ir.switch_to(not_taken);
        taken
    }

    fn note_non_null(&mut self, value: Option<Value>) {
        if let Some(value) = value {
            self.state.refine(value, |facts| facts.is_non_null = true);
        }
    }

    pub fn switch(&mut self, scope: &Scope, base: usize, worklist: &mut Worklist) -> Next {
        let table = scope.flow.switch(self.node);
        if let Some(key) = self.state[base].constant_bits() {
            let case = table.cases.iter().find(|case| case.0 == key as i32);
            let bci = case.map_or(table.default, |case| case.1);
            return self.branch(scope, Test::Known(true), base, bci, worklist);
        }
        let key = self.value(base);
        self.state.truncate(base);
        let mut blocks = BTreeMap::new();
        let mut block_for = |bci: u16| *blocks.entry(bci).or_insert_with(|| self.ir.new_block());
        let cases: Vec<_> = table.cases.iter().map(|&(key, bci)| (key, block_for(bci))).collect();
        let default = block_for(table.default);
        self.ir.switch(key, &cases, default);
        for (bci, block) in blocks {
            let target = scope.flow.target(self.node, bci);
            self.fork(block, |builder| builder.jump(scope, target, worklist));
        }
        Next::Stop
    }
}
