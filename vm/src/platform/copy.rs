//! Copying and filling memory that other threads may be reading or writing.
//!
//! Java forbids tearing: no thread may see half of an element. `memmove` makes no such promise, and
//! glibc's does move two bytes one at a time. Here each aligned unit of up to eight bytes that lies
//! within the range is moved by one instruction, provided that both ranges are aligned for it. The
//! moves are in assembly, so that the compiler cannot turn them back into a call of `memmove`.

use std::arch::asm;
use std::arch::x86_64::{__m128i, _MM_HINT_T0, _mm_prefetch};
use std::ops::Range;

pub const VECTOR: usize = 16;
pub const CACHE_LINE: usize = 64;
const BLOCK: usize = 4 * VECTOR;

/// Takes the target, the source and the number of bytes, as `memmove` does.
pub type Function = unsafe extern "C" fn(*mut u8, *const u8, usize) -> *mut u8;

/// Starts to bring the memory at `address` into the cache, with the next line if a small object may reach it.
#[inline(always)]
pub fn prefetch(address: usize) {
    const SMALL_OBJECT: usize = 32;
    prefetch_line(address);
    prefetch_line(address + SMALL_OBJECT - 1);
}

/// Starts to bring each line of `range` into the cache.
#[inline]
pub fn prefetch_range(range: Range<usize>) {
    range.step_by(CACHE_LINE).for_each(prefetch_line);
}

#[inline]
pub fn prefetch_value<T: ?Sized>(value: &T) {
    let start = std::ptr::from_ref(value).addr();
    prefetch_range(start / CACHE_LINE * CACHE_LINE..start + size_of_val(value));
}

#[inline(always)]
fn prefetch_line(address: usize) {
    // SAFETY: every x86-64 has the instruction, and it does not fault.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address as *const i8) };
}

/// The fastest copy that keeps elements of this size whole.
#[inline(always)]
pub fn elements(size: usize) -> Function {
    unsafe extern "C" {
        fn memmove(target: *mut u8, source: *const u8, size: usize) -> *mut u8;
    }
    if size == 1 { memmove } else { atomic }
}

/// What one instruction moves, at any address.
pub trait Chunk: Copy {
    /// # Safety
    /// The bytes can be read.
    unsafe fn load(address: *const u8) -> Self;
    /// # Safety
    /// The bytes can be written.
    unsafe fn store(self, address: *mut u8);
}

macro_rules! chunks {
    ($($type:ty: $class:ident, $load:literal, $store:literal;)*) => {$(
        impl Chunk for $type {
            #[inline(always)]
            unsafe fn load(address: *const u8) -> Self {
                let value;
                // SAFETY: promised by the caller.
                unsafe { asm!($load, out($class) value, in(reg) address, options(nostack, readonly)) };
                value
            }

            #[inline(always)]
            unsafe fn store(self, address: *mut u8) {
                // SAFETY: promised by the caller.
                unsafe { asm!($store, in(reg) address, in($class) self, options(nostack)) };
            }
        }
    )*};
}

chunks! {
    u8: reg_byte, "mov {}, [{}]", "mov [{}], {}";
    u16: reg, "movzx {:e}, word ptr [{}]", "mov [{}], {:x}";
    u32: reg, "mov {:e}, [{}]", "mov [{}], {:e}";
    u64: reg, "mov {}, [{}]", "mov [{}], {}";
    __m128i: xmm_reg, "movdqu {}, [{}]", "movdqu [{}], {}";
}

impl<C: Chunk> Chunk for [C; 2] {
    #[inline(always)]
    unsafe fn load(address: *const u8) -> Self {
        // SAFETY: promised by the caller.
        unsafe { [C::load(address), C::load(address.add(size_of::<C>()))] }
    }

    #[inline(always)]
    unsafe fn store(self, address: *mut u8) {
        // SAFETY: promised by the caller.
        unsafe {
            self[0].store(address);
            self[1].store(address.add(size_of::<C>()));
        }
    }
}

type Block = [[__m128i; 2]; 2];

