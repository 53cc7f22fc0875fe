//! Slices of memory that other threads may be reading and writing, such as a Java array's elements.
//!
//! Java allows data races and Rust does not, so such memory is never seen as a `&[T]`. Every access is a
//! relaxed atomic one, or a move in assembly, which counts as one for each element that it covers.

use std::arch::x86_64::{
    __m128i, _mm_and_si128, _mm_cmpeq_epi8, _mm_movemask_epi8, _mm_set1_epi8, _mm_set1_epi16,
};
use std::marker::PhantomData;
use std::mem::{MaybeUninit, transmute_copy};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use super::copy;
use super::copy::{Chunk, VECTOR};

mod sealed {
    pub trait Sealed {}
}

/// A number that an atomic integer can hold, and for which every bit pattern is valid.
pub trait Primitive: Copy + Default + sealed::Sealed + 'static {
    /// A relaxed atomic load.
    ///
    /// # Safety
    /// `address` is aligned and can be read.
    unsafe fn load(address: *const Self) -> Self;

    /// A relaxed atomic store.
    ///
    /// # Safety
    /// `address` is aligned and can be written.
    unsafe fn store(self, address: *mut Self);
}

macro_rules! primitives {
    ($($atomic:ty: $($type:ty),*;)*) => {$($(
        impl sealed::Sealed for $type {}

        impl Primitive for $type {
            #[inline(always)]
            unsafe fn load(address: *const Self) -> Self {
                // SAFETY: promised by the caller, and the two types have one size.
                unsafe { transmute_copy(&<$atomic>::from_ptr(address as *mut _).load(Relaxed)) }
            }

            #[inline(always)]
            unsafe fn store(self, address: *mut Self) {
                // SAFETY: as in `load`.
                unsafe { <$atomic>::from_ptr(address.cast()).store(transmute_copy(&self), Relaxed) }
            }
        }
    )*)*};
}

primitives! {
    AtomicU8: u8, i8;
    AtomicU16: u16, i16;
    AtomicU32: u32, i32, f32;
    AtomicU64: u64, i64, usize, f64;
}

/// How many elements [`SharedSlice::in_pieces`] copies at a time.
const PIECE: usize = 512;

#[derive(Clone, Copy)]
pub struct SharedSlice<'a, T> {
    start: *mut T,
    length: usize,
    lifetime: PhantomData<&'a T>,
}

impl<T> Default for SharedSlice<'_, T> {
    fn default() -> Self {
        Self { start: std::ptr::dangling_mut(), length: 0, lifetime: PhantomData }
    }
}

impl<'a> SharedSlice<'a, u8> {
    #[inline(always)]
    pub fn from_atomics(bytes: &'a [AtomicU8]) -> Self {
        Self { start: bytes.as_ptr() as *mut u8, length: bytes.len(), lifetime: PhantomData }
    }

    /// Whether the bytes from `offset` on are these.
    #[inline(always)]
    pub fn holds(self, offset: usize, bytes: &[u8]) -> bool {
        const LINE: usize = 64;
        let mut buffer = [0; LINE];
        let (lines, rest) = bytes.as_chunks::<LINE>();
        for (index, line) in lines.iter().enumerate() {
            self.read(offset + index * LINE, &mut buffer);
            if buffer != *line {
                return false;
            }
        }
        let own = &mut buffer[..rest.len()];
        self.read(offset + lines.len() * LINE, own);
        own == rest
    }
}

impl<'a, T: Primitive> SharedSlice<'a, T> {
    /// # Safety
    /// `length` aligned elements at `start` can be read and written throughout `'a`.
    #[inline(always)]
    pub unsafe fn new(start: *mut T, length: usize) -> Self {
        Self { start, length, lifetime: PhantomData }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.length
    }

    /// `None` unless the range lies within the slice.
    #[inline(always)]
    pub fn part(self, range: Range<usize>) -> Option<Self> {
        let fits = range.start <= range.end && range.end <= self.length;
        let start = self.start.wrapping_add(range.start);
        fits.then_some(Self { start, length: range.len(), ..self })
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> Option<T> {
        // SAFETY: the element lies within the slice.
        (index < self.length).then(|| unsafe { T::load(self.start.add(index)) })
    }

    pub fn set(self, index: usize, value: T) {
        assert!(index < self.length);
        // SAFETY: the element lies within the slice.
        unsafe { value.store(self.start.add(index)) }
    }

    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = T> + DoubleEndedIterator + use<'a, T> {
        // SAFETY: each element lies within the slice.
        (0..self.length).map(move |index| unsafe { T::load(self.start.add(index)) })
    }

