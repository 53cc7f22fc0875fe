//! Passes that run between Cranelift's optimiser and its register allocator. They leave the control flow graph as it is.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{Block, Function, InstBuilder, InstructionData, Opcode, Value};
use rustc_hash::FxHashMap;

/// Makes each block cold that leads only to cold ones, so that the path to an uncommon trap is laid out of line.
pub fn spread_cold(function: &mut Function) {
    let blocks: Vec<Block> = function.layout.blocks().skip(1).collect();
    let is_newly_cold = |function: &Function, block: Block| {
        let mut successors = function.block_successors(block).peekable();
        let continues = successors.peek().is_some();
        continues
            && !function.layout.is_cold(block)
            && successors.all(|next| function.layout.is_cold(next))
    };
    // Successors mostly come later in the layout, so few rounds are needed.
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &block in blocks.iter().rev() {
            if is_newly_cold(function, block) {
                function.layout.set_cold(block);
                has_changed = true;
            }
        }
    }
}

/// Gives each block its own copies of the integer constants that it uses. The optimiser shares some between blocks,
/// and they then take a register, or are spilled, on the way.
pub fn rematerialise_constants(function: &mut Function) {
    let mut cursor = FuncCursor::new(function);
    let mut copies = FxHashMap::default();
    let mut values = Vec::new();
    while let Some(block) = cursor.next_block() {
        copies.clear();
        while let Some(inst) = cursor.next_inst() {
            values.extend(cursor.func.dfg.inst_values(inst));
            for value in &mut values {
                if let Some(bits) = constant_from_elsewhere(cursor.func, *value, block) {
                    let ty = cursor.func.dfg.value_type(*value);
                    *value = *copies.entry(*value).or_insert_with(|| cursor.ins().iconst(ty, bits));
                }
            }
            cursor.func.dfg.overwrite_inst_values(inst, values.drain(..));
        }
    }
}

fn constant_from_elsewhere(function: &Function, value: Value, block: Block) -> Option<i64> {
    let definition = function.dfg.value_def(value).inst()?;
    let InstructionData::UnaryImm { opcode: Opcode::Iconst, imm } = function.dfg.insts[definition]
    else {
        return None;
    };
    (function.layout.inst_block(definition) != Some(block)).then_some(imm.bits())
}

#[cfg(test)]
mod tests {
    use cranelift_codegen::ir::types::I32;

    use super::*;
    use crate::compiler::ir::Emitter;

    #[test]
    fn the_way_to_a_trap_is_cold_but_a_loop_before_it_is_not() {
        let (mut ir, [again]) = Emitter::new::<extern "C" fn(i32)>();
        let [header, first, second] = [(); 3].map(|()| ir.warm_block());
        let trap = ir.cold_block();
        ir.jump(header, &[]);
        ir.switch_to(header);
        ir.ins().brif(again, header, &[], second, &[]);
        for (from, to) in [(second, first), (first, trap)] {
            ir.switch_to(from);
            ir.jump(to, &[]);
        }
        ir.switch_to(trap);
        ir.ins().return_(&[]);
        spread_cold(&mut ir.function);
        assert_eq!([header, first, second].map(|block| ir.is_cold(block)), [false, true, true]);
    }

    #[test]
    fn a_constant_is_made_in_the_block_that_uses_it() {
        let (mut ir, [_]) = Emitter::new::<extern "C" fn(i32) -> i32>();
        let constant = ir.int(I32, 7);
        let user = ir.warm_block();
        ir.jump(user, &[]);
        ir.switch_to(user);
        let exit = ir.ins().return_(&[constant]);
        rematerialise_constants(&mut ir.function);
        let returned = ir.function.dfg.inst_args(exit)[0];
        let entry = ir.function.layout.entry_block().unwrap();
        assert_eq!(constant_from_elsewhere(&ir.function, returned, user), None);
        assert_eq!(constant_from_elsewhere(&ir.function, returned, entry), Some(7));
    }
}
