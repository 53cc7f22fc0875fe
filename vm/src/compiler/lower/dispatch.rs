//! Selecting the target of a virtual or interface call from the receiver's class.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Value};

use crate::compiler::helpers;
use crate::compiler::ir::{Emitter, Region, WORD};
use crate::model::dispatch::Selection;
use crate::model::{Class, Method};

pub fn virtual_target(ir: &mut Emitter, class: Value, slot: u32) -> Value {
    let table = ir.load(WORD, Region::Immutable, class, Class::VIRTUAL_TABLE);
    ir.load(WORD, Region::Immutable, table, slot as usize * size_of::<usize>())
}

/// Tries the class's cache and then its interface tables. Goes to `unknown` if neither has the target.
pub fn interface_target(
    ir: &mut Emitter,
    class: Value,
    resolved: &Method,
    unknown: Block,
) -> Value {
    let selection = ir.load(WORD, Region::Vm, class, Class::selection_offset(resolved));
    let cached = ir.load(WORD, Region::Immutable, selection, Selection::RESOLVED);
    let wanted = ir.address(resolved);
    let misses = ir.ins().icmp(IntCC::NotEqual, cached, wanted);
    let search = ir.cold_block();
    let done = ir.new_block();
    ir.branch_if(misses, search);
    let selected = ir.load(WORD, Region::Immutable, selection, Selection::SELECTED);
    ir.jump(done, &[selected]);

    ir.switch_to(search);
    let found = ir.call2(helpers::select_for_interface, [class, wanted]);
    ir.branch_if_zero(found, unknown);
    ir.jump(done, &[found]);
    ir.join_at(done, WORD)
}
