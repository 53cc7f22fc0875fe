//! Java's operators on JDWP's primitive values. The arithmetic itself is `fathom_classfile`'s.

use std::fmt::LowerExp;

use fathom_classfile::arithmetic::{self, ArithmeticError, Number};
use fathom_classfile::{BinaryOp, Condition, Kind};
use fathom_protocol::{Tag, Value};

use super::Type;
use super::syntax::{Binary, Unary};
use crate::{Error, Result};

fn kind_of(tag: Tag) -> Kind {
    Kind::of(char::from(tag as u8).encode_utf8(&mut [0; 4]))
}

fn tag_of(kind: Kind) -> Tag {
    Tag::try_from(kind.letter() as u8).expect("each descriptor letter is a tag")
}

pub(super) fn is_numeric(tag: Tag) -> bool {
    arithmetic::is_numeric(kind_of(tag))
}

/// Whether the conversion is the identity or a widening.
pub(super) fn widens(from: Tag, to: Tag) -> bool {
    arithmetic::widens(kind_of(from), kind_of(to))
}

pub(super) fn promoted(left: Tag, right: Tag) -> Tag {
    tag_of(arithmetic::promoted(kind_of(left), kind_of(right)))
}

/// The type of a shift or an arithmetic or bitwise operation on numbers, if Java allows it.
pub(super) fn result_tag(operator: BinaryOp, left: Tag, right: Tag) -> Option<Tag> {
    arithmetic::result_kind(operator, kind_of(left), kind_of(right)).map(tag_of)
}

pub(super) fn number(value: Value) -> Option<Number> {
    Some(match value {
        Value::Byte(x) => Number::Int(x.into()),
        Value::Char(x) => Number::Int(x.into()),
        Value::Short(x) => Number::Int(x.into()),
        Value::Int(x) => Number::Int(x),
        Value::Long(x) => Number::Long(x),
        Value::Float(x) => Number::Float(x),
        Value::Double(x) => Number::Double(x),
        Value::Void | Value::Boolean(_) | Value::Object(_) => return None,
    })
}

fn value_of(number: Number) -> Value {
    match number {
        Number::Int(x) => Value::Int(x),
        Number::Long(x) => Value::Long(x),
        Number::Float(x) => Value::Float(x),
        Number::Double(x) => Value::Double(x),
    }
}

pub(super) fn cast(value: Value, to: Tag) -> Option<Value> {
    if value.tag() == to {
        return Some(value);
    }
    Some(match (number(value)?.convert(kind_of(to))?, to) {
        (Number::Int(x), Tag::Byte) => Value::Byte(x as i8),
        (Number::Int(x), Tag::Char) => Value::Char(x as u16),
        (Number::Int(x), Tag::Short) => Value::Short(x as i16),
        (converted, _) => value_of(converted),
    })
}

/// The value as a `byte`, `short` or `char`, if it is no wider than an `int` and fits (JLS 5.2).
pub(super) fn narrowed(value: Value, to: Tag) -> Option<Value> {
    let applies = widens(value.tag(), Tag::Int) && matches!(to, Tag::Byte | Tag::Short | Tag::Char);
    cast(value, to).filter(|&narrow| applies && number(narrow) == number(value))
}

pub(super) fn unary(operator: Unary, value: Value) -> Result<Value> {
    let result = match (operator, value, number(value)) {
        (Unary::Not, Value::Boolean(x), _) => Some(Value::Boolean(!x)),
        (Unary::Plus, _, Some(x)) => Some(value_of(x)),
        (Unary::Minus, _, Some(x)) => Some(value_of(x.negate())),
        (Unary::Complement, _, Some(x)) => {
            x.apply(BinaryOp::Xor, Number::Int(-1)).ok().map(value_of)
        }
        _ => None,
    };
    let operand = Type::Primitive(value.tag());
    result.ok_or_else(|| Error::Expression(format!("the operator does not apply to {operand}")))
}

/// What a binary operator does with two numbers.
pub(super) enum Operation {
    Arithmetic(BinaryOp),
    Comparison(Condition),
    /// `&&` and `||` take no numbers.
    Logical,
}

