//! Java's arithmetic, compared with HotSpot's results and the specification's tables.

use fathom_classfile::arithmetic::{ArithmeticError, Number, widens};
use fathom_classfile::{BinaryOp::*, Condition::*, Kind};

use crate::{jdk_tool, source};

/// The notation of `Arithmetic.java`: a type's letter, then the value or its bits.
fn parse(word: &str) -> Number {
    let bits: i64 = word[1..].parse().unwrap();
    match Kind::of(word) {
        Kind::Int => Number::Int(bits as i32),
        Kind::Long => Number::Long(bits),
        Kind::Float => Number::Float(f32::from_bits(bits as u32)),
        _ => Number::Double(f64::from_bits(bits as u64)),
    }
}

fn show(number: Number) -> String {
    let bits = match number {
        Number::Float(value) if value.is_nan() => 0x7fc0_0000,
        Number::Double(value) if value.is_nan() => 0x7ff8 << 48,
        Number::Float(value) => value.to_bits().cast_signed().into(),
        _ => number.to_bits().cast_signed(),
    };
    format!("{}{bits}", number.kind().letter())
}

fn unary_results(operand: Number) -> Vec<String> {
    use Kind::*;
    let casts =
        [Byte, Char, Short, Int, Long, Float, Double].map(|to| operand.convert(to).unwrap());
    casts.into_iter().chain([operand.negate()]).map(show).collect()
}

/// Leaves out the operators that do not apply, as `Arithmetic.java` must.
fn binary_results(left: Number, right: Number) -> Vec<String> {
    let comparisons = [Eq, Ne, Lt, Ge, Gt, Le].map(|it| left.satisfies(it, right).to_string());
    let operators = [Add, Sub, Mul, Div, Rem, Shl, Shr, Ushr, And, Or, Xor];
    let results = operators.into_iter().filter_map(|operator| match left.apply(operator, right) {
        Ok(result) => Some(show(result)),
        Err(ArithmeticError::DivisionByZero) => Some("zero".into()),
        Err(ArithmeticError::NotIntegral) => None,
    });
    comparisons.into_iter().chain(results).collect()
}

#[test]
fn casts_operators_and_comparisons_give_what_hotspot_gives() {
    const OPERANDS: usize = 41;
    let table = jdk_tool("java", |java| java.arg(source("Arithmetic.java")));
    assert_eq!(table.lines().count(), OPERANDS + OPERANDS * OPERANDS);
    for line in table.lines() {
        let words: Vec<_> = line.split_whitespace().collect();
        let ours = match words[1] {
            "unary" => unary_results(parse(words[0])),
            right => binary_results(parse(words[0]), parse(right)),
        };
        assert_eq!(ours, words[2..], "{line}");
    }
}

#[test]
fn the_widening_conversions_are_the_nineteen_of_the_specification() {
    // JLS 5.1.2, by the letters of descriptors.
    let wider =
        [("B", "SIJFD"), ("S", "IJFD"), ("C", "IJFD"), ("I", "JFD"), ("J", "FD"), ("F", "D")];
    let letters = ["Z", "B", "C", "S", "I", "J", "F", "D", "L", "V"];
    for from in letters {
        for to in letters {
            let is_listed = wider.iter().any(|(narrow, wide)| *narrow == from && wide.contains(to));
            assert_eq!(
                widens(Kind::of(from), Kind::of(to)),
                is_listed || from == to,
                "{from} to {to}"
            );
        }
    }
}
