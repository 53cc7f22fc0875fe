//! `Unsafe`'s copies of blocks, in and outside the heap, for the interpreter and for compiled code.
//!
//! Java code vouches for the ranges. No safepoint passes during a copy.

#![expect(unsafe_code, reason = "Java code vouches for raw addresses")]

use std::mem::MaybeUninit;
use std::ops::Range;

use super::off_heap;
use crate::compiled::transitions::Caller;
use crate::platform::copy;
use crate::platform::guard::{Faults, guarded};
use crate::replay::shadow::{self, Fault};
use crate::replay::{self, Mode};
use crate::threads::Thread;

/// Where a copy reads or writes.
#[derive(Clone, Copy)]
pub struct Block {
    pub start: *mut u8,
    pub is_in_heap: bool,
}

impl Block {
    #[inline(always)]
    fn is_shadowed(self) -> bool {
        !self.is_in_heap && replay::vm_mode() != Mode::Live
    }
}

/// [`copy`] for compiled code. As in `Unsafe`, each side is an object and an offset, or null and an address. Returns zero
/// if the copy has faulted.
///
/// # Safety
/// As for [`copy`].
pub unsafe extern "C" fn for_compiled_code(
    thread: Caller,
    source: usize,
    source_offset: usize,
    target: usize,
    target_offset: usize,
    size: usize,
) -> u64 {
    let block = |object: usize, offset| Block {
        start: object.wrapping_add(offset) as *mut u8,
        is_in_heap: object != 0,
    };
    let blocks = [block(source, source_offset), block(target, target_offset)];
    // SAFETY: promised by the caller.
    off_heap::status_of(unsafe { copy(&thread.token(), blocks, size, 1) })
}

/// Copies from the first block to the second, and reverses the bytes of each element.
///
/// # Safety
/// As for [`copy::atomic`], except that a block may lie past the end of a mapped file, and that a replay has no memory
/// outside the heap. An element has one, two, four or eight bytes.
#[inline(always)]
pub unsafe fn copy(
    thread: &Thread,
    blocks: [Block; 2],
    size: usize,
    element: usize,
) -> Result<(), Fault> {
    let [source, target] = blocks;
    if source.is_shadowed() || target.is_shadowed() {
        // SAFETY: promised by the caller.
        return unsafe { copy_in_pieces(thread, blocks, size, element) };
    }
    // `Unsafe` copies each unit atomically. The unit is the largest power of two, up to eight bytes, that
    // divides both addresses and the size.
    let unit = 1 << (source.start.addr() | target.start.addr() | size | 8).trailing_zeros();
    let function = copy::elements(unit);
    // SAFETY: promised by the caller.
    let work = || unsafe {
        if element > 1 {
            return copy_in_pieces(thread, blocks, size, element);
        }
        function(target.start, source.start, size);
        Ok(())
    };
    if source.is_in_heap && target.is_in_heap {
        return work();
    }
    // SAFETY: the work only moves bytes.
    unsafe { guarded(Faults::MissingPage, work) }.unwrap_or(Err(Fault))
}

/// Copies through a buffer, a page at a time. The bytes of each element are reversed in the buffer, so no thread sees
/// an element in the target in the source's byte order.
///
/// # Safety
/// As for [`copy`]. A block that is not shadowed does not fault, or the caller guards against that.
unsafe fn copy_in_pieces(
    thread: &Thread,
    [source, target]: [Block; 2],
    size: usize,
    element: usize,
) -> Result<(), Fault> {
    let mut buffer = [MaybeUninit::uninit(); shadow::PAGE];
    let copy_piece = |range: Range<usize>| {
        // Zero only the part of the buffer that this piece uses: most copies are far shorter than a page.
        let piece = buffer[..range.len()].write_copy_of_slice(&[0; shadow::PAGE][..range.len()]);
        let [from, to] = [source, target].map(|block| block.start.wrapping_add(range.start));
        // SAFETY: the piece lies within both blocks.
        unsafe {
            if source.is_shadowed() {
                off_heap::read(thread, from.addr(), piece)?;
            } else {
                copy::atomic(piece.as_mut_ptr(), from, piece.len());
            }
            if element > 1 {
                piece.chunks_exact_mut(element).for_each(<[u8]>::reverse);
            }
            if target.is_shadowed() {
                off_heap::write(thread, to.addr(), piece)?;
            } else {
                copy::atomic(to, piece.as_ptr(), piece.len());
            }
        }
        Ok(())
    };
    let mut pieces = shadow::pieces(0..size);
    // An address in the heap differs in a replay, so it must not decide the order of accesses to the shadow.
    if source.is_in_heap == target.is_in_heap && target.start > source.start {
        pieces.rev().try_for_each(copy_piece)
    } else {
        pieces.try_for_each(copy_piece)
    }
}
