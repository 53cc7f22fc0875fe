//! Conversions and operators on primitives, as in chapters 5 and 15 of the language specification.

use std::cmp::Ordering;
use std::fmt::LowerExp;

use fathom_protocol::{Tag, Value};

use super::Type;
use super::syntax::{Binary, Unary};
use crate::{Error, Result};

const BY_WIDTH: [Tag; 6] = [Tag::Byte, Tag::Short, Tag::Int, Tag::Long, Tag::Float, Tag::Double];

pub(super) fn is_numeric(tag: Tag) -> bool {
    tag == Tag::Char || BY_WIDTH.contains(&tag)
}

/// Whether the conversion is the identity or a widening.
pub(super) fn widens(from: Tag, to: Tag) -> bool {
    let rank = |tag| BY_WIDTH.iter().position(|&listed| listed == tag);
    let as_wide = if from == Tag::Char { Tag::Short } else { from };
    from == to || matches!((rank(as_wide), rank(to)), (Some(from), Some(to)) if from < to)
}

pub(super) fn promoted(left: Tag, right: Tag) -> Tag {
    let widest = [Tag::Double, Tag::Float, Tag::Long];
    widest.into_iter().find(|&tag| tag == left || tag == right).unwrap_or(Tag::Int)
}

fn integer(value: Value) -> Option<i64> {
    match value {
        Value::Byte(x) => Some(x.into()),
        Value::Char(x) => Some(x.into()),
        Value::Short(x) => Some(x.into()),
        Value::Int(x) => Some(x.into()),
        Value::Long(x) => Some(x),
        _ => None,
    }
}

fn real(value: Value) -> Option<f64> {
    match value {
        Value::Float(x) => Some(x.into()),
        Value::Double(x) => Some(x),
        _ => None,
    }
}

pub(super) fn cast(value: Value, to: Tag) -> Option<Value> {
    if value.tag() == to {
        return Some(value);
    }
    let whole = match (real(value), to) {
        (Some(x), Tag::Float) => return Some(Value::Float(x as f32)),
        (Some(x), Tag::Double) => return Some(Value::Double(x)),
        (Some(x), Tag::Long) => x as i64,
        (Some(x), _) => (x as i32).into(),
        (None, _) => integer(value)?,
    };
    Some(match to {
        Tag::Byte => Value::Byte(whole as i8),
        Tag::Char => Value::Char(whole as u16),
        Tag::Short => Value::Short(whole as i16),
        Tag::Int => Value::Int(whole as i32),
        Tag::Long => Value::Long(whole),
        Tag::Float => Value::Float(whole as f32),
        Tag::Double => Value::Double(whole as f64),
        _ => return None,
    })
}

/// The value as a `byte`, `short` or `char`, if it is no wider than an `int` and fits.
pub(super) fn narrowed(value: Value, to: Tag) -> Option<Value> {
    let applies = widens(value.tag(), Tag::Int) && matches!(to, Tag::Byte | Tag::Short | Tag::Char);
    cast(value, to).filter(|&narrow| applies && integer(narrow) == integer(value))
}

pub(super) fn unary(operator: Unary, value: Value) -> Result<Value> {
    let result = || {
        if let (Unary::Not, Value::Boolean(x)) = (operator, value) {
            return Some(Value::Boolean(!x));
        }
        let tag = promoted(value.tag(), Tag::Int);
        match (operator, real(value)) {
            (Unary::Not, _) => None,
            (Unary::Plus, _) => cast(value, tag),
            (Unary::Minus, Some(x)) => cast(Value::Double(-x), tag),
            (Unary::Minus, None) => cast(Value::Long(integer(value)?.wrapping_neg()), tag),
            (Unary::Complement, _) => cast(Value::Long(!integer(value)?), tag),
        }
    };
    let operand = Type::Primitive(value.tag());
    result().ok_or_else(|| Error::Expression(format!("the operator does not apply to {operand}")))
}

