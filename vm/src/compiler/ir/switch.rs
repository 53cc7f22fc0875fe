//! Multi-way branches: a jump table where the keys are dense, and a binary search where they are not.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, JumpTableData, Value};

use super::Emitter;

/// Up to this many cases are compared one by one.
const MOST_COMPARISONS: usize = 3;
/// A jump table may have this many entries for each case.
const MOST_ENTRIES_PER_CASE: usize = 3;

impl Emitter {
    /// Ends the current block. `cases` are sorted by key.
    pub fn switch(&mut self, key: Value, cases: &[(i32, Block)], default: Block) {
        if cases.len() <= MOST_COMPARISONS {
            for &(wanted, block) in cases {
                let matches = self.compare_with(IntCC::Equal, key, wanted as u64);
                self.branch_if(matches, block);
            }
            return self.jump(default, &[]);
        }
        let span = cases[cases.len() - 1].0.abs_diff(cases[0].0);
        if span as usize <= cases.len() * MOST_ENTRIES_PER_CASE {
            return self.jump_table(key, cases, default);
        }
        let (lower, upper) = cases.split_at(cases.len() / 2);
        let lower_block = self.new_block();
        let is_lower = self.compare_with(IntCC::SignedLessThan, key, upper[0].0 as u64);
        self.branch_if(is_lower, lower_block);
        self.switch(key, upper, default);
        self.switch_to(lower_block);
        self.switch(key, lower, default);
    }

    fn jump_table(&mut self, key: Value, cases: &[(i32, Block)], default: Block) {
        let low = cases[0].0;
        let high = cases[cases.len() - 1].0;
        let block_of = |key| {
            cases.binary_search_by_key(&key, |case| case.0).map_or(default, |index| cases[index].1)
        };
        let dfg = &mut self.function.dfg;
        let targets: Vec<_> = (low..=high).map(|key| dfg.block_call(block_of(key), &[])).collect();
        let default = dfg.block_call(default, &[]);
        let table = self.function.create_jump_table(JumpTableData::new(default, &targets));
        let index = self.add(key, low.wrapping_neg() as usize);
        self.ins().br_table(index, table);
    }
}
