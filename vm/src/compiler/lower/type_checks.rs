//! Subtype checks: for `checkcast` and `instanceof`, and for stores into arrays of references.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Value, types};

use super::heap::class_of;
use crate::compiler::helpers;
use crate::compiler::ir::{Emitter, Region, WORD};
use crate::model::{Class, TypeTest, known};

/// What a type check says of null.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Null {
    Passes,
    Fails,
}

/// Goes to `refused` unless `object` is an instance of `target`. `null` is `None` if it cannot be null.
pub fn check_instance(
    ir: &mut Emitter,
    object: Value,
    target: &Class,
    null: Option<Null>,
    refused: Block,
) {
    let done = ir.new_block();
    if let Some(null) = null {
        ir.branch_if_zero(object, if null == Null::Passes { done } else { refused });
    }
    let class = class_of(ir, object);
    let test = target.type_test();
    let found = match test {
        TypeTest::WordAt(offset) | TypeTest::SharedWordAt(offset) => {
            ir.load(types::I32, Region::Immutable, class, offset)
        }
        _ => class,
    };
    let differs = ir.compare_with(IntCC::NotEqual, found, target.header_word().into());
    if matches!(test, TypeTest::Same | TypeTest::WordAt(_)) {
        ir.ins().brif(differs, refused, &[], done, &[]);
        return ir.switch_to(done);
    }
    let undecided = if ir.is_cold(refused) { ir.cold_block() } else { ir.new_block() };
    ir.ins().brif(differs, undecided, &[], done, &[]);
    ir.switch_to(undecided);
    if let TypeTest::SharedWordAt(_) = test {
        let is_decided = ir.compare_with(IntCC::NotEqual, found, Class::CROWDED.into());
        ir.branch_if(is_decided, refused);
    }
    ir.make_block_cold();
    let target = ir.address(target);
    let is_subtype = ir.call2(helpers::is_subtype, [class, target]);
    ir.ins().brif(is_subtype, done, &[], refused, &[]);
    ir.switch_to(done);
}

/// The int 1 if [`check_instance`] passes, and otherwise 0.
pub fn is_instance(ir: &mut Emitter, object: Value, target: &Class, null: Option<Null>) -> Value {
    let [refused, done] = [(); 2].map(|()| ir.new_block());
    check_instance(ir, object, target, null, refused);
    for (block, answer) in [(ir.block(), 1), (refused, 0)] {
        ir.switch_to(block);
        let answer = ir.int(types::I32, answer);
        ir.jump(done, &[answer]);
    }
    ir.join_at(done, types::I32)
}

/// Goes to `refused` unless `array` may hold `element`.
pub fn check_array_store(ir: &mut Emitter, array: Value, element: Value, refused: Block) {
    let done = ir.new_block();
    let array_class = class_of(ir, array);
    let component = ir.load(WORD, Region::Immutable, array_class, Class::COMPONENT);
    let object = known::OBJECT.if_loaded().map_or(0, Class::header_word);
    let takes_all = ir.compare_with(IntCC::Equal, component, object.into());
    ir.branch_if(takes_all, done);
    ir.branch_if_zero(element, done);
    let class = class_of(ir, element);
    let is_same = ir.ins().icmp(IntCC::Equal, class, component);
    ir.branch_if(is_same, done);
    let search = ir.cold_block();
    let is_displayed = is_in_display(ir, class, component);
    ir.ins().brif(is_displayed, done, &[], search, &[]);

    ir.switch_to(search);
    let fits = ir.call2(helpers::may_store, [array, element]);
    ir.branch_if_zero(fits, refused);
    ir.jump(done, &[]);
    ir.switch_to(done);
}

/// Whether `ancestor` is in the display of `class`. If it has no place in displays, its index wraps to 0, and the test fails.
fn is_in_display(ir: &mut Emitter, class: Value, ancestor: Value) -> Value {
    const { assert!(Class::DISPLAY_LENGTH.is_power_of_two()) };
    let index = ir.load(types::I8, Region::Immutable, ancestor, Class::DISPLAY_INDEX);
    let index = ir.ins().uextend(WORD, index);
    let mask = ir.int(WORD, Class::DISPLAY_LENGTH as u64 - 1);
    let index = ir.ins().band(index, mask);
    let distance = ir.shift_left(index, size_of::<u32>().ilog2());
    let entry = ir.ins().iadd(class, distance);
    let found = ir.load(types::I32, Region::Immutable, entry, Class::DISPLAY);
    let found = ir.ins().uextend(WORD, found);
    ir.ins().icmp(IntCC::Equal, found, ancestor)
}
