//! The part of a condition that a VM can test by itself.

use fathom_protocol::Value;

use super::syntax::{Binary, Expr, Kind, Unary};
use crate::session::Bound;

/// The comparisons of a name with a whole number that the condition starts with, joined by `&&`.
///
/// Where one of them fails, the condition is false and evaluates nothing else.
pub(crate) fn leading_bounds(condition: &Expr) -> Vec<Bound> {
    fn conjuncts(expression: &Expr) -> Vec<&Expr> {
        match &expression.kind {
            Kind::Binary(Binary::And, left, right) => [conjuncts(left), conjuncts(right)].concat(),
            _ => vec![expression],
        }
    }
    conjuncts(condition).into_iter().map_while(bound).collect()
}

fn number(expression: &Expr) -> Option<i64> {
    match &expression.kind {
        Kind::Literal(Value::Int(value)) => Some((*value).into()),
        Kind::Literal(Value::Long(value)) => Some(*value),
        Kind::Unary(Unary::Minus, operand) => {
            number(operand).filter(|&value| value > 0).map(|value| -value)
        }
        _ => None,
    }
}

fn bound(comparison: &Expr) -> Option<Bound> {
    let Kind::Binary(operator, left, right) = &comparison.kind else { return None };
    let (name, limit, is_name_first) = match (&left.kind, &right.kind) {
        (Kind::Name(name), _) => (name, number(right)?, true),
        (_, Kind::Name(name)) => (name, number(left)?, false),
        _ => return None,
    };
    let (range, is_inside) = match (operator, is_name_first) {
        (Binary::Equal | Binary::NotEqual, _) => (limit..=limit, *operator == Binary::Equal),
        (Binary::LessOrEqual, true) | (Binary::GreaterOrEqual, false) => (i64::MIN..=limit, true),
        (Binary::Greater, true) | (Binary::Less, false) => (i64::MIN..=limit, false),
        (Binary::GreaterOrEqual, true) | (Binary::LessOrEqual, false) => (limit..=i64::MAX, true),
        (Binary::Less, true) | (Binary::Greater, false) => (limit..=i64::MAX, false),
        _ => return None,
    };
    Some(Bound { name: name.clone(), range, is_inside })
}
