//! Stubs for arithmetic and checksums.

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

/// Multiplies magnitudes, whose most significant `int` comes first, into `product` or a new array.
pub extern "C" fn multiply(
    thread: Caller,
    left: Nullable,
    left_length: i32,
    right: Nullable,
    right_length: i32,
    product: Nullable,
) -> Answer<Reference> {
    const MOST_LIMBS: usize = 64;
    let limbs = |ints: SharedSlice<i32>| {
        let mut limbs = [0; MOST_LIMBS];
        for (index, int) in ints.iter().rev().enumerate() {
            *limbs.get_mut(index / 2)? |= u64::from(int as u32) << (index % 2 * 32);
        }
        Some((limbs, ints.len().div_ceil(2)))
    };
    let thread = thread.token();
    Answer::of(|| {
        let left = part(left, 0, left_length)?;
        let right = part(right, 0, right_length)?;
        let length = left.len() + right.len();
        let (left, left_count) = limbs(left)?;
        let (right, right_count) = limbs(right)?;
        let mut sum = [0; MOST_LIMBS * 2];
        for (index, &factor) in left[..left_count].iter().enumerate() {
            let mut carry = 0;
            for (limb, &other) in sum[index..].iter_mut().zip(&right[..right_count]) {
                (*limb, carry) = factor.carrying_mul_add(other, *limb, carry);
            }
            sum[index + right_count] = carry;
        }
        let fresh =
            || heap::new_array_in_buffer(&thread, model::primitive_array(Kind::Int), length);
        let product = product.filter(|array| array.length() >= length).or_else(fresh)?;
        let int = |index: usize| (sum[index / 2] >> (index % 2 * 32)) as i32;
        let ints = product.elements();
        (0..length).for_each(|index| ints.set(length - 1 - index, int(index)));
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

pub extern "C" fn checksum(
    _: Caller,
    so_far: u32,
    bytes: Nullable,
    from: i32,
    count: i32,
) -> Answer<i32> {
    let mut hasher = crc32fast::Hasher::new_with_initial(so_far);
    Answer::of(|| {
        part(bytes, from, count)?.in_pieces(|piece| hasher.update(piece));
        Some(hasher.finalize().cast_signed())
    })
}

pub extern "C" fn checksum_byte(_: Caller, so_far: u32, byte: i32) -> Answer<i32> {
    let mut hasher = crc32fast::Hasher::new_with_initial(so_far);
    hasher.update(&[byte as u8]);
    Answer::new(hasher.finalize().cast_signed())
}