/// Copies the first and the last chunk, which between them cover the range.
///
/// # Safety
/// As for [`atomic`], and `size` is between the size of one chunk and that of two.
#[inline(always)]
unsafe fn both_ends<C: Chunk>(target: *mut u8, source: *const u8, size: usize) {
    let last = size - size_of::<C>();
    // SAFETY: promised by the caller. Both loads come first, since the ranges may overlap.
    unsafe {
        let ends = [C::load(source), C::load(source.add(last))];
        ends[0].store(target);
        ends[1].store(target.add(last));
    }
}

/// Copies between ranges that may overlap, and returns the target.
///
/// # Safety
/// `size` bytes can be read at `source` and written at `target`.
#[inline]
pub unsafe extern "C" fn atomic(target: *mut u8, source: *const u8, size: usize) -> *mut u8 {
    // SAFETY: promised by the caller.
    unsafe { atomic_inline(target, source, size) };
    target
}

/// For callers whose size may be a constant.
///
/// # Safety
/// As for [`atomic`].
#[inline(always)]
pub unsafe fn atomic_inline(target: *mut u8, source: *const u8, size: usize) {
    // SAFETY: promised by the caller.
    unsafe {
        match size {
            0 => {}
            1 => both_ends::<u8>(target, source, size),
            2..4 => both_ends::<u16>(target, source, size),
            4..8 => both_ends::<u32>(target, source, size),
            8..16 => both_ends::<u64>(target, source, size),
            16..=32 => both_ends::<__m128i>(target, source, size),
            33..=64 => both_ends::<[__m128i; 2]>(target, source, size),
            65..=128 => both_ends::<Block>(target, source, size),
            _ => blocks(target, source, size),
        }
    }
}

/// # Safety
/// As for [`atomic`], and `size` is more than two blocks.
unsafe fn blocks(target: *mut u8, source: *const u8, size: usize) {
    let last = size - BLOCK;
    // The blocks between the ends are stored to whole cache lines.
    let first_aligned = target.align_offset(BLOCK);
    let aligned = (0..(size - first_aligned) / BLOCK).map(|index| first_aligned + index * BLOCK);
    // SAFETY: each block lies within the ranges, and is read before anything overwrites it.
    unsafe {
        let ends = [Block::load(source), Block::load(source.add(last))];
        let copy = |offset: usize| Block::load(source.add(offset)).store(target.add(offset));
        if target.addr().wrapping_sub(source.addr()) >= size {
            aligned.for_each(copy);
        } else {
            aligned.rev().for_each(copy);
        }
        ends[0].store(target);
        ends[1].store(target.add(last));
    }
}

/// Repeats `pattern` over the range. If the pattern is shorter elements, `size` is a multiple of theirs.
///
/// # Safety
/// `size` bytes can be written at `target`.
#[inline]
pub unsafe fn fill(target: *mut u8, pattern: [u8; VECTOR], size: usize) {
    // SAFETY: promised by the caller.
    unsafe {
        if size < VECTOR {
            atomic(target, pattern.as_ptr(), size);
            return;
        }
        let vector = __m128i::load(pattern.as_ptr());
        (0..size / VECTOR).for_each(|index| vector.store(target.add(index * VECTOR)));
        vector.store(target.add(size - VECTOR));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_size_and_overlap_copies_as_the_standard_library_does() {
        let original: Vec<u8> =
            (0..1200_u32).map(|index| (index * 7 + index / 256) as u8).collect();
        for size in 0..400 {
            for target in [0, 1, 270, 336, 392, 399, 400, 401, 402, 416, 463, 464, 530, 800] {
                let mut expected = original.clone();
                expected.copy_within(400..400 + size, target);
                let mut actual = original.clone();
                let start = actual.as_mut_ptr();
                // SAFETY: both ranges lie in the vector.
                unsafe { atomic(start.add(target), start.add(400), size) };
                assert!(actual == expected, "{size} bytes to {target}");
            }
        }
    }

    #[test]
    fn a_fill_sets_its_range_and_no_more() {
        for size in 0..70 {
            let mut expected = [1_u8; 80];
            expected[3..3 + size].fill(9);
            let mut actual = [1_u8; 80];
            // SAFETY: the range lies in the array.
            unsafe { fill(actual.as_mut_ptr().add(3), [9; _], size) };
            assert_eq!(actual, expected);
        }
    }
}
