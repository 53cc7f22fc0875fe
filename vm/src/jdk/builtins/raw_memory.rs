//! `Unsafe`'s blocks of memory. The JDK has checked the sizes, and its callers vouch for the addresses.

#![expect(unsafe_code, reason = "Java code vouches for raw addresses")]

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ops::Range;

use super::raw_access::throw_fault;
use super::raw_access::{Site, access_off_heap};
use crate::heap::Value;
use crate::interpreter::{Arguments, Builtin};
use crate::platform::copy;
use crate::replay;
use crate::replay::Event;
use crate::replay::shadow::{self, Fault};
use crate::runtime::off_heap;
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

fn allocate(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    arguments.skip();
    let size = arguments.long() as usize;
    // SAFETY: any size may be asked for.
    Ok(new_block(thread, size, || unsafe { libc::malloc(size) }))
}

fn reallocate(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    arguments.skip();
    let block = arguments.long() as *mut c_void;
    let size = arguments.long() as usize;
    shadow::note_release(block.addr());
    // SAFETY: the block came from `allocate`.
    Ok(new_block(thread, size, || unsafe { libc::realloc(block, size) }))
}

/// A replay allocates nothing, and has the recorded address.
fn new_block(thread: &Thread, size: usize, allocate: impl FnOnce() -> *mut c_void) -> Value {
    let address = replay::input(thread, Event::Address, || allocate().expose_provenance());
    shadow::note_allocation(address, size);
    Value::Long(address as i64)
}

fn free(_: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    arguments.skip();
    let block = arguments.long() as *mut c_void;
    shadow::note_release(block.addr());
    if !replay::is_replay() {
        // SAFETY: the block came from `allocate`, and is not used again.
        unsafe { libc::free(block) };
    }
    Ok(Value::Void)
}

fn fill(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    arguments.skip();
    let site = Site::next(arguments);
    let start = site.address(thread);
    let size = arguments.long() as usize;
    let byte = arguments.int() as u8;
    if let Some(start) = site.shadowed() {
        let page = [byte; shadow::PAGE];
        // SAFETY: the range is the caller's.
        let write = |piece: Range<usize>| unsafe {
            off_heap::write(thread, piece.start, &page[..piece.len()])
        };
        let outcome = shadow::pieces(start..start + size).try_for_each(write);
        return outcome.map(Value::from).map_err(|_| throw_fault(thread));
    }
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
    let sites = [Site::next(arguments), Site::next(arguments)];
    let [source, target] = sites.map(|site| site.address(thread));
    let size = arguments.long() as usize;
    if sites.iter().any(|site| site.shadowed().is_some()) {
        let element = match swap {
            Swap::No => 1,
            Swap::Elements => arguments.long() as usize,
        };
        // SAFETY: both ranges are the caller's, and nothing moves while we are in the VM.
        let outcome = unsafe { copy_shadowed(thread, sites, size, element) };
        return outcome.map(Value::from).map_err(|_| throw_fault(thread));
    }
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

/// Like [`copy_swapped`], from the first site to the second, through the shadow. An element may have one byte.
///
/// # Safety
/// As for [`copy_swapped`], except that a replay has no memory outside the heap.
unsafe fn copy_shadowed(
    thread: &Thread,
    sites: [Site; 2],
    size: usize,
    element: usize,
) -> std::result::Result<(), Fault> {
    let mut buffer = [MaybeUninit::uninit(); shadow::PAGE];
    let [source, target] = sites.map(|site| site.address(thread));
    let copy_piece = |range: Range<usize>| {
        // Most copies are short, so no more of the buffer is filled.
        let piece = buffer[..range.len()].write_copy_of_slice(&[0; shadow::PAGE][..range.len()]);
        // SAFETY: the piece lies within both ranges.
        unsafe {
            match sites[0].shadowed() {
                Some(start) => off_heap::read(thread, start + range.start, piece)?,
                None => _ = copy::atomic(piece.as_mut_ptr(), source.add(range.start), piece.len()),
            }
            if element > 1 {
                piece.chunks_exact_mut(element).for_each(<[u8]>::reverse);
            }
            match sites[1].shadowed() {
                Some(start) => off_heap::write(thread, start + range.start, piece)?,
                None => _ = copy::atomic(target.add(range.start), piece.as_ptr(), piece.len()),
            }
        }
        Ok(())
    };
    let mut pieces = shadow::pieces(0..size);
    // An address in the heap differs in a replay, so it must not decide the order.
    let is_backwards = sites.iter().all(|site| site.shadowed().is_some()) && target > source;
    if is_backwards {
        pieces.rev().try_for_each(copy_piece)
    } else {
        pieces.try_for_each(copy_piece)
    }
}
