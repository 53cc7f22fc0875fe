//! Arithmetic and conversions.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Type, Value, types};
use fathom_classfile::{BinaryOp, Instruction, Kind};

use super::builder::{Builder, WORD};
use super::recall::Origin;
use super::scope::Scope;
use super::state::{Slot, ir_type};
use crate::code::SlotType;
use crate::compiler::leaves;

impl Builder<'_> {
    pub fn arithmetic(&mut self, scope: &Scope, instruction: Instruction, base: usize) {
        let left = self.value(base);
        let result = match instruction {
            Instruction::Binary(operation, kind @ (Kind::Float | Kind::Double)) => {
                let right = self.value(base + usize::from(kind.slots()));
                Slot::of(kind, self.float_operation(operation, kind, left, right))
            }
            // These make indices, by which elements are recalled.
            Instruction::Binary(
                operation @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul),
                Kind::Int,
            ) => {
                let origin =
                    Origin::Arithmetic(operation, self.operand(base), self.operand(base + 1));
                self.recalled(origin, |builder| {
                    Slot::of(Kind::Int, builder.integer_operation(scope, operation, left, base + 1))
                })
            }
            Instruction::Binary(operation, kind) => {
                let right = base + usize::from(kind.slots());
                Slot::of(kind, self.integer_operation(scope, operation, left, right))
            }
            Instruction::Negate(kind @ (Kind::Float | Kind::Double)) => {
                Slot::of(kind, self.at().ins().fneg(left))
            }
            Instruction::Negate(kind) => Slot::of(kind, self.at().ins().ineg(left)),
            Instruction::Convert(_, to @ (Kind::Byte | Kind::Char | Kind::Short)) => {
                self.narrowed(Slot::of(Kind::Int, left), to)
            }
            Instruction::Convert(_, to) => {
                Slot::of(to, self.convert(left, ir_type(SlotType::of(to))))
            }
            _ => unreachable!("{instruction:?} is no arithmetic"),
        };
        self.replace(base, result);
    }

    fn float_operation(
        &mut self,
        operation: BinaryOp,
        kind: Kind,
        left: Value,
        right: Value,
    ) -> Value {
        match operation {
            BinaryOp::Add => self.at().ins().fadd(left, right),
            BinaryOp::Sub => self.at().ins().fsub(left, right),
            BinaryOp::Mul => self.at().ins().fmul(left, right),
            BinaryOp::Div => self.at().ins().fdiv(left, right),
            _ => {
                let function = if kind == Kind::Float {
                    leaves::float_remainder as *const ()
                } else {
                    leaves::double_remainder as *const ()
                };
                let callee = self.int(WORD, function as u64);
                self.call_address(callee, &[left, right], ir_type(SlotType::of(kind)))
            }
        }
    }

    fn integer_operation(
        &mut self,
        scope: &Scope,
        operation: BinaryOp,
        left: Value,
        right_index: usize,
    ) -> Value {
        let (right, ty) = (self.value(right_index), self.function.dfg.value_type(left));
        let is_positive = |bits: u64| bits > 0 && bits >> (ty.bits() - 1) == 0;
        let is_safe_divisor = self.state[right_index].constant_bits().is_some_and(is_positive);
        if matches!(operation, BinaryOp::Div | BinaryOp::Rem) && !is_safe_divisor {
            self.exit_if_zero(scope, right);
        }
        match operation {
            BinaryOp::Add => self.at().ins().iadd(left, right),
            BinaryOp::Sub => self.at().ins().isub(left, right),
            BinaryOp::Mul => self.at().ins().imul(left, right),
            BinaryOp::Div if is_safe_divisor => self.at().ins().sdiv(left, right),
            BinaryOp::Div => {
                // The processor traps on the least number over minus one, where Java wraps.
                let (negates, one) =
                    (self.compare_with(IntCC::Equal, right, u64::MAX), self.int(ty, 1));
                let negated = self.at().ins().ineg(left);
                let dividend = self.at().ins().select(negates, negated, left);
                let divisor = self.at().ins().select(negates, one, right);
                self.at().ins().sdiv(dividend, divisor)
            }
            BinaryOp::Rem => self.at().ins().srem(left, right),
            BinaryOp::Shl => self.at().ins().ishl(left, right),
            BinaryOp::Shr => self.at().ins().sshr(left, right),
            BinaryOp::Ushr => self.at().ins().ushr(left, right),
            BinaryOp::And => self.at().ins().band(left, right),
            BinaryOp::Or => self.at().ins().bor(left, right),
            BinaryOp::Xor => self.at().ins().bxor(left, right),
        }
    }

    pub fn convert(&mut self, value: Value, to: Type) -> Value {
        let from = self.function.dfg.value_type(value);
        let mut at = self.at();
        match (from.is_float(), to.is_float()) {
            _ if from == to => value,
            (false, false) if to.bits() > from.bits() => at.ins().sextend(to, value),
            (false, false) => at.ins().ireduce(to, value),
            (false, true) => at.ins().fcvt_from_sint(to, value),
            (true, false) => at.ins().fcvt_to_sint_sat(to, value),
            (true, true) if to == types::F64 => at.ins().fpromote(to, value),
            (true, true) => at.ins().fdemote(to, value),
        }
    }

    /// An int cut down to a smaller kind. Any other value is given back as it is.
    pub fn narrowed(&mut self, slot: Slot, kind: Kind) -> Slot {
        if !matches!(kind, Kind::Boolean | Kind::Byte | Kind::Char | Kind::Short) {
            return slot;
        }
        let value = match (slot.constant_bits(), slot.value) {
            (Some(bits), _) if kind == Kind::Boolean => return Slot::bits(kind, bits & 1),
            (Some(bits), _) => {
                return Slot::bits(
                    kind,
                    crate::heap::Value::primitive(kind, bits).to_bits(self.thread),
                );
            }
            (None, value) => value.expect("the slot is a copy"),
        };
        if kind == Kind::Boolean {
            let one = self.int(types::I32, 1);
            return Slot::of(kind, self.at().ins().band(value, one));
        }
        let small = self.convert(value, if kind == Kind::Byte { types::I8 } else { types::I16 });
        Slot::of(kind, self.widened(small, kind))
    }

    /// A value of a kind that is smaller than an int, as an int.
    pub fn widened(&mut self, small: Value, kind: Kind) -> Value {
        match kind {
            Kind::Char | Kind::Boolean => self.at().ins().uextend(types::I32, small),
            Kind::Byte | Kind::Short => self.at().ins().sextend(types::I32, small),
            _ => small,
        }
    }

    pub fn reinterpret(&mut self, value: Value, to: Type) -> Value {
        if self.function.dfg.value_type(value) == to {
            value
        } else {
            self.at().ins().bitcast(to, MemFlagsData::new(), value)
        }
    }

    pub fn as_integer(&mut self, value: Value) -> Value {
        self.reinterpret(value, self.function.dfg.value_type(value).as_int())
    }

    /// A value of this kind from the word that a call has returned.
    pub fn result_of_call(&mut self, word: Value, kind: Kind) -> Value {
        let ty = ir_type(SlotType::of(kind));
        let bits = self.convert(word, ty.as_int());
        self.reinterpret(bits, ty)
    }
}
