//! Monitors. A first entry into a free one, and its exit, are made in line; the rest call the VM.
//!
//! Each operation gives a value that is zero if it has failed, and has then changed nothing.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Value, types};

use super::builder::{Builder, WORD};
use super::recall::Parts;
use super::scope::Scope;
use crate::compiler::leaves;
use crate::model::layout;
use crate::threads::{LockRecord, LockRecords, monitor, offsets};

const RECORD: usize = size_of::<LockRecord>();

impl Builder<'_> {
    pub fn lock(&mut self, scope: &Scope, object: Value) -> Value {
        let (frame, region) = (self.frame_address(scope.header_offset()), self.regions.vm);
        self.with_fallback(leaves::lock as _, &[object, frame], |builder, fallback| {
            let [top, end] = [LockRecords::TOP, LockRecords::END].map(|end| builder.records(end));
            let is_full = builder.at().ins().icmp(IntCC::Equal, top, end);
            builder.branch_off(is_full, fallback);
            let (free, mine) = (builder.int(types::I32, 0), builder.owner_word());
            builder.swap_lock_word(object, free, mine, fallback);
            let is_reentry = builder.int(types::I8, 0);
            builder.store(region, object, top, LockRecord::OBJECT);
            builder.store(region, frame, top, LockRecord::FRAME);
            builder.store(region, is_reentry, top, LockRecord::IS_REENTRY);
            let top = builder.add(top, RECORD);
            builder.set_top_of_records(top);
        })
    }

    pub fn unlock(&mut self, object: Value) -> Value {
        self.with_fallback(leaves::unlock as _, &[object], |builder, fallback| {
            builder.unlock_last(LockRecord::OBJECT, object, fallback)
        })
    }

    /// Leaves the monitor of a synchronised method, if it is one. It fails if the frame holds any other.
    pub fn unlock_frame(&mut self, scope: &Scope) -> Value {
        let is_synchronized = scope.body.method().access().is_synchronized();
        let frame = self.frame_address(scope.header_offset());
        let arguments = [frame, self.int(WORD, is_synchronized.into())];
        self.with_fallback(leaves::unlock_frame as _, &arguments, |builder, fallback| {
            if is_synchronized && !scope.has_monitor_blocks {
                return builder.unlock_last(LockRecord::FRAME, frame, fallback);
            }
            let [start, top] =
                [LockRecords::START, LockRecords::TOP].map(|end| builder.records(end));
            let holds_any = builder.at().ins().icmp(IntCC::NotEqual, start, top);
            let needs_search = if is_synchronized { builder.int(types::I8, 1) } else { holds_any };
            builder.branch_off(needs_search, fallback);
        })
    }

    /// Undoes the latest entry, if it has this value at this offset and nobody waits.
    fn unlock_last(&mut self, offset: usize, expected: Value, fallback: Block) {
        let [start, top] = [LockRecords::START, LockRecords::TOP].map(|end| self.records(end));
        let is_empty = self.at().ins().icmp(IntCC::Equal, start, top);
        self.branch_off(is_empty, fallback);
        let (last, region) = (self.add(top, RECORD.wrapping_neg()), self.regions.vm);
        let found = self.load(WORD, region, last, offset);
        let is_other = self.at().ins().icmp(IntCC::NotEqual, found, expected);
        self.branch_off(is_other, fallback);
        let is_reentry = self.load(types::I8, region, last, LockRecord::IS_REENTRY);
        self.branch_off(is_reentry, fallback);
        let object = self.load(WORD, region, last, LockRecord::OBJECT);
        let (mine, free) = (self.owner_word(), self.int(types::I32, 0));
        self.swap_lock_word(object, mine, free, fallback);
        self.set_top_of_records(last);
    }

    /// `leaf` takes the thread and then the arguments.
    fn with_fallback(
        &mut self,
        leaf: *const (),
        arguments: &[Value],
        attempt: impl FnOnce(&mut Self, Block),
    ) -> Value {
        self.state.recall.disturb(Parts::CONTENTS);
        let (fallback, done) = (self.cold_block(), self.new_block());
        attempt(self, fallback);
        let success = self.int(WORD, 1);
        self.jump(done, &[success]);
        self.block = fallback;
        let arguments = [&[self.own_thread()], arguments].concat();
        let outcome = self.call_rust(leaf, &arguments);
        self.jump(done, &[outcome]);
        self.block = done;
        self.function.dfg.append_block_param(done, WORD)
    }

    fn swap_lock_word(&mut self, object: Value, from: Value, to: Value, otherwise: Block) {
        let (word, region) = (self.add(object, layout::LOCK), self.regions.heap);
        let found = self.at().ins().atomic_cas(region, word, from, to);
        let has_failed = self.at().ins().icmp(IntCC::NotEqual, found, from);
        self.branch_off(has_failed, otherwise);
    }

    fn owner_word(&mut self) -> Value {
        let own = self.own_thread();
        let number = self.load(types::I32, self.regions.vm, own, offsets::OWNER_NUMBER);
        self.shift_left(number, monitor::OWNER_SHIFT)
    }

    fn records(&mut self, offset: usize) -> Value {
        let own = self.own_thread();
        self.load(WORD, self.regions.vm, own, offsets::lock_records(self.thread) + offset)
    }

    fn set_top_of_records(&mut self, top: Value) {
        let (own, offset) = (self.own_thread(), offsets::lock_records(self.thread));
        self.store(self.regions.vm, top, own, offset + LockRecords::TOP);
    }
}
