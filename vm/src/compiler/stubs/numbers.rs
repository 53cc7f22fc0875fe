//! Stubs for arithmetic.

use fathom_classfile::Kind;

use super::{Answer, Nullable, Reference, part};
use crate::compiled::transitions::Caller;
use crate::heap::{self, SharedSlice};
use crate::model;

pub extern "C" fn fused_double(_: Caller, left: f64, right: f64, addend: f64) -> Answer<f64> {
    Answer::new(left.mul_add(right, addend))
}

pub extern "C" fn fused_float(_: Caller, left: f32, right: f32, addend: f32) -> Answer<f32> {
    Answer::new(left.mul_add(right, addend))
}

/// The 64-bit limbs of a magnitude, the least significant first.
struct Limbs {
    words: [u64; Self::MOST],
    count: usize,
}

impl Limbs {
    const MOST: usize = 64;

    /// From `length` of `BigInteger`'s ints, of which the most significant comes first.
    #[inline(always)]
    fn of(magnitude: Nullable, length: i32) -> Option<Self> {
        let ints = part::<u32>(magnitude, 0, length)?;
        let mut copy = [0; Self::MOST * 2];
        let unused = copy.len().checked_sub(ints.len())?;
        ints.read(0, &mut copy[unused..]);
        let count = ints.len().div_ceil(2);
        let mut words = [0; Self::MOST];
        for (word, &[high, low]) in words[..count].iter_mut().zip(copy.as_chunks().0.iter().rev()) {
            *word = u64::from(high) << 32 | u64::from(low);
        }
        Some(Self { words, count })
    }

    fn words(&self) -> &[u64] {
        &self.words[..self.count]
    }
}

/// Fills `ints` from the low end of `words`.
fn store_magnitude(words: &[u64], ints: SharedSlice<u32>) {
    for index in 0..ints.len() {
        ints.set(ints.len() - 1 - index, (words[index / 2] >> (index % 2 * 32)) as u32);
    }
}

/// Adds `words` times `factor` to the start of `sum`, and returns the carry.
#[inline(always)]
fn add_product(sum: &mut [u64], words: &[u64], factor: u64) -> u64 {
    let mut carry = 0;
    for (total, &word) in sum.iter_mut().zip(words) {
        (*total, carry) = factor.carrying_mul_add(word, *total, carry);
    }
    carry
}

#[inline(always)]
fn product_of(left: &Limbs, right: &Limbs) -> [u64; Limbs::MOST * 2] {
    let mut sum = [0; Limbs::MOST * 2];
    for (index, &factor) in left.words().iter().enumerate() {
        sum[index + right.count] = add_product(&mut sum[index..], right.words(), factor);
    }
    sum
}

/// Multiplies magnitudes into `product` or a new array.
pub extern "C" fn multiply(
    thread: Caller,
    left: Nullable,
    left_length: i32,
    right: Nullable,
    right_length: i32,
    product: Nullable,
) -> Answer<Reference> {
    let thread = thread.token();
    Answer::of(|| {
        let words = product_of(&Limbs::of(left, left_length)?, &Limbs::of(right, right_length)?);
        let length = (left_length + right_length) as usize;
        let fresh =
            || heap::new_array_in_buffer(&thread, model::primitive_array(Kind::Int), length);
        let product = product.filter(|array| array.length() >= length).or_else(fresh)?;
        store_magnitude(&words, product.elements().part(0..length)?);
        Some(Reference::to(product))
    })
}

pub extern "C" fn square(
    thread: Caller,
    number: Nullable,
    length: i32,
    product: Nullable,
    _: i32,
) -> Answer<Reference> {
    multiply(thread, number, length, number, length, product)
}

/// Montgomery's product of two numbers below an odd modulus, in the first `length` ints of `product`.
/// Callers read no more than those. `inverse` is minus the modulus's inverse, modulo 2^64.
pub extern "C" fn montgomery_multiply(
    _: Caller,
    left: Nullable,
    right: Nullable,
    modulus: Nullable,
    length: i32,
    inverse: i64,
    product: Nullable,
) -> Answer<Reference> {
    Answer::of(|| {
        let result = part(product, 0, length).filter(|_| length % 2 == 0)?;
        let modulus = Limbs::of(modulus, length)?;
        let reduced =
            |number| Limbs::of(number, length).filter(|it| is_below(it.words(), modulus.words()));
        let mut sum = product_of(&reduced(left)?, &reduced(right)?);
        store_magnitude(reduce(&mut sum, modulus.words(), inverse.cast_unsigned()), result);
        product.map(Reference::to)
    })
}

pub extern "C" fn montgomery_square(
    thread: Caller,
    number: Nullable,
    modulus: Nullable,
    length: i32,
    inverse: i64,
    product: Nullable,
) -> Answer<Reference> {
    montgomery_multiply(thread, number, number, modulus, length, inverse, product)
}

/// Adds the multiple of the modulus that clears the low half of `sum`, and gives the high half's remainder.
fn reduce<'s>(sum: &'s mut [u64], modulus: &[u64], inverse: u64) -> &'s [u64] {
    let count = modulus.len();
    let mut overflows = false;
    for index in 0..count {
        let factor = sum[index].wrapping_mul(inverse);
        let carry = add_product(&mut sum[index..], modulus, factor);
        (sum[index + count], overflows) = sum[index + count].carrying_add(carry, overflows);
    }
    let high = &mut sum[count..2 * count];
    if overflows || !is_below(high, modulus) {
        let mut borrows = false;
        for (word, &other) in high.iter_mut().zip(modulus) {
            (*word, borrows) = word.borrowing_sub(other, borrows);
        }
    }
    high
}

fn is_below(words: &[u64], limit: &[u64]) -> bool {
    words.iter().rev().lt(limit.iter().rev())
}