pub(super) fn operation(operator: Binary) -> Operation {
    use Operation::{Arithmetic, Comparison};
    match operator {
        Binary::Or | Binary::And => Operation::Logical,
        Binary::BitOr => Arithmetic(BinaryOp::Or),
        Binary::Xor => Arithmetic(BinaryOp::Xor),
        Binary::BitAnd => Arithmetic(BinaryOp::And),
        Binary::Equal => Comparison(Condition::Eq),
        Binary::NotEqual => Comparison(Condition::Ne),
        Binary::Less => Comparison(Condition::Lt),
        Binary::LessOrEqual => Comparison(Condition::Le),
        Binary::Greater => Comparison(Condition::Gt),
        Binary::GreaterOrEqual => Comparison(Condition::Ge),
        Binary::ShiftLeft => Arithmetic(BinaryOp::Shl),
        Binary::ShiftRight => Arithmetic(BinaryOp::Shr),
        Binary::ShiftRightUnsigned => Arithmetic(BinaryOp::Ushr),
        Binary::Add => Arithmetic(BinaryOp::Add),
        Binary::Subtract => Arithmetic(BinaryOp::Sub),
        Binary::Multiply => Arithmetic(BinaryOp::Mul),
        Binary::Divide => Arithmetic(BinaryOp::Div),
        Binary::Remainder => Arithmetic(BinaryOp::Rem),
    }
}

pub(super) fn binary(operator: Binary, left: Value, right: Value) -> Result<Value> {
    let result = match (operation(operator), number(left).zip(number(right))) {
        (Operation::Arithmetic(operation), Some((a, b))) => match a.apply(operation, b) {
            Err(error @ ArithmeticError::DivisionByZero) => {
                return Err(Error::Threw(format!("java.lang.ArithmeticException: {error}")));
            }
            result => result.ok().map(value_of),
        },
        (Operation::Comparison(condition), Some((a, b))) => {
            Some(Value::Boolean(a.satisfies(condition, b)))
        }
        _ => logic(operator, left, right).map(Value::Boolean),
    };
    result.ok_or_else(|| {
        let [left, right] = [left, right].map(|value| Type::Primitive(value.tag()));
        Error::Expression(format!("`{}` does not apply to {left} and {right}", operator.symbol()))
    })
}

fn logic(operator: Binary, left: Value, right: Value) -> Option<bool> {
    let (Value::Boolean(a), Value::Boolean(b)) = (left, right) else { return None };
    match operator {
        Binary::And | Binary::BitAnd => Some(a & b),
        Binary::Or | Binary::BitOr => Some(a | b),
        Binary::Xor | Binary::NotEqual => Some(a != b),
        Binary::Equal => Some(a == b),
        _ => None,
    }
}

/// What `String.valueOf` gives for a primitive.
pub(super) fn text(value: Value) -> String {
    match value {
        Value::Boolean(x) => x.to_string(),
        Value::Char(unit) => String::from_utf16_lossy(&[unit]),
        Value::Float(x) => real_text(x),
        Value::Double(x) => real_text(x),
        Value::Byte(x) => x.to_string(),
        Value::Short(x) => x.to_string(),
        Value::Int(x) => x.to_string(),
        Value::Long(x) => x.to_string(),
        Value::Void | Value::Object(_) => "void".into(),
    }
}

fn real_text<T: Into<f64> + ToString + LowerExp + Copy>(number: T) -> String {
    let pointed =
        |digits: &str| format!("{digits}{}", if digits.contains('.') { "" } else { ".0" });
    let size = number.into().abs();
    if size == 0.0 || (1e-3..1e7).contains(&size) {
        return pointed(&number.to_string());
    }
    match format!("{number:e}").split_once('e') {
        // Java always writes two digits, and takes the closest: 4.9E-324, not 5.0E-324.
        Some((digits, _)) if !digits.contains('.') => format!("{number:.1e}").replace('e', "E"),
        Some((digits, exponent)) => format!("{digits}E{exponent}"),
        None => number.to_string().replace("inf", "Infinity"),
    }
}
