//! Monitors. The fast paths, for a first entry into a free monitor and for its exit, are in line. The
//! other cases call a runtime helper.
//!
//! An operation that fails goes to the block `failed`, and has then changed nothing. A frame is named by the
//! address of its header.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Value, types};

use crate::compiler::helpers;
use crate::compiler::ir::{Emitter, Region, WORD};
use crate::model::layout;
use crate::threads::{LockRecord, LockRecords, Thread, monitor, offsets};

const RECORD: usize = size_of::<LockRecord>();

pub struct Monitors<'e> {
    ir: &'e mut Emitter,
    thread: Value,
    failed: Block,
    /// The offset in a thread of its stack of lock records.
    records: usize,
}

impl<'e> Monitors<'e> {
    /// Any thread will do: it only shows the layout.
    pub fn new(ir: &'e mut Emitter, any: &Thread, failed: Block) -> Self {
        let thread = ir.thread();
        Self { ir, thread, failed, records: offsets::lock_records(any) }
    }

    pub fn lock(self, object: Value, frame: Value) {
        self.with_slow_path(
            |monitors, slow| monitors.lock_free_monitor(object, frame, slow),
            |ir, thread| ir.call3(helpers::lock, [thread, object, frame]),
        )
    }

    pub fn unlock(self, object: Value) {
        self.with_slow_path(
            |monitors, slow| monitors.unlock_latest(LockRecord::OBJECT, object, slow),
            |ir, thread| ir.call2(helpers::unlock, [thread, object]),
        )
    }

    /// Exits the monitor of a synchronised method that enters no other.
    pub fn unlock_method(self, frame: Value) {
        self.with_slow_path(
            |monitors, slow| monitors.unlock_latest(LockRecord::FRAME, frame, slow),
            |ir, thread| ir.call2(helpers::unlock_method, [thread, frame]),
        )
    }

    /// Exits the monitor of a synchronised method. It fails if the frame still holds any other.
    pub fn unlock_method_if_balanced(self, frame: Value) {
        let has_succeeded = self.ir.call2(helpers::unlock_method, [self.thread, frame]);
        self.ir.branch_if_zero(has_succeeded, self.failed);
    }

    /// Fails if the frame still holds a monitor.
    pub fn check_balanced(self, frame: Value) {
        self.with_slow_path(
            |monitors, slow| {
                let start = monitors.load(LockRecords::START);
                let top = monitors.load(LockRecords::TOP);
                let holds_any = monitors.ir.ins().icmp(IntCC::NotEqual, start, top);
                monitors.ir.branch_if(holds_any, slow);
            },
            |ir, thread| ir.call2(helpers::holds_no_monitor, [thread, frame]),
        )
    }

    /// `fast_path` is given the block of the slow path, and `slow_path` the thread.
    fn with_slow_path(
        mut self,
        fast_path: impl FnOnce(&mut Self, Block),
        slow_path: impl FnOnce(&mut Emitter, Value) -> Value,
    ) {
        let slow = self.ir.cold_block();
        let done = self.ir.new_block();
        fast_path(&mut self, slow);
        let ir = self.ir;
        ir.jump(done, &[]);

        ir.switch_to(slow);
        let thread = ir.thread();
        let has_succeeded = slow_path(ir, thread);
        ir.ins().brif(has_succeeded, done, &[], self.failed, &[]);
        ir.switch_to(done);
    }

    fn lock_free_monitor(&mut self, object: Value, frame: Value, slow: Block) {
        let top = self.load(LockRecords::TOP);
        let end = self.load(LockRecords::END);
        let is_full = self.ir.ins().icmp(IntCC::Equal, top, end);
        self.ir.branch_if(is_full, slow);
        let free = self.ir.int(types::I32, 0);
        let owned = self.owner_word();
        self.swap_lock_word(object, free, owned, slow);
        let is_reentry = self.ir.int(types::I8, 0);
        self.ir.store(Region::Vm, object, top, LockRecord::OBJECT);
        self.ir.store(Region::Vm, frame, top, LockRecord::FRAME);
        self.ir.store(Region::Vm, is_reentry, top, LockRecord::IS_REENTRY);
        let top = self.ir.add(top, RECORD);
        self.set_top(top);
    }

    /// Undoes the latest entry, if its record has `expected` at `offset` and no thread waits.
    fn unlock_latest(&mut self, offset: usize, expected: Value, slow: Block) {
        let start = self.load(LockRecords::START);
        let top = self.load(LockRecords::TOP);
        let is_empty = self.ir.ins().icmp(IntCC::Equal, start, top);
        self.ir.branch_if(is_empty, slow);
        let latest = self.ir.add(top, RECORD.wrapping_neg());
        let found = self.ir.load(WORD, Region::Vm, latest, offset);
        let is_other = self.ir.ins().icmp(IntCC::NotEqual, found, expected);
        self.ir.branch_if(is_other, slow);
        let is_reentry = self.ir.load(types::I8, Region::Vm, latest, LockRecord::IS_REENTRY);
        self.ir.branch_if(is_reentry, slow);
        let object = self.ir.load(WORD, Region::Vm, latest, LockRecord::OBJECT);
        let owned = self.owner_word();
        let free = self.ir.int(types::I32, 0);
        self.swap_lock_word(object, owned, free, slow);
        self.set_top(latest);
    }

    fn swap_lock_word(&mut self, object: Value, from: Value, to: Value, otherwise: Block) {
        let word = self.ir.add(object, layout::LOCK);
        let flags = self.ir.flags(Region::Heap);
        let found = self.ir.ins().atomic_cas(flags, word, from, to);
        let has_failed = self.ir.ins().icmp(IntCC::NotEqual, found, from);
        self.ir.branch_if(has_failed, otherwise);
    }

    /// The lock word of a monitor that this thread owns and nobody waits for.
    fn owner_word(&mut self) -> Value {
        let number = self.ir.load(types::I32, Region::Vm, self.thread, offsets::OWNER_NUMBER);
        self.ir.shift_left(number, monitor::OWNER_SHIFT)
    }

    /// Loads a field of the thread's [`LockRecords`].
    fn load(&mut self, offset: usize) -> Value {
        self.ir.load(WORD, Region::Vm, self.thread, self.records + offset)
    }

    fn set_top(&mut self, top: Value) {
        self.ir.store(Region::Vm, top, self.thread, self.records + LockRecords::TOP);
    }
}
