//! `Unsafe`'s blocks of memory. The JDK has checked the sizes, and its callers vouch for the addresses.

#![expect(unsafe_code, reason = "Java code vouches for raw addresses")]

use std::ffi::c_void;

use super::raw_access::{Site, access_off_heap};
use crate::heap::Value;
use crate::interpreter::{Arguments, Builtin};
use crate::platform::copy;
use crate::threads::{Result, Thread};

pub fn find(name: &str) -> Option<Builtin> {
    Some(match name {
        "allocateMemory0" => allocate,
        "reallocateMemory0" => reallocate,
        "freeMemory0" => free,
        "setMemory0" => fill,
        "copyMemory0" => |thread, arguments| copy(thread, arguments, Swap::No),
        "copySwapMemory0" => |thread, arguments| copy(thread, arguments, Swap::Elements),
        _ => return None,
    })
}

fn allocate(_: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    arguments.skip();
    // SAFETY: any size may be asked for.
    Ok(Value::Long(unsafe { libc::malloc(arguments.long() as usize) } as i64))
}

fn reallocate(_: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    arguments.skip();
    let block = arguments.long() as *mut c_void;
    let size = arguments.long() as usize;
    // SAFETY: the block came from `allocate`.
    Ok(Value::Long(unsafe { libc::realloc(block, size) } as i64))
}

fn free(_: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    arguments.skip();
    // SAFETY: the block came from `allocate`, and is not used again.
    unsafe { libc::free(arguments.long() as *mut c_void) };
    Ok(Value::Void)
}

fn fill(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    arguments.skip();
    let start = Site::next(arguments).address(thread);
    let size = arguments.long() as usize;
    let byte = arguments.int() as u8;
    // SAFETY: the range is the caller's, and nothing moves while we are in the VM.
    access_off_heap(thread, |_| unsafe { copy::fill(start, [byte; _], size) })?;
    Ok(Value::Void)
}

enum Swap {
    No,
    /// Reverse the bytes of each element, whose size is the last argument.
    Elements,
}

fn copy(thread: &mut Thread, arguments: &mut Arguments, swap: Swap) -> Result<Value> {
    arguments.skip();
    let source = Site::next(arguments).address(thread);
    let target = Site::next(arguments).address(thread);
    let size = arguments.long() as usize;
    match swap {
        Swap::No => {
            // `Unsafe` promises whole units of the largest size for which all three are aligned.
            let is_bytewise = (source.addr() | target.addr() | size) & 1 != 0;
            let function = copy::elements(if is_bytewise { 1 } else { 2 });
            // SAFETY: both ranges are the caller's, and nothing moves while we are in the VM.
            access_off_heap(thread, |_| unsafe { function(target, source, size) })?;
        }
        Swap::Elements => {
            let element = arguments.long() as usize;
            // SAFETY: as above.
            access_off_heap(thread, |_| unsafe { copy_swapped(target, source, size, element) })?;
        }
    }
    Ok(Value::Void)
}

/// Copies elements and reverses the bytes of each. It swaps in a buffer, so no thread sees an unswapped
/// one in `target`.
///
/// # Safety
/// As for [`copy::atomic`]. An element has two, four or eight bytes.
unsafe fn copy_swapped(target: *mut u8, source: *const u8, size: usize, element: usize) {
    const PIECE: usize = 1024;
    let mut buffer = [0_u8; PIECE];
    let pieces = (0..size.div_ceil(PIECE)).map(|index| index * PIECE);
    let copy_piece = |offset: usize| {
        let piece = &mut buffer[..PIECE.min(size - offset)];
        // SAFETY: the piece lies within both ranges.
        unsafe {
            copy::atomic(piece.as_mut_ptr(), source.add(offset), piece.len());
            piece.chunks_exact_mut(element).for_each(<[u8]>::reverse);
            copy::atomic(target.add(offset), piece.as_ptr(), piece.len());
        }
    };
    if target.cast_const() <= source {
        pieces.for_each(copy_piece);
    } else {
        pieces.rev().for_each(copy_piece);
    }
}
