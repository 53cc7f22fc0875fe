//! Java's conversions and operators on numbers (JLS chapters 5 and 15).
//!
//! This is for code that evaluates Java outside the interpreter: breakpoint conditions, a debugger's
//! expressions and reflection. As in the JVM, a `byte`, `char` or `short` is held as an `int`.

use std::cmp::Ordering;
use std::fmt;

use crate::{BinaryOp, Condition, Kind};

/// A value of one of the four types that Java computes in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// An `int`, or anything narrower.
    Int(i32),
    /// A `long`.
    Long(i64),
    /// A `float`.
    Float(f32),
    /// A `double`.
    Double(f64),
}

/// Why an operator gives no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArithmeticError {
    /// An integer was divided by zero, for which Java throws `ArithmeticException`.
    DivisionByZero,
    /// A shift or a bitwise operator met a `float` or a `double`, which Java does not compile.
    NotIntegral,
}

impl fmt::Display for ArithmeticError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::DivisionByZero => "/ by zero",
            Self::NotIntegral => "the operator takes only integers",
        })
    }
}

impl std::error::Error for ArithmeticError {}

/// The position of a numeric type in the order of widening. `char` and `short` share theirs.
fn rank(kind: Kind) -> Option<u8> {
    match kind {
        Kind::Byte => Some(0),
        Kind::Char | Kind::Short => Some(1),
        Kind::Int => Some(2),
        Kind::Long => Some(3),
        Kind::Float => Some(4),
        Kind::Double => Some(5),
        Kind::Boolean | Kind::Reference | Kind::Void => None,
    }
}

/// Whether the kind is a numeric type (JLS 4.2).
pub fn is_numeric(kind: Kind) -> bool {
    rank(kind).is_some()
}

/// Whether the conversion is the identity or a widening primitive conversion (JLS 5.1.1, 5.1.2).
pub fn widens(from: Kind, to: Kind) -> bool {
    let is_wider = rank(from).zip(rank(to)).is_some_and(|(from, to)| from < to);
    from == to || (is_wider && to != Kind::Char)
}

/// The type that an operator converts both of its operands to (JLS 5.6).
pub fn promoted(left: Kind, right: Kind) -> Kind {
    let widest_first = [Kind::Double, Kind::Float, Kind::Long];
    widest_first.into_iter().find(|&kind| kind == left || kind == right).unwrap_or(Kind::Int)
}

/// The type of `left operator right`, unless the operator does not apply to those types.
pub fn result_kind(operator: BinaryOp, left: Kind, right: Kind) -> Option<Kind> {
    use BinaryOp::*;
    let common = promoted(left, right);
    let is_integral = matches!(common, Kind::Int | Kind::Long);
    match operator {
        _ if !is_numeric(left) || !is_numeric(right) => None,
        Add | Sub | Mul | Div | Rem => Some(common),
        And | Or | Xor => is_integral.then_some(common),
        Shl | Shr | Ushr => is_integral.then(|| promoted(left, Kind::Int)),
    }
}

impl Number {
    /// `Int`, `Long`, `Float` or `Double`.
    pub fn kind(self) -> Kind {
        match self {
            Self::Int(_) => Kind::Int,
            Self::Long(_) => Kind::Long,
            Self::Float(_) => Kind::Float,
            Self::Double(_) => Kind::Double,
        }
    }

    /// An integer sign-extended to 64 bits, or a floating-point number's IEEE 754 encoding.
    pub fn to_bits(self) -> u64 {
        match self {
            Self::Int(_) | Self::Long(_) => self.to_long().cast_unsigned(),
            Self::Float(value) => value.to_bits().into(),
            Self::Double(value) => value.to_bits(),
        }
    }

    /// A cast (JLS 5.1.2 to 5.1.4), or `None` if `to` is not numeric.
    pub fn convert(self, to: Kind) -> Option<Self> {
        Some(match to {
            Kind::Byte => Self::Int((self.to_int() as i8).into()),
            Kind::Char => Self::Int((self.to_int() as u16).into()),
            Kind::Short => Self::Int((self.to_int() as i16).into()),
            Kind::Int => Self::Int(self.to_int()),
            Kind::Long => Self::Long(self.to_long()),
            Kind::Float => Self::Float(self.to_float()),
            Kind::Double => Self::Double(self.to_double()),
            Kind::Boolean | Kind::Reference | Kind::Void => return None,
        })
    }

