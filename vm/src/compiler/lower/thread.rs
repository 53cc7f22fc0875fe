//! The fields of the current thread.

use cranelift_codegen::ir::{InstBuilder, Type, Value, types};

use crate::compiler::ir::{Emitter, Region, WORD};
use crate::threads::{Request, offsets};

pub fn load(ir: &mut Emitter, ty: Type, offset: usize) -> Value {
    let thread = ir.thread();
    ir.load(ty, Region::Vm, thread, offset)
}

/// The condition of a safepoint poll: not zero if the thread has been asked to stop.
pub fn is_poll_requested(ir: &mut Emitter) -> Value {
    let thread = ir.thread();
    let address = ir.add(thread, offsets::REQUESTS);
    let flags = ir.flags(Region::Vm);
    let requests = ir.ins().atomic_load(types::I32, flags, address);
    let mask = ir.int(types::I32, Request::POLL.bits().into());
    ir.ins().band(requests, mask)
}

/// The result of `Thread.currentThread()`.
pub fn current_object(ir: &mut Emitter) -> Value {
    let thread = ir.thread();
    let current = ir.load(WORD, Region::Vm, thread, offsets::CURRENT_OBJECT);
    let own = ir.load(WORD, Region::Vm, thread, offsets::OBJECT);
    ir.ins().select(current, current, own)
}
