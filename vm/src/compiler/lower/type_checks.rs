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

/// The int 1 if `object` is an instance of `target`, and otherwise 0. `null` is `None` if it cannot be null.
pub fn is_instance(ir: &mut Emitter, object: Value, target: &Class, null: Option<Null>) -> Value {
    let done = ir.new_block();
    if let Some(null) = null {
        let answer = ir.int(types::I8, (null == Null::Passes).into());
        let non_null = ir.new_block();
        ir.ins().brif(object, non_null, &[], done, &[answer.into()]);
        ir.switch_to(non_null);
    }
    let class = class_of(ir, object);
    let test = target.type_test();
    let found = match test {
        TypeTest::WordAt(offset) | TypeTest::SharedWordAt(offset) => {
            ir.load(types::I32, Region::Immutable, class, offset)
        }
        _ => class,
    };
    let matches = ir.compare_with(IntCC::Equal, found, target.header_word().into());
    let is_undecided = match test {
        TypeTest::Same | TypeTest::WordAt(_) => None,
        TypeTest::SharedWordAt(_) => {
            Some(ir.compare_with(IntCC::Equal, found, Class::CROWDED.into()))
        }
        _ => Some(ir.is_zero(matches)),
    };
    if let Some(is_undecided) = is_undecided {
        let search = ir.cold_block();
        ir.branch_if(is_undecided, search);
        let decided = ir.block();
        ir.switch_to(search);
        let target = ir.address(target);
        let answer = ir.call2(helpers::is_subtype, [class, target]);
        let answer = ir.convert(answer, types::I8);
        ir.jump(done, &[answer]);
        ir.switch_to(decided);
    }
    ir.jump(done, &[matches]);
    let answer = ir.join_at(done, types::I8);
    ir.ins().uextend(types::I32, answer)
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
    let search = ir.cold_block();
    ir.ins().brif(is_same, done, &[], search, &[]);

    ir.switch_to(search);
    let fits = ir.call2(helpers::may_store, [array, element]);
    ir.branch_if_zero(fits, refused);
    ir.jump(done, &[]);
    ir.switch_to(done);
}
