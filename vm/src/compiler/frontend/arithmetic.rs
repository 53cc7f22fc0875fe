//! The bytecodes for arithmetic and conversions.

use cranelift_codegen::ir::{InstBuilder, Value};
use fathom_classfile::{BinaryOp, Instruction, Kind};

use super::graph_builder::GraphBuilder;
use crate::compiler::analysis::Scope;
use crate::compiler::lower::{arithmetic, ir_type};
use crate::compiler::state::{Expression, Slot};

impl GraphBuilder<'_> {
    pub fn arithmetic(&mut self, scope: &Scope, instruction: Instruction, base: usize) {
        use BinaryOp::{Add, Mul, Sub};
        let left = self.value(base);
        let result = match instruction {
            Instruction::Binary(operation, kind @ (Kind::Float | Kind::Double)) => {
                let right = self.value(base + usize::from(kind.slots()));
                Slot::of(kind, arithmetic::float(&mut self.ir, operation, left, right))
            }
            // Cranelift numbers values too, but later. These compute indices, and loads of elements
            // can be eliminated only where the indices are the same value.
            Instruction::Binary(operation @ (Add | Sub | Mul), Kind::Int) => {
                let expression =
                    Expression::Arithmetic(operation, self.operand(base), self.operand(base + 1));
                self.numbered(expression, |builder| {
                    Slot::of(Kind::Int, builder.integer(scope, operation, left, base + 1))
                })
            }
            Instruction::Binary(operation, kind) => {
                let right_index = base + usize::from(kind.slots());
                Slot::of(kind, self.integer(scope, operation, left, right_index))
            }
            Instruction::Negate(kind @ (Kind::Float | Kind::Double)) => {
                Slot::of(kind, self.ir.ins().fneg(left))
            }
            Instruction::Negate(kind) => Slot::of(kind, self.ir.ins().ineg(left)),
            Instruction::Convert(_, to @ (Kind::Byte | Kind::Char | Kind::Short)) => {
                Slot::of(to, arithmetic::narrow(&mut self.ir, left, to))
            }
            Instruction::Convert(_, to) => Slot::of(to, self.ir.convert(left, ir_type(to))),
            _ => unreachable!("{instruction:?} is not arithmetic"),
        };
        self.state.replace(base, result);
    }

    fn integer(
        &mut self,
        scope: &Scope,
        operation: BinaryOp,
        left: Value,
        right_index: usize,
    ) -> Value {
        let right = self.value(right_index);
        let sign_bit = self.ir.type_of(left).bits() - 1;
        let is_positive = |bits: u64| bits > 0 && bits >> sign_bit == 0;
        let is_safe_divisor = self.state[right_index].constant_bits().is_some_and(is_positive);
        match operation {
            BinaryOp::Div if is_safe_divisor => return self.ir.ins().sdiv(left, right),
            BinaryOp::Div | BinaryOp::Rem if !is_safe_divisor => {
                self.deoptimise_if_zero(scope, right)
            }
            _ => {}
        }
        arithmetic::integer(&mut self.ir, operation, left, right)
    }
}