    pub fn bytes(self) -> SharedSlice<'a, u8> {
        let length = self.length * size_of::<T>();
        SharedSlice { start: self.start.cast(), length, lifetime: PhantomData }
    }

    /// # Safety
    /// `target` has room for the elements. It need not be aligned.
    #[inline]
    pub unsafe fn copy_to(self, target: *mut T) {
        // SAFETY: promised by the caller.
        unsafe { copy::atomic(target.cast(), self.start.cast(), self.bytes().length) };
    }

    pub fn to_vec(self) -> Vec<T> {
        let mut copy = Vec::with_capacity(self.length);
        // SAFETY: there is room for the elements, which the copy initialises.
        unsafe {
            self.copy_to(copy.as_mut_ptr());
            copy.set_len(self.length);
        }
        copy
    }

    /// Whether it is quicker to take the elements one by one than [in pieces](Self::in_pieces).
    #[inline(always)]
    pub fn is_short(self) -> bool {
        self.length <= 16
    }

    /// Shows `visit` a private copy of each piece in turn, for code that needs an ordinary slice.
    #[inline]
    pub fn in_pieces(self, mut visit: impl FnMut(&[T])) {
        let mut buffer = [MaybeUninit::<T>::uninit(); PIECE];
        for offset in (0..self.length).step_by(PIECE) {
            let length = PIECE.min(self.length - offset);
            // SAFETY: the piece lies within the slice, and the copy initialises as much of the buffer.
            visit(unsafe {
                Self::new(self.start.add(offset), length).copy_to(buffer.as_mut_ptr().cast());
                buffer[..length].assume_init_ref()
            });
        }
    }

    /// Fills `values` with the elements from `offset` on.
    #[inline(always)]
    pub fn read(self, offset: usize, values: &mut [T]) {
        let source = self.part(offset..offset + values.len()).expect("the values are there");
        let size = size_of_val(values);
        // SAFETY: the range was checked.
        unsafe { copy::atomic_inline(values.as_mut_ptr().cast(), source.start.cast(), size) };
    }

    /// Overwrites the elements from `offset` on.
    #[inline(always)]
    pub fn write(self, offset: usize, values: &[T]) {
        let target = self.part(offset..offset + values.len()).expect("the values fit");
        // SAFETY: the range was checked.
        unsafe {
            copy::atomic_inline(target.start.cast(), values.as_ptr().cast(), size_of_val(values))
        };
    }

    /// Overwrites the first elements with what `convert` makes of each in `source`.
    #[inline]
    pub fn write_converted<S: Primitive>(self, source: SharedSlice<S>, convert: impl Fn(S) -> T) {
        if source.is_short() {
            return source
                .iter()
                .enumerate()
                .for_each(|(index, each)| self.set(index, convert(each)));
        }
        let mut buffer = [MaybeUninit::<T>::uninit(); PIECE];
        let mut offset = 0;
        source.in_pieces(|piece| {
            for (place, &element) in buffer.iter_mut().zip(piece) {
                place.write(convert(element));
            }
            // SAFETY: the loop has initialised so many.
            self.write(offset, unsafe { buffer[..piece.len()].assume_init_ref() });
            offset += piece.len();
        });
    }

    #[inline]
    pub fn fill(self, value: T) {
        let repeated = [value; VECTOR];
        // SAFETY: the array has at least a vector's bytes, and the slice can be written.
        unsafe { copy::fill(self.start.cast(), transmute_copy(&repeated), self.bytes().length) }
    }
}

/// Searching and comparing, with SSE2, which every x86-64 has.
impl SharedSlice<'_, u8> {
    #[inline(always)]
    fn chunk<C: Chunk>(self, offset: usize) -> Option<C> {
        // SAFETY: the bytes lie within the slice.
        (offset + size_of::<C>() <= self.length).then(|| unsafe { C::load(self.start.add(offset)) })
    }

    /// The first index at which a test holds. `in_vector` gives a bit for each of 16 bytes from an offset.
    #[inline(always)]
    fn find(
        length: usize,
        in_vector: impl Fn(usize) -> Option<u16>,
        in_byte: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let Some(last) = length.checked_sub(VECTOR) else {
            return (0..length).find(|&index| in_byte(index));
        };
        let mut offset = 0;
        loop {
            match in_vector(offset)? {
                0 if offset == last => return None,
                // The last vector may overlap the one before.
                0 => offset = last.min(offset + VECTOR),
                bits => return Some(offset + bits.trailing_zeros() as usize),
            }
        }
    }

    /// How many bytes are alike at the start of the two.
    #[inline]
    pub fn common_prefix(self, other: SharedSlice<u8>) -> usize {
        let length = self.length.min(other.length);
        if (size_of::<u64>()..VECTOR).contains(&length) {
            let in_word = |offset| {
                let difference = self.chunk::<u64>(offset)? ^ other.chunk::<u64>(offset)?;
                (difference != 0).then(|| offset + difference.trailing_zeros() as usize / 8)
            };
            return in_word(0).or_else(|| in_word(length - size_of::<u64>())).unwrap_or(length);
        }
        let in_vector = |offset| Some(!equal_bytes(self.chunk(offset)?, other.chunk(offset)?));
        Self::find(length, in_vector, |index| self.get(index) != other.get(index)).unwrap_or(length)
    }

    #[inline]
    pub fn position(self, byte: u8) -> Option<usize> {
        // SAFETY: every x86-64 has SSE2.
        let wanted = unsafe { _mm_set1_epi8(byte.cast_signed()) };
        let in_vector = |offset| Some(equal_bytes(self.chunk(offset)?, wanted));
        Self::find(self.length, in_vector, |index| self.get(index) == Some(byte))
    }

    #[inline]
    pub fn is_ascii(self) -> bool {
        let in_vector = |offset| self.chunk(offset).map(top_bits);
        Self::find(self.length, in_vector, |index| self.get(index) > Some(0x7F)).is_none()
    }
}

