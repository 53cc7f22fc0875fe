//! Bump allocation in the thread's allocation buffer (TLAB), which is zeroed past its `end`.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Value, types};

use crate::compiler::ir::{Emitter, Region, WORD};
use crate::model::{Class, layout};
use crate::threads::offsets;

/// Allocates an instance, or an array of `length`. Goes to `slow` if the TLAB has no room.
pub fn allocate(ir: &mut Emitter, class: &Class, length: Option<Value>, slow: Block) -> Value {
    let size = match length {
        None => ir.int(WORD, class.instance_size() as u64),
        Some(length) => array_size(ir, class, length),
    };
    let thread = ir.thread();
    let object = ir.load(WORD, Region::Vm, thread, offsets::BUFFER_TOP);
    let limit = ir.load(WORD, Region::Vm, thread, offsets::BUFFER_END);
    let end = ir.ins().iadd(object, size);
    let is_full = ir.ins().icmp(IntCC::UnsignedGreaterThan, end, limit);
    ir.branch_if(is_full, slow);
    ir.store(Region::Vm, end, thread, offsets::BUFFER_TOP);
    write_class(ir, object, class);
    if let Some(length) = length {
        ir.store(Region::Immutable, length, object, layout::LENGTH);
    }
    object
}

/// Not zero if `top >= end`. Otherwise at least `Tlab::SLACK` bytes are free.
pub fn is_tlab_exhausted(ir: &mut Emitter) -> Value {
    let thread = ir.thread();
    let top = ir.load(WORD, Region::Vm, thread, offsets::BUFFER_TOP);
    let end = ir.load(WORD, Region::Vm, thread, offsets::BUFFER_END);
    ir.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, top, end)
}

/// Allocates an instance with no check, in room that [`is_tlab_exhausted`] has shown to be there.
pub fn allocate_reserved(ir: &mut Emitter, class: &Class) -> Value {
    let thread = ir.thread();
    let object = ir.load(WORD, Region::Vm, thread, offsets::BUFFER_TOP);
    let end = ir.add(object, class.instance_size());
    ir.store(Region::Vm, end, thread, offsets::BUFFER_TOP);
    write_class(ir, object, class);
    object
}

/// A negative length gives a size that no TLAB has room for.
fn array_size(ir: &mut Emitter, class: &Class, length: Value) -> Value {
    let length = ir.ins().uextend(WORD, length);
    let bytes = ir.shift_left(length, class.element_size().ilog2());
    let padded = ir.add(bytes, layout::ELEMENTS + layout::ALIGNMENT - 1);
    let mask = ir.int(WORD, !(layout::ALIGNMENT as u64 - 1));
    ir.ins().band(padded, mask)
}

fn write_class(ir: &mut Emitter, object: Value, class: &Class) {
    let word = ir.int(types::I32, class.header_word().into());
    ir.store(Region::Immutable, word, object, layout::CLASS);
}