pub(super) fn binary(operator: Binary, left: Value, right: Value) -> Result<Value> {
    let divides = matches!(operator, Binary::Divide | Binary::Remainder);
    if divides && integer(left).is_some() && integer(right) == Some(0) {
        return Err(Error::Threw("java.lang.ArithmeticException: / by zero".into()));
    }
    let result = match (operator, left, right) {
        (_, Value::Boolean(a), Value::Boolean(b)) => logic(operator, a, b).map(Value::Boolean),
        (Binary::ShiftLeft | Binary::ShiftRight | Binary::ShiftRightUnsigned, ..) => {
            shift(operator, left, right)
        }
        _ => numeric(operator, left, right),
    };
    result.ok_or_else(|| {
        let (left, right) = (Type::Primitive(left.tag()), Type::Primitive(right.tag()));
        Error::Expression(format!("`{}` does not apply to {left} and {right}", operator.symbol()))
    })
}

fn logic(operator: Binary, a: bool, b: bool) -> Option<bool> {
    match operator {
        Binary::And | Binary::BitAnd => Some(a & b),
        Binary::Or | Binary::BitOr => Some(a | b),
        Binary::Xor | Binary::NotEqual => Some(a != b),
        Binary::Equal => Some(a == b),
        _ => None,
    }
}

fn shift(operator: Binary, left: Value, right: Value) -> Option<Value> {
    let (tag, bits) = (promoted(left.tag(), Tag::Int), integer(left)?);
    let (mask, unsigned) = if tag == Tag::Long { (63, u64::MAX) } else { (31, u32::MAX.into()) };
    let distance = integer(right)? & mask;
    let shifted = match operator {
        Binary::ShiftLeft => bits << distance,
        Binary::ShiftRight => bits >> distance,
        _ => ((bits as u64 & unsigned) >> distance) as i64,
    };
    cast(Value::Long(shifted), tag)
}

/// Works in 64 bits and narrows. A `double` is precise enough that a `float` is rounded rightly.
fn numeric(operator: Binary, left: Value, right: Value) -> Option<Value> {
    let tag = promoted(left.tag(), right.tag());
    let (left, right) = (cast(left, tag)?, cast(right, tag)?);
    if let (Some(a), Some(b)) = (real(left), real(right)) {
        let result = match operator {
            Binary::Add => a + b,
            Binary::Subtract => a - b,
            Binary::Multiply => a * b,
            Binary::Divide => a / b,
            Binary::Remainder => a % b,
            _ => return compare(operator, a.partial_cmp(&b)),
        };
        return cast(Value::Double(result), tag);
    }
    let (a, b) = (integer(left)?, integer(right)?);
    let result = match operator {
        Binary::Add => a.wrapping_add(b),
        Binary::Subtract => a.wrapping_sub(b),
        Binary::Multiply => a.wrapping_mul(b),
        Binary::Divide => a.wrapping_div(b),
        Binary::Remainder => a.wrapping_rem(b),
        Binary::BitAnd => a & b,
        Binary::BitOr => a | b,
        Binary::Xor => a ^ b,
        _ => return compare(operator, Some(a.cmp(&b))),
    };
    cast(Value::Long(result), tag)
}

fn compare(operator: Binary, order: Option<Ordering>) -> Option<Value> {
    Some(Value::Boolean(match operator {
        Binary::Equal => order.is_some_and(Ordering::is_eq),
        Binary::NotEqual => order.is_none_or(Ordering::is_ne),
        Binary::Less => order.is_some_and(Ordering::is_lt),
        Binary::LessOrEqual => order.is_some_and(Ordering::is_le),
        Binary::Greater => order.is_some_and(Ordering::is_gt),
        Binary::GreaterOrEqual => order.is_some_and(Ordering::is_ge),
        _ => return None,
    }))
}

/// What `String.valueOf` gives for a primitive.
pub(super) fn text(value: Value) -> String {
    match value {
        Value::Boolean(x) => x.to_string(),
        Value::Char(unit) => String::from_utf16_lossy(&[unit]),
        Value::Float(x) => real_text(x),
        Value::Double(x) => real_text(x),
        _ => integer(value).map_or_else(|| "void".into(), |x| x.to_string()),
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