impl SharedSlice<'_, u16> {
    /// How many units at the start have no bits outside `mask`.
    #[inline]
    pub fn prefix_within(self, mask: u16) -> usize {
        let bytes = self.bytes();
        let in_vector = |offset| {
            let units = bytes.chunk(offset)?;
            // SAFETY: every x86-64 has SSE2.
            let masked = unsafe { _mm_and_si128(units, _mm_set1_epi16(mask.cast_signed())) };
            Some(!equal_bytes(units, masked))
        };
        let in_byte = |index| self.get(index / 2).is_some_and(|unit| unit & !mask != 0);
        SharedSlice::find(bytes.length, in_vector, in_byte).map_or(self.length, |index| index / 2)
    }
}

impl PartialEq for SharedSlice<'_, u8> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.length == other.length && self.common_prefix(*other) == self.length
    }
}

#[inline(always)]
fn top_bits(vector: __m128i) -> u16 {
    // SAFETY: every x86-64 has SSE2.
    unsafe { _mm_movemask_epi8(vector) as u16 }
}

#[inline(always)]
fn equal_bytes(one: __m128i, other: __m128i) -> u16 {
    // SAFETY: every x86-64 has SSE2.
    top_bits(unsafe { _mm_cmpeq_epi8(one, other) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shared<T: Primitive>(elements: &mut [T]) -> SharedSlice<'_, T> {
        // SAFETY: the borrow is exclusive.
        unsafe { SharedSlice::new(elements.as_mut_ptr(), elements.len()) }
    }

    #[test]
    fn one_odd_byte_is_found_at_every_place_in_every_length() {
        for length in 0..70 {
            let mut plain = vec![b'a'; length];
            let mut longer = vec![b'a'; length + 20];
            assert_eq!(shared(&mut plain).common_prefix(shared(&mut longer)), length);
            assert_eq!(shared(&mut plain).position(0xE9), None);
            assert!(shared(&mut plain).is_ascii());
            for place in 0..length {
                let mut odd = plain.clone();
                odd[place] = 0xE9;
                let odd = shared(&mut odd);
                assert_eq!(odd.common_prefix(shared(&mut plain)), place);
                assert_eq!(odd.position(0xE9), Some(place));
                assert!(!odd.is_ascii());
            }
        }
    }

    #[test]
    fn a_prefix_ends_at_a_unit_with_a_bit_outside_the_mask_in_either_byte() {
        for length in 0..40 {
            assert_eq!(shared(&mut vec![0x7F_u16; length]).prefix_within(0x7F), length);
            for (place, odd) in (0..length).flat_map(|place| [(place, 0x80), (place, 0x100)]) {
                let mut units = vec![0x7F_u16; length];
                units[place] = odd;
                assert_eq!(shared(&mut units).prefix_within(0x7F), place);
            }
        }
    }

    #[test]
    fn converting_and_filling_write_their_range_and_no_more() {
        for length in [0, 1, 7, 8, 9, PIECE - 1, PIECE, 2 * PIECE + 3] {
            let mut source: Vec<u8> = (0..length).map(|index| index as u8).collect();
            let mut expected: Vec<u16> = source.iter().map(|&byte| byte.into()).collect();
            expected.push(u16::MAX);
            let mut target = vec![u16::MAX; length + 1];
            shared(&mut target).write_converted(shared(&mut source), u16::from);
            assert_eq!(target, expected);

            shared(&mut target[..length]).fill(0x0102);
            expected[..length].fill(0x0102);
            assert_eq!(shared(&mut target).to_vec(), expected);
        }
    }
}
