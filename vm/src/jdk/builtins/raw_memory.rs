//! `Unsafe`'s blocks of memory. The JDK has checked the sizes, and its callers vouch for the addresses.

#![expect(unsafe_code, reason = "Java code vouches for raw addresses")]

use std::ffi::c_void;
use std::ops::Range;

use super::raw_access::throw_fault;
use super::raw_access::{Site, access_off_heap};
use crate::heap::Value;
use crate::interpreter::{Arguments, Builtin};
use crate::platform::copy;
use crate::replay;
use crate::replay::Event;
use crate::replay::shadow;
use crate::runtime::{block_copy, off_heap};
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
    let blocks = [Site::next(arguments), Site::next(arguments)].map(|site| site.block(thread));
    let size = arguments.long() as usize;
    let element = match swap {
        Swap::No => 1,
        Swap::Elements => arguments.long() as usize,
    };
    // SAFETY: both ranges are the caller's, and nothing moves while we are in the VM.
    let outcome = unsafe { block_copy::copy(thread, blocks, size, element) };
    outcome.map(Value::from).map_err(|_| throw_fault(thread))
}