    /// Unary minus (JLS 15.15.4).
    pub fn negate(self) -> Self {
        match self {
            Self::Int(value) => Self::Int(value.wrapping_neg()),
            Self::Long(value) => Self::Long(value.wrapping_neg()),
            Self::Float(value) => Self::Float(-value),
            Self::Double(value) => Self::Double(-value),
        }
    }

    /// `self operator right`, after numeric promotion (JLS 15.17 to 15.19, 15.22.1).
    pub fn apply(self, operator: BinaryOp, right: Self) -> Result<Self, ArithmeticError> {
        match result_kind(operator, self.kind(), right.kind()) {
            Some(Kind::Int) => {
                int_operation(operator, self.to_int(), right.to_int()).map(Self::Int)
            }
            Some(Kind::Long) => {
                long_operation(operator, self.to_long(), right.to_long()).map(Self::Long)
            }
            Some(Kind::Float) => {
                float_operation(operator, self.to_float(), right.to_float()).map(Self::Float)
            }
            Some(_) => {
                double_operation(operator, self.to_double(), right.to_double()).map(Self::Double)
            }
            None => Err(ArithmeticError::NotIntegral),
        }
    }

    /// A comparison, after numeric promotion. With a NaN only `!=` holds (JLS 15.20.1, 15.21.1).
    pub fn satisfies(self, condition: Condition, right: Self) -> bool {
        self.order(right).map_or(condition == Condition::Ne, |order| condition.holds_for(order))
    }

    fn order(self, right: Self) -> Option<Ordering> {
        match promoted(self.kind(), right.kind()) {
            Kind::Float => self.to_float().partial_cmp(&right.to_float()),
            Kind::Double => self.to_double().partial_cmp(&right.to_double()),
            _ => Some(self.to_long().cmp(&right.to_long())),
        }
    }
}

/// Rust's `as` is Java's cast: it wraps integers, saturates floating point, and turns NaN into zero.
macro_rules! casts {
    ($($name:ident -> $type:ty),*) => {
        impl Number {$(
            fn $name(self) -> $type {
                match self {
                    Self::Int(value) => value as $type,
                    Self::Long(value) => value as $type,
                    Self::Float(value) => value as $type,
                    Self::Double(value) => value as $type,
                }
            }
        )*}
    };
}

casts!(to_int -> i32, to_long -> i64, to_float -> f32, to_double -> f64);

/// The wrapping shifts use only the low five or six bits of the distance, as Java does.
macro_rules! integer_operations {
    ($($name:ident: $type:ty),*) => {$(
        fn $name(operator: BinaryOp, left: $type, right: $type) -> Result<$type, ArithmeticError> {
            use BinaryOp::*;
            Ok(match operator {
                Div | Rem if right == 0 => return Err(ArithmeticError::DivisionByZero),
                Add => left.wrapping_add(right),
                Sub => left.wrapping_sub(right),
                Mul => left.wrapping_mul(right),
                Div => left.wrapping_div(right),
                Rem => left.wrapping_rem(right),
                Shl => left.wrapping_shl(right as u32),
                Shr => left.wrapping_shr(right as u32),
                Ushr => left.cast_unsigned().wrapping_shr(right as u32).cast_signed(),
                And => left & right,
                Or => left | right,
                Xor => left ^ right,
            })
        }
    )*};
}

integer_operations!(int_operation: i32, long_operation: i64);

macro_rules! floating_operations {
    ($($name:ident: $type:ty),*) => {$(
        fn $name(operator: BinaryOp, left: $type, right: $type) -> Result<$type, ArithmeticError> {
            use BinaryOp::*;
            match operator {
                Add => Ok(left + right),
                Sub => Ok(left - right),
                Mul => Ok(left * right),
                Div => Ok(left / right),
                Rem => Ok(left % right),
                Shl | Shr | Ushr | And | Or | Xor => Err(ArithmeticError::NotIntegral),
            }
        }
    )*};
}

floating_operations!(float_operation: f32, double_operation: f64);
