//! Java's arithmetic and comparisons.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{InstBuilder, Value, types};
use fathom_classfile::{BinaryOp, Condition, Instruction, Kind};

use super::stored_type;
use crate::compiler::helpers;
use crate::compiler::ir::Emitter;

pub fn float(ir: &mut Emitter, operation: BinaryOp, left: Value, right: Value) -> Value {
    match operation {
        BinaryOp::Add => ir.ins().fadd(left, right),
        BinaryOp::Sub => ir.ins().fsub(left, right),
        BinaryOp::Mul => ir.ins().fmul(left, right),
        BinaryOp::Div => ir.ins().fdiv(left, right),
        _ if ir.type_of(left) == types::F32 => ir.call2(helpers::float_remainder, [left, right]),
        _ => ir.call2(helpers::double_remainder, [left, right]),
    }
}

/// A divisor must have been checked for zero.
pub fn integer(ir: &mut Emitter, operation: BinaryOp, left: Value, right: Value) -> Value {
    match operation {
        BinaryOp::Add => ir.ins().iadd(left, right),
        BinaryOp::Sub => ir.ins().isub(left, right),
        BinaryOp::Mul => ir.ins().imul(left, right),
        BinaryOp::Div => divide(ir, left, right),
        BinaryOp::Rem => ir.ins().srem(left, right),
        BinaryOp::Shl => ir.ins().ishl(left, right),
        BinaryOp::Shr => ir.ins().sshr(left, right),
        BinaryOp::Ushr => ir.ins().ushr(left, right),
        BinaryOp::And => ir.ins().band(left, right),
        BinaryOp::Or => ir.ins().bor(left, right),
        BinaryOp::Xor => ir.ins().bxor(left, right),
    }
}

/// The processor traps on `MIN_VALUE / -1`, where Java wraps.
fn divide(ir: &mut Emitter, left: Value, right: Value) -> Value {
    let is_minus_one = ir.compare_with(IntCC::Equal, right, u64::MAX);
    let one = ir.int(ir.type_of(left), 1);
    let negated = ir.ins().ineg(left);
    let dividend = ir.ins().select(is_minus_one, negated, left);
    let divisor = ir.ins().select(is_minus_one, one, right);
    ir.ins().sdiv(dividend, divisor)
}

/// Cuts an int down to the range of a smaller kind.
pub fn narrow(ir: &mut Emitter, value: Value, kind: Kind) -> Value {
    if kind == Kind::Boolean {
        let one = ir.int(types::I32, 1);
        return ir.ins().band(value, one);
    }
    let small = ir.convert(value, stored_type(kind));
    widen(ir, small, kind)
}

/// Extends a value of a kind that is smaller than an int. Any other is returned as it is.
pub fn widen(ir: &mut Emitter, small: Value, kind: Kind) -> Value {
    match kind {
        Kind::Char | Kind::Boolean => ir.ins().uextend(types::I32, small),
        Kind::Byte | Kind::Short => ir.ins().sextend(types::I32, small),
        _ => small,
    }
}

/// Compares integers or references.
pub fn compare(ir: &mut Emitter, condition: Condition, [left, right]: [Value; 2]) -> Value {
    let condition = match condition {
        Condition::Eq => IntCC::Equal,
        Condition::Ne => IntCC::NotEqual,
        Condition::Lt => IntCC::SignedLessThan,
        Condition::Ge => IntCC::SignedGreaterThanOrEqual,
        Condition::Gt => IntCC::SignedGreaterThan,
        Condition::Le => IntCC::SignedLessThanOrEqual,
    };
    ir.ins().icmp(condition, left, right)
}

/// Whether the result of `comparison`, a three-way one such as `lcmp`, meets `condition` against zero.
pub fn fused_compare(
    ir: &mut Emitter,
    comparison: Instruction,
    condition: Condition,
    [left, right]: [Value; 2],
) -> Value {
    if comparison == Instruction::CompareLongs {
        return compare(ir, condition, [left, right]);
    }
    let is_nan_less = matches!(comparison, Instruction::CompareLess(_));
    let condition = match (condition, is_nan_less) {
        (Condition::Eq, _) => FloatCC::Equal,
        (Condition::Ne, _) => FloatCC::NotEqual,
        (Condition::Lt, true) => FloatCC::UnorderedOrLessThan,
        (Condition::Lt, false) => FloatCC::LessThan,
        (Condition::Le, true) => FloatCC::UnorderedOrLessThanOrEqual,
        (Condition::Le, false) => FloatCC::LessThanOrEqual,
        (Condition::Gt, true) => FloatCC::GreaterThan,
        (Condition::Gt, false) => FloatCC::UnorderedOrGreaterThan,
        (Condition::Ge, true) => FloatCC::GreaterThanOrEqual,
        (Condition::Ge, false) => FloatCC::UnorderedOrGreaterThanOrEqual,
    };
    ir.ins().fcmp(condition, left, right)
}

/// The result of a three-way comparison: -1, 0 or 1.
pub fn three_way(ir: &mut Emitter, comparison: Instruction, operands: [Value; 2]) -> Value {
    let [greater, less] = [Condition::Gt, Condition::Lt].map(|condition| {
        let holds = fused_compare(ir, comparison, condition, operands);
        ir.ins().uextend(types::I32, holds)
    });
    ir.ins().isub(greater, less)
}
